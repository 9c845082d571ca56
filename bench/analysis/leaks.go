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

// course is the checkpoints from before the first operation to after the objects have gone.
type course struct {
	phases []string
	// operations is the number between each checkpoint and the one before it.
	operations []float64
	total      float64
}

// course reports false for a workload that does not start idle and end by deleting, which cannot show a leak.
func (s *study) course() (course, bool) {
	trials := s.trials()
	if len(trials) == 0 {
		return course{}, false
	}
	var c course
	var pending float64
	for _, p := range trials[0].Record.Phases {
		n, _ := trials[0].Value(measure.Operations, p.Name)
		pending, c.total = pending+n, c.total+n
		if p.Down {
			continue
		}
		if c.total == 0 {
			c.phases, c.operations = nil, nil // The last idle checkpoint is the baseline.
		}
		c.phases, c.operations, pending = append(c.phases, p.Name), append(c.operations, pending), 0
	}
	return c, len(c.phases) >= 3 && c.operations[0] == 0 && pending == 0 && drains(trials[0].Record.Operations)
}

func drains(operations []result.Operation) bool {
	if len(operations) == 0 {
		return false
	}
	last := slices.MaxFunc(operations, func(a, b result.Operation) int { return cmp.Compare(a.Planned, b.Planned) }).Phase
	return last == "drain" || !slices.ContainsFunc(operations, func(o result.Operation) bool {
		return o.Phase == last && !strings.HasPrefix(o.Kind, "delete")
	})
}

func (c course) ends(metric string) (first, last judge.Pair) {
	return judge.Pair{Metric: metric, Phase: c.phases[0]}, judge.Pair{Metric: metric, Phase: c.phases[len(c.phases)-1]}
}

// medians returns a level at each checkpoint, or nil if it is missing at one.
func (c course) medians(side *side, metric string) []float64 {
	var levels []float64
	for _, phase := range c.phases {
		samples := measure.Samples(side.trials, metric, phase)
		if len(samples) == 0 {
			return nil
		}
		levels = append(levels, stats.Median(samples))
	}
	return levels
}

// rises counts the phases with operations in which a level rose by more than the noise.
func (c course) rises(levels []float64, noise float64) int {
	n := 0
	for i := 1; i < len(levels); i++ {
		if c.operations[i] > 0 && levels[i]-levels[i-1] > noise {
			n++
		}
	}
	return n
}

func growth(levels []float64) float64 { return levels[len(levels)-1] - levels[0] }

func (s *study) leaks() []result.Leak {
	c, ok := s.course()
	if !ok {
		return nil
	}
	var leaks []result.Leak
	for _, side := range s.sides {
		for _, leak := range []result.Leak{goroutineLeak(c, side), s.heapLeak(c, side)} {
			if leak.Growth <= 0 {
				continue
			}
			leak.Side, leak.Unit, leak.PerOperation = side.Name, measure.FamilyOf(leak.Metric).Unit, leak.Growth/c.total
			if own, reference := c.medians(side, leak.Metric), c.medians(s.sides[0], leak.Metric); reference != nil {
				leak.Offset = own[0] - reference[0]
			}
			leaks = append(leaks, leak)
		}
	}
	return leaks
}

// goroutineLeak goes function by function, so that what starts once on first use is not taken for a leak.
func goroutineLeak(c course, side *side) result.Leak {
	leak := result.Leak{Metric: measure.Goroutines}
	if c.medians(side, leak.Metric) == nil {
		return leak
	}
	var splits []map[measure.Part]float64
	for _, phase := range c.phases {
		splits = append(splits, side.parts(judge.Pair{Metric: leak.Metric, Phase: phase}))
	}
	leaked := map[measure.Part]float64{}
	for part := range splits[len(splits)-1] {
		levels, perObject := make([]float64, len(splits)), false
		for i, split := range splits {
			levels[i] = split[part]
			perObject = perObject || c.operations[i] >= leakedGoroutines && levels[i]-levels[i-1] >= 0.75*c.operations[i]
		}
		if part.By == "function" && growth(levels) >= leakedGoroutines && (perObject || c.rises(levels, 0) >= 2) {
			leaked[part] = growth(levels)
			leak.Growth += growth(levels)
		}
	}
	first, last := c.ends(leak.Metric)
	leak.Cause = newCause(leaked, 1, pprofCommand(leak.Metric, side.profile(first), side.profile(last)))
	return leak
}

// heapLeak cannot ask for the idle level back, since caches and buffers warm up once. It looks for a heap that draws
// away from the reference's phase after phase, or else for one that rises in every phase, even as its objects go.
func (s *study) heapLeak(c course, side *side) result.Leak {
	leak := result.Leak{Metric: measure.LiveHeap}
	levels, reference := c.medians(side, leak.Metric), c.medians(s.sides[0], leak.Metric)
	if levels == nil {
		return leak
	}
	first, last := c.ends(leak.Metric)
	kept := subtract(side.parts(last), side.parts(first))
	least, noise := leakedHeap*levels[0], heapNoise*levels[0]

	if side.comparison != nil && reference != nil {
		lead := make([]float64, len(levels))
		for i := range lead {
			lead[i] = levels[i] - reference[i]
		}
		neverFalls := lead[len(lead)-1] >= slices.Max(lead)-noise && lead[0] <= slices.Min(lead)+noise
		if growth(lead) >= least && c.rises(lead, noise) >= 2 && neverFalls &&
			stats.P(keptHeap(c, s.sides[0]), keptHeap(c, side)) <= stats.Alpha {
			leak.Growth = growth(lead)
			kept = subtract(kept, subtract(s.sides[0].parts(last), s.sides[0].parts(first)))
		}
	}
	busy := len(slices.DeleteFunc(slices.Clone(c.operations), func(n float64) bool { return n == 0 }))
	if leak.Growth == 0 && busy >= 2 && c.rises(levels, noise) == busy && growth(levels[1:]) >= least {
		leak.Growth = growth(levels)
	}
	leak.Cause = newCause(kept, 1, pprofCommand(leak.Metric, side.profile(first), side.profile(last)))
	return leak
}

// keptHeap is how much more each trial held at the end than at the start.
func keptHeap(c course, side *side) []float64 {
	first, last := c.ends(measure.LiveHeap)
	var kept []float64
	for _, t := range side.trials {
		before, hasBefore := t.Value(first.Metric, first.Phase)
		if after, ok := t.Value(last.Metric, last.Phase); ok && hasBefore {
			kept = append(kept, after-before)
		}
	}
	return kept
}
