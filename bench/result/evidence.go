package result

// Evidence is a claims file, judged by the runs of its pack. Its texts mark names with backticks.
type Evidence struct {
	Title string
	// Command made the pack.
	Command []string
	// Quick is set when every run was cut to one trial a side.
	Quick    bool
	Opening  []string
	Claims   []Claim
	Sections []Section
	Runs     []EvidenceRun
	Hunts    []EvidenceHunt
}

// Finding is what the runs say of a claim.
type Finding string

// The findings.
const (
	Confirmed Finding = "confirmed"
	Refuted   Finding = "refuted"
	// Confounded is a claim whose figures come out, but not for the reason that it gives.
	Confounded   Finding = "confounded"
	Inconclusive Finding = "inconclusive"
)

// Claim is an entry of claims.json.
type Claim struct {
	ID int `json:"id"`
	// Case tells apart the entries of a claim that is judged more than once.
	Case      string  `json:"case,omitempty"`
	Verdict   Finding `json:"verdict"`
	Published string  `json:"published"`
	Measured  string  `json:"measured"`
	// Gap says why a claim is inconclusive, and Reason says it in words.
	Gap    *Gap   `json:"gap,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Criterion says in words what Check says in CEL.
	Criterion string `json:"criterion,omitempty"`
	Check     string `json:"check"`
	// Runs names the runs that the claim rests on.
	Runs []string `json:"runs"`
}

// Gap is why the runs cannot answer a question. Its kind says which other fields are set.
type Gap struct {
	Kind   GapKind `json:"kind"`
	Run    string  `json:"run,omitempty"`
	Side   string  `json:"side,omitempty"`
	Metric string  `json:"metric,omitempty"`
	Phase  string  `json:"phase,omitempty"`
	Needed int     `json:"needed,omitempty"`
}

// GapKind says what is missing.
type GapKind string

// The kinds of gap.
const (
	// GapNotBegun and GapIncomplete are a Run that lacks all or some of its trials.
	GapNotBegun   GapKind = "not-begun"
	GapIncomplete GapKind = "incomplete"
	// GapNotMeasured is a Metric at Phase that some trial of Side lacks.
	GapNotMeasured GapKind = "not-measured"
	// GapTooFewTrials is a Run with fewer trials than Needed for a verdict.
	GapTooFewTrials GapKind = "too-few-trials"
	// GapNoInterval is a Run with too few trials for an interval.
	GapNoInterval GapKind = "no-interval"
	// GapZeroReference is a relative change of a Metric that is 0 on Side.
	GapZeroReference GapKind = "zero-reference"
	// GapUndecided is figures that neither confirm nor refute the claim.
	GapUndecided GapKind = "undecided"
)

// Section is a part of the evidence that follows the claims.
type Section struct {
	Title      string
	Paragraphs []string
	// Table starts with the columns' titles.
	Table  [][]string
	Charts []ChartOf
}

// ChartOf names a chart of one of the runs.
type ChartOf struct{ Run, Chart string }

// EvidenceRun is one comparison of a pack.
type EvidenceRun struct {
	Name string
	// Folder is nil if the run has not begun.
	Folder *Folder
}

// EvidenceHunt is one hunt of a pack.
type EvidenceHunt struct {
	Name string
	// Hunt is nil if it has not begun.
	Hunt *Hunt
}
