package analysis

import (
	"slices"

	"github.com/reconbench/reconbench/bench/internal/detect"
	"github.com/reconbench/reconbench/bench/internal/symptom"
	"github.com/reconbench/reconbench/bench/result"
)

// Failures lists what the run's workload fails on, as far as a side shows it in any trial. A reference is left out if
// there are other sides, so that the change which mends it passes.
func Failures(f *result.Folder) []result.Failed {
	var failures []result.Failed
	for _, side := range f.Run.Sides[min(1, len(f.Run.Sides)-1):] {
		for _, on := range f.Run.Workload.FailOn {
			failed := result.Failed{Side: side.Name, On: on}
			for _, t := range f.Trials {
				if t.Side == side.Name && shows(f, t, side.Module, on) {
					failed.Trials++
				}
			}
			if failed.Trials > 0 {
				failures = append(failures, failed)
			}
		}
	}
	return failures
}

func shows(f *result.Folder, t result.Trial, module string, failure result.Failure) bool {
	switch failure {
	case result.FailPanic:
		log, _ := f.ReadCapture(t, result.LogFile) // A trial without one shows no panic.
		// A subject that never started has not met the workload, and a trial is run again only for the harness's own fault.
		repeated := slices.ContainsFunc(f.Trials, func(next result.Trial) bool {
			return next.Side == t.Side && next.Round == t.Round && next.Attempt > t.Attempt
		})
		return t.SetUp > 0 && !repeated && (len(t.Exits) > 0 || symptom.FindPanic(log, module).Recovered)
	case result.FailLoop:
		return t.Runaway != nil || t.Invalid == "" && len(t.Phases) > 0 && detect.Loops(t.Phases[len(t.Phases)-1])
	}
	return t.Invalid == "" && slices.ContainsFunc(t.Phases, func(p result.Phase) bool { return len(p.Violations) > 0 })
}
