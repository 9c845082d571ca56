package analysis

import (
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// shapesOf returns nil unless every side after the first is the first with values for the same two keys or more.
func shapesOf(sides []string) *result.Front {
	front := &result.Front{Shapes: []result.FrontShape{{Side: sides[0]}}}
	for i, side := range sides[1:] {
		settings, isShape := strings.CutPrefix(side, sides[0]+",")
		var keys, values []string
		for setting := range strings.SplitSeq(settings, ",") {
			key, value, _ := strings.Cut(setting, "=")
			keys, values = append(keys, key), append(values, value)
		}
		if !isShape || i > 0 && !slices.Equal(keys, front.Keys) {
			return nil
		}
		front.Keys, front.Shapes = keys, append(front.Shapes, result.FrontShape{Side: side, Values: values})
	}
	if len(front.Keys) < 2 || len(sides) <= 2*len(front.Keys) { // A search has two values or more of each key.
		return nil
	}
	return front
}

// frontOf returns nil for a run that is no search.
func frontOf(s *result.Summary) *result.Front {
	front, rows := shapesOf(s.Sides), s.FirstHeadlines(measure.Goroutines, measure.LiveHeap, measure.Writes, measure.P99)
	if front == nil || len(rows) == 0 {
		return nil
	}
	front.Rows = lists.Map(rows, func(m result.Metric) result.Row { return result.Row{Metric: m.Name, Phase: m.Phase} })
	var rivals []int
	for side, own := range s.Assessment.Sides {
		switch shape := &front.Shapes[side]; {
		case own.Wrong || slices.ContainsFunc(s.Violations, func(v result.Violation) bool { return v.Side == own.Side }):
			shape.Standing = result.WrongShape
		case own.Forbidden || own.Limited || own.LacksMetrics || slices.ContainsFunc(rows, func(m result.Metric) bool { return m.Values[side].Median == nil }):
			shape.Standing = result.Unjudged
		default:
			shape.Standing, rivals = result.OnFront, append(rivals, side)
		}
	}
	lower := func(side, than int) int {
		return len(lists.Filter(rows, func(m result.Metric) bool {
			return m.Apart(than, side) && *m.Values[side].Median < *m.Values[than].Median
		}))
	}
	for _, side := range rivals {
		shape := &front.Shapes[side]
		shape.BetterInAll = lower(side, 0) == len(rows)
		for _, rival := range rivals {
			if lower(rival, side) > 0 && lower(side, rival) == 0 {
				shape.Standing, shape.BeatenBy = result.Beaten, append(shape.BeatenBy, s.Sides[rival])
			}
		}
	}
	return front
}
