package bench

import (
	"fmt"
	"time"

	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/wording"
)

// Defaults of [Limits].
const (
	DefaultMaxRounds = 12
	DefaultMaxTime   = 20 * time.Minute
)

// Limits bounds a run that adds rounds until its result is known. A zero field has its default.
type Limits struct {
	// Rounds also fixes how the error rate is shared out, so a higher limit asks more of each round.
	Rounds int
	// Time is that of the rounds. The first three run in any case.
	Time time.Duration
}

func (l Limits) validate() error {
	switch {
	case l.Rounds != 0 && (l.Rounds < judge.FirstLook || l.Rounds > maxTrials):
		return fmt.Errorf("the limit of rounds must be from %d to %d, not %d", judge.FirstLook, maxTrials, l.Rounds)
	case l.Time < 0:
		return fmt.Errorf("the limit of time must be above zero, not %s", l.Time)
	}
	return nil
}

// extend reviews the rounds so far, and either plans more or records why the run ends. It reports whether it did the first.
func (r *runner) extend() (bool, error) {
	run := &r.folder.Run
	if run.Adaptive == nil {
		return false, nil
	}
	outlook, err := analysis.Review(r.folder)
	if err != nil {
		return false, err
	}
	r.attribute = outlook.Attribute || len(r.Profiles) > 0
	more := min(r.roundsAtOnce(), run.Adaptive.MaxRounds-run.Trials)
	run.Adaptive.Ended = ending(*run.Adaptive, len(outlook.Pending) > 0, run.Trials, r.secondsSpent())
	if run.Adaptive.Ended == "" {
		r.note = fmt.Sprintf("Undecided after %d rounds: %s.", run.Trials, wording.List(outlook.Pending))
		run.Trials += more
	}
	return run.Adaptive.Ended == "", r.folder.SaveRun()
}

// ending is empty if there is a reason for another round, and room for it.
func ending(limits result.Adaptive, pending bool, rounds int, seconds float64) result.Ending {
	switch {
	case !pending:
		return result.EndedKnown
	case rounds >= limits.MaxRounds:
		return result.EndedRoundLimit
	case seconds+seconds/float64(rounds) > limits.MaxSeconds:
		return result.EndedTimeLimit
	}
	return ""
}

// secondsSpent goes by the stored trials, so that an interruption neither adds to it nor resets it.
func (r *runner) secondsSpent() float64 {
	var seconds float64
	for _, t := range r.folder.Trials {
		if !t.Attribution {
			seconds += t.Seconds / float64(t.Beside+1)
		}
	}
	return seconds
}
