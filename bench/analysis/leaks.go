package analysis

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

const (
	// leakedGoroutines is the least that one function must leave behind. Informers that start late leave fewer.
	leakedGoroutines = 5
	// leakedHeap is the least share of the live heap that counts as a leak, and heapNoise is a change that is none.
	leakedHeap, heapNoise = 0.02, 0.005
	// keptShare is the share of a phase's new objects that may outlast the trial before its growth is put down to them.
	keptShare = 0.25
)

// checkpoint is one of a [leakWindow], with the operations since the one before it.
type checkpoint struct {
	phase      string
	operations float64
	// creates is how many objects its phase made, and kept how many of those are still there at the end.
	creates, kept float64
}

// leakWindow lists the checkpoints from before the first operation until the objects are deleted.
type leakWindow []checkpoint

// windowOf is nil for a workload that does not start idle and end by deleting, which cannot show a leak.
func windowOf(t result.Trial) (w leakWindow) {
	var pending, total float64
	existing := measure.Existing(t, len(t.Phases)-1)
	for _, p := range t.Phases {
		operations := measure.OperationsIn(t, p.Name)
		pending, total = pending+float64(len(operations)), total+float64(len(operations))
		if p.Down {
			continue
		}
		if total == 0 {
			w = nil // The last idle checkpoint is the baseline.
		}
		creates := lists.Filter(operations, func(o result.Operation) bool { return o.Verb == "create" })
		kept := lists.Filter(existing, func(o result.Operation) bool { return o.Phase == p.Name })
		w, pending = append(w, checkpoint{p.Name, pending, float64(len(creates)), float64(len(kept))}), 0
	}
	if len(w) < 3 || w[0].operations > 0 || pending > 0 {
		return nil
	}
	last := slices.MaxFunc(t.Operations, func(a, b result.Operation) int { return cmp.Compare(a.Planned, b.Planned) }).Phase
	if last != "drain" && slices.ContainsFunc(t.Operations, func(o result.Operation) bool { return o.Phase == last && !o.Deletes() }) {
		return nil
	}
	return w
}

func (a *analyzer) addLeaks() {
	trials := a.trials()
	if len(trials) == 0 {
		return
	}
	w := windowOf(trials[0].Record)
	for _, side := range a.sides {
		for _, leak := range []result.Leak{goroutineLeak(w, side), a.heapLeak(w, side)} {
			if leak.Growth <= 0 {
				continue
			}
			leak.Side, leak.Unit = side.Name, measure.FamilyOf(leak.Metric).Unit
			leak.PerOperation = leak.Growth / float64(len(trials[0].Record.Operations))
			leak.Offset, _ = side.shift(a.reference, leak.Metric, w[0].phase)
			leak.New = side != a.reference && a.leaksMore(w, side, leak)
			a.summary.Leaks = append(a.summary.Leaks, leak)
		}
	}
}

// leaksMore reports whether a side's leak is one that the reference lacks, or twice as large, beyond chance.
func (a *analyzer) leaksMore(w leakWindow, side *side, leak result.Leak) bool {
	for _, known := range a.summary.Leaks {
		if known.Side == a.reference.Name && known.Metric == leak.Metric && leak.Growth < 2*known.Growth {
			return false
		}
	}
	test := retained(w, side, leak.Metric)
	large, proven := test.MedianChange() >= leak.Growth/2, test.Rises()
	side.mayLeak = side.mayLeak || large && !proven
	return large && proven
}

// goroutineLeak goes function by function, so that what starts once on first use is not taken for a leak.
func goroutineLeak(w leakWindow, side *side) result.Leak {
	leak := result.Leak{Metric: measure.Goroutines}
	if w.medians(side, leak.Metric) == nil {
		return leak
	}
	splits := lists.Map(w, func(c checkpoint) map[measure.Part]float64 { return side.view(leak.Metric, c.phase).parts() })
	leaked := map[measure.Part]float64{}
	for part := range splits[len(splits)-1] {
		levels := w.withoutKept(lists.Map(splits, func(split map[measure.Part]float64) float64 { return split[part] }))
		if part.By != "class" && growth(levels) >= leakedGoroutines && (w.perObject(levels) || w.rises(levels, 0) >= 2 && afterWarmUp(levels) >= 2) {
			if leaked[part] = growth(levels); part.By == "function" {
				leak.Growth += growth(levels)
			}
		}
	}
	first, last := w.ends(side, leak.Metric)
	leak.Cause = newCause(first, last, leaked, 1)
	return leak
}

// perObject reports whether a level rose with the operations of some phase, and again wherever objects were created later.
func (w leakWindow) perObject(levels []float64) bool {
	found := false
	for i := 1; i < len(levels); i++ {
		rise := levels[i] - levels[i-1]
		if found && w[i].creates >= 3 && w[i].kept == 0 && rise <= 0 {
			return false
		}
		found = found || w[i].operations >= leakedGoroutines && rise >= 0.75*w[i].operations
	}
	return found
}

// heapLeak does not expect the idle level back, since caches and buffers warm up once. It looks for a gap to the
// reference that widens phase after phase, or else for a heap that rises in every phase, even as objects are deleted.
func (a *analyzer) heapLeak(w leakWindow, side *side) result.Leak {
	leak := result.Leak{Metric: measure.LiveHeap}
	levels, reference := w.medians(side, leak.Metric), w.medians(a.reference, leak.Metric)
	if levels == nil {
		return leak
	}
	parts, least, noise := w.gained(side), leakedHeap*levels[0], heapNoise*levels[0]

	if side.comparison != nil && reference != nil {
		gap := w.withoutKept(floats.SubTo(make([]float64, len(w)), levels, reference))
		neverFalls := gap[len(gap)-1] >= slices.Max(gap)-noise && gap[0] <= slices.Min(gap)+noise
		if growth(gap) >= least && w.rises(gap, noise) >= 2 && afterWarmUp(gap) >= least/2 && neverFalls {
			if retained(w, side, leak.Metric).Rises() {
				leak.Growth = growth(gap)
				parts = subtract(parts, w.gained(a.reference))
			} else {
				side.mayLeak = true
			}
		}
	}
	busy := len(lists.Filter(w, func(c checkpoint) bool { return c.operations > 0 }))
	if leak.Growth == 0 && busy >= 2 && w.rises(levels, noise) == busy && afterWarmUp(w.withoutKept(levels)) >= least {
		leak.Growth = growth(w.withoutKept(levels))
	}
	first, last := w.ends(side, leak.Metric)
	leak.Cause = newCause(first, last, parts, 1)
	return leak
}

// retained compares a side with the reference in how much more each trial held at the end than at the start.
func retained(w leakWindow, side *side, metric string) judge.Test {
	return side.comparison.Test(metric, func(t *measure.Trial) (float64, bool) {
		before, hasBefore := t.Value(metric, w[0].phase)
		after, hasAfter := t.Value(metric, w[len(w)-1].phase)
		return after - before, hasBefore && hasAfter
	})
}

func (w leakWindow) ends(side *side, metric string) (first, last view) {
	return side.view(metric, w[0].phase), side.view(metric, w[len(w)-1].phase)
}

// gained is how much each part of a side's heap grew.
func (w leakWindow) gained(side *side) map[measure.Part]float64 {
	first, last := w.ends(side, measure.LiveHeap)
	return subtract(last.parts(), first.parts())
}

// medians returns a level at each checkpoint, or nil if it is missing at one.
func (w leakWindow) medians(side *side, metric string) (levels []float64) {
	for _, c := range w {
		level, measured := side.median(metric, c.phase)
		if !measured {
			return nil
		}
		levels = append(levels, level)
	}
	return levels
}

// withoutKept takes out of some levels the rises that objects which still exist can account for.
func (w leakWindow) withoutKept(levels []float64) []float64 {
	rest := slices.Clone(levels)
	for i := 1; i < len(levels); i++ {
		rise := levels[i] - levels[i-1]
		if rise > 0 && w[i].kept > keptShare*w[i].creates {
			rise = 0
		}
		rest[i] = rest[i-1] + rise
	}
	return rest
}

// rises counts the phases with operations in which a level rose by more than the noise.
func (w leakWindow) rises(levels []float64, noise float64) (n int) {
	for i := 1; i < len(levels); i++ {
		if w[i].operations > 0 && levels[i]-levels[i-1] > noise {
			n++
		}
	}
	return n
}

func growth(levels []float64) float64 { return levels[len(levels)-1] - levels[0] }

// afterWarmUp is the growth of some levels without their largest rise, which may be a one-time cost.
func afterWarmUp(levels []float64) float64 {
	largest := 0.0
	for i := 1; i < len(levels); i++ {
		largest = max(largest, levels[i]-levels[i-1])
	}
	return growth(levels) - largest
}
