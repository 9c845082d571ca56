package result

// Gate is the budgets that a side must stay within.
type Gate struct {
	// Informational reports failures without failing the command.
	Informational bool     `json:"informational,omitempty"`
	Budgets       []Budget `json:"budgets"`
	// FailOnBehaviour makes a behaviour change fail the gate.
	FailOnBehaviour bool `json:"failOnBehaviour,omitempty"`
	// Accept has patterns for the names of behaviour changes and learned violations that are meant.
	Accept []string `json:"accept,omitempty"`
}

// Budget bounds the rows that its patterns match, in which * stands for any text. Of several budgets for
// one row, the first applies.
type Budget struct {
	Metric string `json:"metric"`
	// An empty Phase means those of the metric's headline rows. Without any, it means all, or for a level the first
	// phase with an operation.
	Phase string `json:"phase,omitempty"`
	// Max is the largest increase allowed, as a share of the reference's median.
	Max float64 `json:"max"`
}

// GateOutcome is what a gate made of a run.
type GateOutcome struct {
	Outcome GateVerdict `json:"outcome"`
	// Failed is set if that is [GateFailed], also when the gate is informational.
	Failed        bool `json:"failed"`
	Informational bool `json:"informational,omitempty"`
	// Incomplete is set if a side has fewer valid trials than planned. Then not failing is not passing.
	Incomplete bool `json:"incomplete,omitempty"`
	// Limited is set, in place of Failed, for a side that would fail but met a limit of the cluster that the reference
	// did not. That is not passing either.
	Limited bool      `json:"limited,omitempty"`
	Rows    []GateRow `json:"rows"`
	// Caveats say what the gate could not judge, and Notes has a sentence for each.
	Caveats []Caveat `json:"caveats,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// GateVerdict says how a gate ended.
type GateVerdict string

// The three outcomes of a gate.
const (
	GatePassed GateVerdict = "passed"
	GateFailed GateVerdict = "failed"
	// GateInconclusive found no failure, and could not rule one out. Its rows and caveats say why.
	GateInconclusive GateVerdict = "inconclusive"
)

// GateStatus says whether a row is within its budget.
type GateStatus string

// The statuses of a gated row.
const (
	WithinBudget GateStatus = "within budget"
	// Unproven is over budget as measured, but not significantly. It does not fail the gate.
	Unproven    GateStatus = "not significant"
	OverBudget  GateStatus = "over budget"
	Disappeared GateStatus = "disappeared"
	// Undecided is likely to be over budget, and more trials would tell. It makes the gate inconclusive.
	Undecided GateStatus = "undecided"
	// NotJudged is a timing that is over budget as measured, but unproven, a row that is over it only by the cost of
	// scrapes, or one that both sides mostly lack. It leaves the outcome alone.
	NotJudged GateStatus = "not judged"
	// Excused is over budget by what it can cost to mend the reference's violations.
	Excused GateStatus = "excused"
)

// Fails reports whether a row with this status fails the gate.
func (s GateStatus) Fails() bool { return s == OverBudget || s == Disappeared }

// GateRow is one side's row under a budget. Its figures are in the summary's metrics.
type GateRow struct {
	Side   string     `json:"side"`
	Metric string     `json:"metric"`
	Phase  string     `json:"phase"`
	Max    float64    `json:"max"`
	Status GateStatus `json:"status"`
	// CorrectedP tests the side against the budget. It is corrected over the gate's own rows, and nil when the side has no figure.
	CorrectedP *float64 `json:"correctedP,omitempty"`
}
