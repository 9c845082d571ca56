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

// sizing returns nil unless the key adds objects.
func sizing(finished []point, sizeFor []int) *result.Sizing {
	p := populationOf(finished)
	if p == nil {
		return nil
	}
	s := &result.Sizing{Counted: p.names, Measured: p.counts, Targets: targets(p.counts, sizeFor)}
	add := func(kind result.NeedKind, metric string, unit result.Unit, phases ...string) {
		need := result.Need{Kind: kind, Phases: phases, Unit: unit}
		for side := range finished[0].trials {
			need.Estimates = append(need.Estimates, estimates(need, metric, side, finished, s))
		}
		s.Needs = append(s.Needs, need)
	}
	add(result.NeedLiveHeap, measure.LiveHeap, result.Bytes, cmp.Or(p.resting, p.creating[len(p.creating)-1]))
	// A restart begins a new peak, so the last phase's need not be the highest.
	add(result.NeedPeakRSS, measure.PeakMemory, result.Bytes, phaseNames(finished[0].record().Phases)...)
	add(result.NeedCPUToCreate, measure.CPU, result.Seconds, p.creating...)
	if p.resting != "" {
		add(result.NeedCPUAtRest, measure.CPU, millicores, p.resting)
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

func estimates(need result.Need, metric string, side int, finished []point, s *result.Sizing) []result.Estimate {
	family := measure.FamilyOf(metric)
	tolerance, minSize := family.Tolerance, family.MinSize
	var points []observation
	measured := map[int]result.Estimate{}
	for i, point := range finished {
		var samples []float64
		for _, t := range point.trials[side] {
			if value, scale, ok := cost(t, need, metric); ok {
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

// cost returns a need in its metric's unit, and the factor from that to the need's.
func cost(t *measure.Trial, need result.Need, metric string) (value, scale float64, ok bool) {
	for _, phase := range need.Phases {
		if v, measured := t.Value(metric, phase); measured && need.Kind == result.NeedPeakRSS {
			value, ok = max(value, v), true
		} else if measured {
			value, ok = value+v, true
		}
	}
	if need.Unit != millicores {
		return value, 1, ok
	}
	seconds, _ := t.Value(measure.Duration, need.Phases[0])
	return value, 1000 / seconds, ok && seconds > 0
}
