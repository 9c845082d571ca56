package analysis

import (
	"slices"

	"github.com/reconbench/reconbench/bench/result"
)

// failures lists what the run's workload fails on, as far as a side shows it in any trial. A reference is left out if
// there are other sides, so that the change which fixes it passes.
func (a *analyzer) failures() []result.Failed {
	var failures []result.Failed
	for _, side := range a.sides[min(1, len(a.sides)-1):] {
		for _, on := range a.folder.Run.Workload.FailOn {
			if trials := a.trialsThatShow(side, on); trials > 0 {
				failures = append(failures, result.Failed{Side: side.Name, On: on, Trials: trials})
			}
		}
	}
	return failures
}

func (a *analyzer) trialsThatShow(side *side, failure result.Failure) (trials int) {
	switch failure {
	case result.FailLoop:
		return side.trialsWith(result.FindingHotLoop, false)
	case result.FailPanic:
		// A subject that never started has not met the workload.
		if slices.ContainsFunc(a.folder.Trials, func(t result.Trial) bool { return t.Side == side.Name && started(t) }) {
			for _, c := range side.crashes {
				trials = max(trials, c.Trials)
			}
		}
	case result.FailViolation:
		for _, t := range side.records {
			if slices.ContainsFunc(t.Phases, func(p result.Phase) bool { return len(p.Violations) > 0 }) {
				trials++
			}
		}
	}
	return trials
}
