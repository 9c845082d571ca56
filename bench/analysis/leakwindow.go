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

// leakWindow lists the checkpoints from before the first operation until the objects are deleted.
type leakWindow struct {
	phases []string
	// operations is the number between each checkpoint and the one before it.
	operations []float64
	total      float64
	// creates is how many of those made an object, and kept how many of these objects are still there at the end.
	creates, kept []float64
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
	w.countObjects(trials[0].Record)
	return w, len(w.phases) >= 3 && w.operations[0] == 0 && pending == 0 && endsByDeleting(trials[0].Record.Operations)
}

func (w *leakWindow) countObjects(t result.Trial) {
	w.creates, w.kept = make([]float64, len(w.phases)), make([]float64, len(w.phases))
	for _, o := range t.Operations {
		if i := slices.Index(w.phases, o.Phase); i >= 0 && o.Verb == "create" {
			w.creates[i]++
		}
	}
	for _, o := range measure.Existing(t, len(t.Phases)-1) {
		if i := slices.Index(w.phases, o.Phase); i >= 0 {
			w.kept[i]++
		}
	}
}

// withoutKept takes out of some levels the rises that objects which still exist can account for.
func (w leakWindow) withoutKept(levels []float64) []float64 {
	rest := slices.Clone(levels)
	for i := 1; i < len(levels); i++ {
		rise := levels[i] - levels[i-1]
		if rise > 0 && w.kept[i] > keptShare*w.creates[i] {
			rise = 0
		}
		rest[i] = rest[i-1] + rise
	}
	return rest
}

// afterWarmUp is the growth of some levels without their largest rise, which may be a one-time cost.
func afterWarmUp(levels []float64) float64 {
	largest := 0.0
	for i := 1; i < len(levels); i++ {
		largest = max(largest, levels[i]-levels[i-1])
	}
	return growth(levels) - largest
}

func isDelete(o result.Operation) bool { return strings.HasPrefix(o.Kind, "delete") }

func endsByDeleting(operations []result.Operation) bool {
	if len(operations) == 0 {
		return false
	}
	last := slices.MaxFunc(operations, func(a, b result.Operation) int { return cmp.Compare(a.Planned, b.Planned) }).Phase
	return last == "drain" || !slices.ContainsFunc(operations, func(o result.Operation) bool {
		return o.Phase == last && !isDelete(o)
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
