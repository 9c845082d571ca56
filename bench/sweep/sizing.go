package sweep

import (
	"cmp"
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

const millicores result.Unit = "millicores"

// need says how to read a cost from a trial: it combines a metric's values at some phases.
type need struct {
	kind    result.NeedKind
	metric  string
	phases  []string
	combine func(a, b float64) float64
	// asRate divides CPU time by the length of the one phase.
	asRate bool
}

// sizing returns nil unless the key adds objects.
func sizing(finished []point, sizeFor []int) *result.Sizing {
	p := populationOf(finished)
	if p == nil {
		return nil
	}
	s := &result.Sizing{Counted: p.names, Measured: p.counts, Targets: targets(p.counts, sizeFor)}
	add := func(a, b float64) float64 { return a + b }
	needs := []need{
		{kind: result.NeedLiveHeap, metric: measure.LiveHeap, phases: []string{cmp.Or(p.resting, p.creating[len(p.creating)-1])}, combine: add},
		// A restart begins a new peak, so the last phase's need not be the highest.
		{kind: result.NeedPeakRSS, metric: measure.PeakRSS, phases: phaseNames(finished[0].record().Phases), combine: math.Max},
		{kind: result.NeedCPUToCreate, metric: measure.CPU, phases: p.creating, combine: add},
	}
	if p.resting != "" {
		needs = append(needs, need{kind: result.NeedCPUAtRest, metric: measure.CPU, phases: []string{p.resting}, combine: add, asRate: true})
	}
	for _, n := range needs {
		sized := result.Need{Kind: n.kind, Phases: n.phases, Unit: measure.FamilyOf(n.metric).Unit}
		if n.asRate {
			sized.Unit = millicores
		}
		for side := range finished[0].trials {
			sized.Estimates = append(sized.Estimates, n.estimates(side, finished, s))
		}
		s.Needs = append(s.Needs, sized)
	}
	return s
}

// targets are the largest count that was measured, and either those asked for or the round numbers within reach.
func targets(measured, asked []int) []result.SizingTarget {
	least, most := slices.Min(measured), slices.Max(measured)
	counts := append([]int{most}, asked...)
	for power := 1; len(asked) == 0 && power <= farthest*most; power *= 10 {
		for _, n := range []int{power, 2 * power, 5 * power} {
			if n > most && n <= farthest*most {
				counts = append(counts, n)
			}
		}
	}
	slices.Sort(counts)
	return lists.Map(slices.Compact(counts), func(n int) result.SizingTarget {
		return result.SizingTarget{Objects: n, Extrapolated: n < least || n > most}
	})
}

func (n need) estimates(side int, finished []point, s *result.Sizing) []result.Estimate {
	family := measure.FamilyOf(n.metric)
	tolerance, minSize := family.Tolerance, family.MinSize
	var points []observation
	measured := map[int]result.Estimate{}
	for i, point := range finished {
		var samples []float64
		for _, t := range point.trials[side] {
			if value, scale, ok := n.read(t); ok {
				samples = append(samples, value*scale)
				tolerance.Absolute, minSize.Absolute = family.Tolerance.Absolute*scale, family.MinSize.Absolute*scale
			}
		}
		if len(samples) == 0 {
			continue
		}
		// A few medians can line up by luck, or by a clock's ticks. None is taken to be surer than half the least change that counts.
		o := observe(float64(s.Measured[i]), samples)
		o.variance = max(o.variance, math.Pow(minSize.At(o.y)/4, 2))
		points = append(points, o)
		median, interval := stats.Summarize(samples)
		measured[s.Measured[i]] = result.Estimate{Basis: result.EstimateMeasured, Value: &median, Interval: interval}
	}
	return lists.Map(s.Targets, func(target result.SizingTarget) result.Estimate {
		if e, ok := measured[target.Objects]; ok {
			return e
		}
		return estimate(points, tolerance, float64(target.Objects))
	})
}

// read returns the cost in its metric's unit, and the factor from that to the need's.
func (n need) read(t *measure.Trial) (value, scale float64, ok bool) {
	for _, phase := range n.phases {
		if v, measured := t.Value(n.metric, phase); measured {
			value, ok = n.combine(value, v), true
		}
	}
	if !n.asRate {
		return value, 1, ok
	}
	seconds, _ := t.Value(measure.Duration, n.phases[0])
	return value, 1000 / seconds, ok && seconds > 0
}
