package result

import (
	"errors"
)

var bisectFile = Manifest[Bisection]{"bisect.json", "a finished bisection"}

// BisectEnds is the folder, within a bisection's, of the comparison of its two ends.
const BisectEnds = "ends"

// Bisection is bisect.json: the commits at which something changed.
type Bisection struct {
	Format int `json:"format"`
	// Target is nil if the ends do not differ.
	Target *Target `json:"target"`
	// Culprits has the full id of each commit that was shown to make the change, oldest first.
	Culprits []string `json:"culprits"`
	// Steps has an entry for each culprit, and for each range in which none could be singled out.
	Steps []BisectStep `json:"steps"`
	// Commits runs from the good one to the bad one, by first parents.
	Commits []Commit `json:"commits"`
}

// Target is what a bisection follows.
type Target struct {
	Kind TargetKind `json:"kind"`
	// Name is that of the metric, or what the report calls the fault or the change.
	Name string `json:"name"`
	// Phase is that of a metric. Unit is empty for what the good commit never shows: a sample above 0 then shows it.
	Phase string `json:"phase,omitempty"`
	Unit  Unit   `json:"unit,omitempty"`
}

// TargetKind says what a [Target] is.
type TargetKind string

// The kinds of target.
const (
	TargetMetric    TargetKind = "metric"
	TargetViolation TargetKind = "violation"
	TargetBehaviour TargetKind = "behaviour"
	TargetFinding   TargetKind = "finding"
	TargetCrash     TargetKind = "crash"
)

// Commit is one commit of a bisection. Most are never run.
type Commit struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
	// Samples has the target's value in each trial.
	Samples []float64 `json:"samples,omitempty"`
	Median  *float64  `json:"median,omitempty"`
	// Skipped says why it could not be measured.
	Skipped string `json:"skipped,omitempty"`
}

// BisectStep is a change that came after one commit, and by another. Both are indexes of the bisection's commits.
type BisectStep struct {
	After int `json:"after"`
	By    int `json:"by"`
	// Comparison is the result folder, within the bisection's, in which the two were shown to differ. It is empty if
	// the trials could not tell.
	Comparison string `json:"comparison,omitempty"`
}

// IsCulprit reports whether the step singles out one commit.
func (s BisectStep) IsCulprit() bool { return s.By == s.After+1 && s.Comparison != "" }

// Save writes bisect.json in dir.
func (b *Bisection) Save(dir string) error { return bisectFile.Write(dir, b) }

// OpenBisection reads the bisect.json in dir.
func OpenBisection(dir string) (*Bisection, error) {
	if !bisectFile.In(dir) {
		return nil, errors.New(dir + " holds an unfinished bisection: 'reconbench bisect --resume' with that folder completes it")
	}
	return bisectFile.Read(dir)
}
