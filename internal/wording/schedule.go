package wording

import (
	"fmt"

	"github.com/reconbench/reconbench/bench/result"
)

// Seeds says which seeds the rounds of a run had.
func Seeds(run result.Run) string {
	if !run.VariesSeed || run.Trials == 1 {
		return fmt.Sprintf("seed %d", run.Seed)
	}
	return fmt.Sprintf("seeds %d to %d by round", run.Seed, run.Seed+uint64(run.Trials-1))
}

// Rounds says why an adaptive run has as many rounds as it has.
func Rounds(run result.Run) string {
	switch run.Adaptive.Ended {
	case result.EndedKnown:
		rows := "headline"
		if run.Gate != nil {
			rows = "budget"
		}
		return fmt.Sprintf("stopped after %d of at most %d, since no %s was left that more would decide", run.Trials, run.Adaptive.MaxRounds, rows)
	case result.EndedRoundLimit:
		return fmt.Sprintf("stopped at the limit of %d with something undecided; --max-rounds sets it", run.Trials)
	case result.EndedTimeLimit:
		return fmt.Sprintf("stopped after %d at the time limit with something undecided; --max-time sets it", run.Trials)
	}
	return "interrupted before it was known how many are needed"
}

// Serial says why trials had to run one at a time, as a clause.
func Serial(s result.Serial) string {
	switch s.Cause {
	case result.SerialSharedPorts:
		return "on this machine they would share their ports"
	case result.SerialFixedPort:
		return s.Side + " has a fixed port"
	case result.SerialFixedFolder:
		return s.Side + " has a fixed folder for its certificate"
	case result.SerialOneCluster:
		return "they share one cluster"
	case result.SerialSlowed:
		return fmt.Sprintf("%s of %s was %s beside other trials, and %s alone", s.Metric, s.Side, prose.Format(s.Together, result.Seconds), prose.Format(s.Alone, result.Seconds))
	case result.SerialMiscounted:
		return fmt.Sprintf("%s of %s was %.0f beside other trials, and %.0f alone", s.Metric, s.Side, s.Together, s.Alone)
	case result.SerialOverloaded:
		return "together they left the machine hardly any CPU time"
	case result.SerialInvalid:
		return "a trial of " + s.Side + " was invalid beside others"
	}
	return string(s.Cause)
}
