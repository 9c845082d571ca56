package bench

import (
	"slices"
	"time"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/workloads"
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

// Progress says where a run is.
type Progress struct {
	// Trial counts from 1 to Trials, over all sides.
	Trial, Trials int
	Side          string
	Attribution   bool
	// Phase is empty while the cluster and the subject start.
	Phase string
	// Left estimates the time until the run ends.
	Left time.Duration
	// Rerun, on a trial's first report, is why the last attempt at it was invalid.
	Rerun string
}

// forecast estimates the time left from how long each stage last took. Stage 0 of a trial is its start-up,
// and the others are its phases.
type forecast struct {
	// guess serves a side that has not been through a stage: the plan's figure, then any other side's.
	guess []time.Duration
	taken [][]time.Duration
}

func newForecast(sides int, plan *workloads.Plan) *forecast {
	const startUp, settling = 6 * time.Second, 2 * time.Second
	f := &forecast{guess: []time.Duration{startUp}}
	for _, phase := range plan.Phases {
		f.guess = append(f.guess, phase.Duration+settling)
	}
	for range sides {
		f.taken = append(f.taken, make([]time.Duration, len(f.guess)))
	}
	return f
}

func (f *forecast) record(side, stage int, took time.Duration) {
	f.guess[stage], f.taken[side][stage] = took, took
}

// left is the time for the slots, of which the first is at the start of a stage.
func (f *forecast) left(slots []slot, stage int) time.Duration {
	var total time.Duration
	for _, s := range slots {
		for ; stage < len(f.guess); stage++ {
			if took := f.taken[s.side][stage]; took > 0 {
				total += took
			} else {
				total += f.guess[stage]
			}
		}
		stage = 0
	}
	return total
}
