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
	// Reason says why a claim is inconclusive.
	Reason string `json:"reason,omitempty"`
	// Criterion says in words what Check says in CEL.
	Criterion string `json:"criterion,omitempty"`
	Check     string `json:"check"`
	// Runs names the runs that the claim rests on.
	Runs []string `json:"runs"`
}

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
