package result

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Gate is the budgets that a side must stay within.
type Gate struct {
	// Informational reports failures without failing the command.
	Informational bool     `json:"informational,omitempty"`
	Budgets       []Budget `json:"budgets"`
	// FailOnBehaviour makes a behaviour change fail the gate.
	FailOnBehaviour bool `json:"failOnBehaviour,omitempty"`
	// FailOnRestarts does so only for Pods that a takeover restarts, and FailOnRollback for a fault of the rollback.
	FailOnRestarts bool `json:"failOnRestarts,omitempty"`
	FailOnRollback bool `json:"failOnRollback,omitempty"`
	// Accept has patterns for the names of behaviour changes and learned violations that are meant.
	Accept []string `json:"accept,omitempty"`
	// AcceptCosts are the rises over a budget that are meant.
	AcceptCosts []Cost `json:"acceptCosts,omitempty"`
	// Reach is the share of the changed statements that must run. Without it, one is enough.
	Reach *float64 `json:"reach,omitempty"`

	// Edited is set if a pull request changed more of the gate than what it accepts. BaseBudgets then apply as well.
	Edited      bool     `json:"edited,omitempty"`
	BaseBudgets []Budget `json:"baseBudgets,omitempty"`
	// Expired counts the lines under accept that were left out, because the base has them already.
	Expired int `json:"expired,omitempty"`
	// WorkloadEdited is set if it changed the workload. BaseWorkloadError says why the base's does not load, if so.
	WorkloadEdited    bool   `json:"workloadEdited,omitempty"`
	BaseWorkloadError string `json:"baseWorkloadError,omitempty"`
}

// Accepts reports whether the gate, which may be nil, accepts a change or a learned violation by its name.
func (g *Gate) Accepts(name string) bool {
	return g != nil && slices.ContainsFunc(g.Accept, func(pattern string) bool { return Matches(pattern, name) })
}

// Forbids reports whether a finding fails the gate, which may be nil, unless that accepts it.
func (g *Gate) Forbids(f CaseFinding) bool {
	if g = cmp.Or(g, &Gate{}); f.Stage == StageRollback {
		return g.FailOnRollback && f.Kind != ""
	}
	return f.Kind != "" || g.FailOnBehaviour || g.FailOnRestarts && f.Effect == EffectRestarted
}

// Matches reports whether a whole name fits a pattern, in which * stands for any text, slashes included.
func Matches(pattern, name string) bool {
	if !strings.Contains(pattern, "*") {
		return pattern == name
	}
	matched, _ := regexp.MatchString("(?s)^"+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")+"$", name)
	return matched
}

// AcceptWorkload is the name by which a gate accepts that a pull request replaces the workload.
const AcceptWorkload = "workload"

// BaseWorkloadDir is the folder, inside a comparison's, that holds its run of the base's workload.
const BaseWorkloadDir = "base-workload"

// NeedsBaseWorkload reports whether the sides must pass the base's workload as well. The gate may be nil.
func (g *Gate) NeedsBaseWorkload() bool {
	return g != nil && g.WorkloadEdited && g.BaseWorkloadError == "" && !slices.Contains(g.Accept, AcceptWorkload)
}

// Cost is a rise of the rows that its patterns match. An empty Phase means any.
type Cost struct {
	Metric string `json:"metric"`
	Phase  string `json:"phase,omitempty"`
	// Max is the largest rise, as a share of the reference's median. Without it, any rise is meant, also one from zero.
	Max *float64 `json:"max,omitempty"`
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
	// ToAccept is set if lines under accept are all that it would take not to fail.
	ToAccept *ToAccept `json:"toAccept,omitempty"`
	// BaseWorkload is set if the base's workload had to be run as well. Outcome and Failed allow for it.
	BaseWorkload *BaseWorkload `json:"baseWorkload,omitempty"`
}

// ToAccept has what a gate would have to accept: the Names of changes and learned violations, and Costs.
type ToAccept struct {
	Names []string `json:"names,omitempty"`
	Costs []Cost   `json:"costs,omitempty"`
}

// BaseWorkload is what the gate made of the run in [BaseWorkloadDir]. It has no Opening if that run is missing.
type BaseWorkload struct {
	Outcome GateVerdict `json:"outcome"`
	Opening []string    `json:"opening,omitempty"`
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
	// NotJudged is a timing that is over budget as measured, but unproven, or a row that is over it only by the cost of
	// scrapes. That leaves the outcome alone. It is also a row that both sides mostly lack, which has a caveat.
	NotJudged GateStatus = "not judged"
	// TooSmall is over its budget by less than the metric's minimum size, as happens near zero. It does not fail the gate.
	TooSmall GateStatus = "too small to count"
	// Accepted is over its budget, and within a cost that the gate accepts.
	Accepted GateStatus = "accepted"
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
