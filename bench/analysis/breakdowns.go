package analysis

import (
	"cmp"
	"maps"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// topParts is how many parts a breakdown lists.
const topParts = 15

func (a *analyzer) breakdowns() []result.Breakdown {
	var all []result.Breakdown
	for _, m := range a.summary.Metrics {
		if !slices.Contains([]string{"goroutines/own", measure.LiveHeap, measure.Allocated, measure.CPU}, m.Name) {
			continue
		}
		var splits []map[measure.Part]float64
		for _, side := range a.sides {
			splits = append(splits, side.parts(judge.Pair{Metric: m.Name, Phase: m.Phase}))
		}
		for _, by := range []string{"package", "function"} {
			if parts := largestParts(splits, by); len(parts) > 0 {
				all = append(all, result.Breakdown{Metric: m.Name, Phase: m.Phase, Unit: m.Unit, By: by, Parts: parts})
			}
		}
	}
	return all
}

// largestParts ranks parts by the side on which each is largest.
func largestParts(splits []map[measure.Part]float64, by string) []result.Part {
	peak := map[string]float64{}
	for _, split := range splits {
		for part, amount := range split {
			if part.By == by && amount > peak[part.Name] {
				peak[part.Name] = amount
			}
		}
	}
	names := slices.SortedFunc(maps.Keys(peak), func(a, b string) int {
		return cmp.Or(cmp.Compare(peak[b], peak[a]), cmp.Compare(a, b))
	})
	var parts []result.Part
	for _, name := range names[:min(len(names), topParts)] {
		part := result.Part{Name: name, Values: make([]*float64, len(splits))}
		for i, split := range splits {
			if split != nil {
				part.Values[i] = new(split[measure.Part{By: by, Name: name}])
			}
		}
		parts = append(parts, part)
	}
	return parts
}
