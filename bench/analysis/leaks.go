package analysis

import (
	"cmp"
	"slices"
	"strings"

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
)

// leakWindow lists the checkpoints from before the first operation until the objects are deleted.
type leakWindow struct {
	phases []string
	// operations is the number between each checkpoint and the one before it.
	operations []float64
	total      float64
}

// leakWindow reports false for a workload that does not start idle and end by deleting, which cannot show a leak.
func (a *analyzer) leakWindow() (leakWindow, bool) {
	trials := a.trials()
	if len(trials) == 0 {
		return leakWindow{}, false
	}
	var w leakWindow
	var pending float64
	for _, p := range trials[0].Record.Phases {
		n, _ := trials[0].Value(measure.Operations, p.Name)
		pending, w.total = pending+n, w.total+n
		if p.Down {
			continue
		}
		if w.total == 0 {
			w.phases, w.operations = nil, nil // The last idle checkpoint is the baseline.
		}
		w.phases, w.operations, pending = append(w.phases, p.Name), append(w.operations, pending), 0
	}
	return w, len(w.phases) >= 3 && w.operations[0] == 0 && pending == 0 && endsByDeleting(trials[0].Record.Operations)
}

func endsByDeleting(operations []result.Operation) bool {
	if len(operations) == 0 {
		return false
	}
	last := slices.MaxFunc(operations, func(a, b result.Operation) int { return cmp.Compare(a.Planned, b.Planned) }).Phase
	return last == "drain" || !slices.ContainsFunc(operations, func(o result.Operation) bool {
		return o.Phase == last && !strings.HasPrefix(o.Kind, "delete")
	})
}

func (w leakWindow) ends(metric string) (first, last judge.Pair) {
	return judge.Pair{Metric: metric, Phase: w.phases[0]}, judge.Pair{Metric: metric, Phase: w.phases[len(w.phases)-1]}
}

// medians returns a level at each checkpoint, or nil if it is missing at one.
func (w leakWindow) medians(side *side, metric string) []float64 {
	var levels []float64
	for _, phase := range w.phases {
		samples := measure.Samples(side.trials, metric, phase)
		if len(samples) == 0 {
			return nil
		}
		levels = append(levels, stats.Median(samples))
	}
	return levels
}

// rises counts the phases with operations in which a level rose by more than the noise.
func (w leakWindow) rises(levels []float64, noise float64) int {
	n := 0
	for i := 1; i < len(levels); i++ {
		if w.operations[i] > 0 && levels[i]-levels[i-1] > noise {
			n++
		}
	}
	return n
}

func growth(levels []float64) float64 { return levels[len(levels)-1] - levels[0] }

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
			leaks = append(leaks, leak)
		}
	}
	return leaks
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
		levels, perObject := make([]float64, len(splits)), false
		for i, split := range splits {
			levels[i] = split[part]
			perObject = perObject || w.operations[i] >= leakedGoroutines && levels[i]-levels[i-1] >= 0.75*w.operations[i]
		}
		if part.By == "function" && growth(levels) >= leakedGoroutines && (perObject || w.rises(levels, 0) >= 2) {
			leaked[part] = growth(levels)
			leak.Growth += growth(levels)
		}
	}
	first, last := w.ends(leak.Metric)
	leak.Cause = newCause(leaked, 1, pprofCommand(leak.Metric, side.profile(first), side.profile(last)))
	return leak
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
	retained := subtract(side.parts(last), side.parts(first))
	least, noise := leakedHeap*levels[0], heapNoise*levels[0]

	if side.comparison != nil && reference != nil {
		gap := make([]float64, len(levels))
		for i := range gap {
			gap[i] = levels[i] - reference[i]
		}
		neverFalls := gap[len(gap)-1] >= slices.Max(gap)-noise && gap[0] <= slices.Min(gap)+noise
		if growth(gap) >= least && w.rises(gap, noise) >= 2 && neverFalls &&
			stats.P(retainedHeap(w, a.sides[0]), retainedHeap(w, side)) <= stats.Alpha {
			leak.Growth = growth(gap)
			retained = subtract(retained, subtract(a.sides[0].parts(last), a.sides[0].parts(first)))
		}
	}
	busy := len(slices.DeleteFunc(slices.Clone(w.operations), func(n float64) bool { return n == 0 }))
	if leak.Growth == 0 && busy >= 2 && w.rises(levels, noise) == busy && growth(levels[1:]) >= least {
		leak.Growth = growth(levels)
	}
	leak.Cause = newCause(retained, 1, pprofCommand(leak.Metric, side.profile(first), side.profile(last)))
	return leak
}

// retainedHeap is how much more each trial held at the end than at the start.
func retainedHeap(w leakWindow, side *side) []float64 {
	first, last := w.ends(measure.LiveHeap)
	var retained []float64
	for _, t := range side.trials {
		before, hasBefore := t.Value(first.Metric, first.Phase)
		if after, ok := t.Value(last.Metric, last.Phase); ok && hasBefore {
			retained = append(retained, after-before)
		}
	}
	return retained
}
