package analysis

import (
	"slices"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

const (
	// leakedGoroutines is the least that one function must leave behind. Informers that start late leave fewer.
	leakedGoroutines = 5
	// leakedHeap is the least share of the live heap that counts as a leak, and heapNoise is a change that is none.
	leakedHeap, heapNoise = 0.02, 0.005
	// keptShare is the share of a phase's new objects that may outlast the trial before its growth is put down to them.
	keptShare = 0.25
)

func (a *analyzer) leaks() []result.Leak {
	w, ok := a.leakWindow()
	if !ok {
		return nil
	}
	var leaks []result.Leak
	for _, side := range a.sides {
		for _, leak := range []result.Leak{goroutineLeak(w, side), a.heapLeak(w, side)} {
			if leak.Growth <= 0 {
				continue
			}
			leak.Side, leak.Unit, leak.PerOperation = side.Name, measure.FamilyOf(leak.Metric).Unit, leak.Growth/w.total
			if own, reference := w.medians(side, leak.Metric), w.medians(a.sides[0], leak.Metric); reference != nil {
				leak.Offset = own[0] - reference[0]
			}
			leak.New = side.comparison != nil && a.leaksMore(w, side, leak, leaks)
			leaks = append(leaks, leak)
		}
	}
	return leaks
}

// leaksMore reports whether a side's leak is one that the reference lacks, or twice as large, beyond chance.
func (a *analyzer) leaksMore(w leakWindow, side *side, leak result.Leak, earlier []result.Leak) bool {
	for _, known := range earlier {
		if known.Side == a.sides[0].Name && known.Metric == leak.Metric && leak.Growth < 2*known.Growth {
			return false
		}
	}
	test := retained(w, side, leak.Metric)
	large, proven := test.MedianChange() >= leak.Growth/2, test.Above(0) <= stats.Alpha/2
	side.mayLeak = side.mayLeak || large && !proven
	return large && proven
}

// goroutineLeak goes function by function, so that what starts once on first use is not taken for a leak.
func goroutineLeak(w leakWindow, side *side) result.Leak {
	leak := result.Leak{Metric: measure.Goroutines}
	if w.medians(side, leak.Metric) == nil {
		return leak
	}
	var splits []map[measure.Part]float64
	for _, phase := range w.phases {
		splits = append(splits, side.parts(judge.Pair{Metric: leak.Metric, Phase: phase}))
	}
	leaked := map[measure.Part]float64{}
	for part := range splits[len(splits)-1] {
		levels := make([]float64, len(splits))
		for i, split := range splits {
			levels[i] = split[part]
		}
		if levels = w.withoutKept(levels); part.By != "class" && growth(levels) >= leakedGoroutines && (w.perObject(levels) || w.rises(levels, 0) >= 2 && afterWarmUp(levels) >= 2) {
			if leaked[part] = growth(levels); part.By == "function" {
				leak.Growth += growth(levels)
			}
		}
	}
	first, last := w.ends(leak.Metric)
	leak.Cause = newCause(leaked, 1, pprofCommand(leak.Metric, side.profile(first), side.profile(last)), linesOf(last, side, side))
	return leak
}

// perObject reports whether a level rose with the operations of some phase, and again wherever objects were created later.
func (w leakWindow) perObject(levels []float64) bool {
	found := false
	for i := 1; i < len(levels); i++ {
		rise := levels[i] - levels[i-1]
		if found && w.creates[i] >= 3 && w.kept[i] == 0 && rise <= 0 {
			return false
		}
		found = found || w.operations[i] >= leakedGoroutines && rise >= 0.75*w.operations[i]
	}
	return found
}

// heapLeak does not expect the idle level back, since caches and buffers warm up once. It looks for a gap to the
// reference that widens phase after phase, or else for a heap that rises in every phase, even as objects are deleted.
func (a *analyzer) heapLeak(w leakWindow, side *side) result.Leak {
	leak := result.Leak{Metric: measure.LiveHeap}
	levels, reference := w.medians(side, leak.Metric), w.medians(a.sides[0], leak.Metric)
	if levels == nil {
		return leak
	}
	first, last := w.ends(leak.Metric)
	parts := subtract(side.parts(last), side.parts(first))
	least, noise := leakedHeap*levels[0], heapNoise*levels[0]

	if side.comparison != nil && reference != nil {
		gap := make([]float64, len(levels))
		for i := range gap {
			gap[i] = levels[i] - reference[i]
		}
		gap = w.withoutKept(gap)
		neverFalls := gap[len(gap)-1] >= slices.Max(gap)-noise && gap[0] <= slices.Min(gap)+noise
		if growth(gap) >= least && w.rises(gap, noise) >= 2 && afterWarmUp(gap) >= least/2 && neverFalls {
			if retained(w, side, leak.Metric).P() <= stats.Alpha {
				leak.Growth = growth(gap)
				parts = subtract(parts, subtract(a.sides[0].parts(last), a.sides[0].parts(first)))
			} else {
				side.mayLeak = true
			}
		}
	}
	busy := len(slices.DeleteFunc(slices.Clone(w.operations), func(n float64) bool { return n == 0 }))
	if leak.Growth == 0 && busy >= 2 && w.rises(levels, noise) == busy && afterWarmUp(w.withoutKept(levels)) >= least {
		leak.Growth = growth(w.withoutKept(levels))
	}
	leak.Cause = newCause(parts, 1, pprofCommand(leak.Metric, side.profile(first), side.profile(last)), linesOf(last, side, side))
	return leak
}

// retained compares a side with the reference in how much more each trial held at the end than at the start.
func retained(w leakWindow, side *side, metric string) judge.Test {
	first, last := w.ends(metric)
	return side.comparison.Test(metric, func(t *measure.Trial) (float64, bool) {
		before, hasBefore := t.Value(first.Metric, first.Phase)
		after, hasAfter := t.Value(last.Metric, last.Phase)
		return after - before, hasBefore && hasAfter
	})
}
