package wording

import (
	"slices"

	"github.com/reconbench/reconbench/bench/result"
)

// BetweenMedians returns a copy of a summary in which each change is the difference of the two medians, so that what is
// shown subtracts. The verdicts and intervals stay those of the judge, whose estimate can differ when trials are uneven.
func BetweenMedians(in *result.Summary) *result.Summary {
	s := new(*in)
	s.Metrics = slices.Clone(s.Metrics)
	for i, m := range s.Metrics {
		values := slices.Clone(m.Values)
		for side := 1; side < len(values); side++ {
			v := &values[side]
			v.Change = between(values[0].Median, v.Median, v.Change)
			if v.Step != nil {
				v.Step = new(*v.Step)
				v.Step.Change = between(values[side-1].Median, v.Median, v.Step.Change)
			}
		}
		s.Metrics[i].Values = values
	}
	return s
}

func between(before, after *float64, judged *result.Change) *result.Change {
	if judged == nil || before == nil || after == nil {
		return judged
	}
	change := *judged
	change.Estimate, change.Relative = *after-*before, nil
	if *before != 0 {
		change.Relative = new(change.Estimate / *before)
	}
	return &change
}
