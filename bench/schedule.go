package bench

import (
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/wording"
)

// slot is a place in the run for one trial. An attribution trial is in no round.
type slot struct {
	side, round, position int
}

func (s slot) attribution() bool { return s.round == 0 }

// schedule reverses the order in every second round, so that drift over the run favours no side.
// Attribution trials come last, because a run that is cut short needs them least.
func schedule(sides, rounds int, attribution bool) []slot {
	var slots []slot
	for round := 1; round <= rounds; round++ {
		for i := range sides {
			side := i
			if round%2 == 0 {
				side = sides - 1 - i
			}
			slots = append(slots, slot{side: side, round: round, position: i + 1})
		}
	}
	if attribution {
		for side := range sides {
			slots = append(slots, slot{side: side, position: side + 1})
		}
	}
	return slots
}

// shardOf keeps a shard's slots. Its rounds are consecutive, so that it has both orders, and the last shard
// has the attribution trials.
func shardOf(slots []slot, rounds int, shard result.Shard) []slot {
	if shard.Count == 0 {
		return slots
	}
	return slices.DeleteFunc(slots, func(s slot) bool {
		if s.attribution() {
			return shard.Index != shard.Count
		}
		return (s.round-1)*shard.Count/rounds != shard.Index-1
	})
}

// slots returns those of the rounds that are planned so far, and those of the attribution trials.
func (r *runner) slots() []slot {
	run := r.folder.Run
	return shardOf(schedule(len(r.Sides), run.Trials, r.attribute), run.Trials, run.Shard)
}

func (r *runner) roundSlots() []slot { return slices.DeleteFunc(r.slots(), slot.attribution) }

// unfinished returns the slots for which the folder has no conclusive trial.
func (r *runner) unfinished(slots []slot) []slot {
	return slices.DeleteFunc(slices.Clone(slots), func(s slot) bool {
		return slices.ContainsFunc(r.attemptsAt(s), result.Trial.Conclusive)
	})
}

func (r *runner) nextBatch(pending []slot) []slot {
	return batchOf(pending, len(r.Sides), r.width(pending[0]))
}

// batchOf returns the first of some slots that are to run at the same time. With room for whole rounds, it is those.
// With less, it may reach into the next round, so that no side runs alone more often than another.
func batchOf(pending []slot, sides, width int) []slot {
	first, n := pending[0], 0
	for n < min(width, len(pending)) && pending[n].attribution() == first.attribution() && (width < sides || pending[n].round < first.round+width/sides) {
		n++
	}
	return pending[:n]
}

// extend reviews the rounds so far, and either plans more or records why the run ends. It reports whether it did the first.
func (r *runner) extend() (bool, error) {
	run := &r.folder.Run
	outlook, err := r.reviewer.Review(r.folder)
	if err != nil {
		return false, err
	}
	r.attribute, r.timingsKnown = outlook.Attribute || len(r.Profiles) > 0, !slices.ContainsFunc(outlook.Pending, measure.IsTiming)
	var seconds float64 // of the stored trials, so that an interruption neither adds to it nor resets it
	for _, t := range r.folder.Trials {
		if !t.Attribution {
			seconds += t.Seconds / float64(t.Beside+1)
		}
	}
	more := min(r.roundsAtOnce(), run.Adaptive.MaxRounds-run.Trials)
	run.Adaptive.Ended = ending(*run.Adaptive, len(outlook.Pending) > 0, run.Trials, seconds)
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
