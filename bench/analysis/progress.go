package analysis

import (
	"cmp"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

// neverConverges finds a side that leaves most operations unfinished in most trials. Deletes finish by themselves.
func (a *analyzer) neverConverges(side *side) []result.Caveat {
	c := result.Caveat{Kind: result.CaveatNeverConverges}
	expected := map[string]int{}
	for _, t := range side.records {
		timedOut, timed := 0, 0
		for _, o := range t.Operations {
			if o.Outcome == result.TimedOut {
				timedOut++
			} else if o.Outcome != result.NoEffect && !isDelete(o) {
				timed++
			}
		}
		if timedOut <= 3*timed {
			continue
		}
		if c.Count++; c.Count == 1 {
			c.Error = cmp.Or(a.commonErrors(t, 1)...)
		}
		for _, p := range t.Phases {
			for _, v := range p.Violations {
				if expected[v.Expected]++; expected[v.Expected] > expected[c.Detail] {
					c.Detail = v.Expected
				}
			}
		}
	}
	if 2*c.Count <= len(side.records) {
		return nil
	}
	return []result.Caveat{c}
}

// pendingRequeues finds a side that asks to be called again after a time, and is not seen to poll.
func pendingRequeues(side *side) []result.Caveat {
	if len(side.trials) == 0 || 2*side.trialsWith(result.FindingPolling, true) >= len(side.trials) || side.trialsWith(result.FindingHotLoop, false) > 0 {
		return nil
	}
	var deferred []float64
	for _, t := range side.trials {
		deferred = append(deferred, t.Inventory.Deferred)
	}
	count, reconciles := stats.Median(deferred), measure.Samples(side.trials, measure.Reconciles, result.AllPhases)
	objects := 0
	for phase := range side.records[0].Phases {
		objects = max(objects, len(measure.Existing(side.records[0], phase)))
	}
	// A few are more likely short waits that ended within the trial.
	if count < max(1, float64(objects)/4) || len(reconciles) == 0 || slices.Min(reconciles) == 0 {
		return nil
	}
	return []result.Caveat{{Kind: result.CaveatPendingRequeues, Count: int(count), Amount: min(1, count/stats.Median(reconciles))}}
}
