package chart

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports/internal/proptest"
)

func anyCurves(t *rapid.T, sides int) Body {
	c := Curves{Key: proptest.Name().Draw(t, "key"), Axis: proptest.Name().Draw(t, "axis"), Unit: unit(t), Sides: make([]result.Curve, sides)}
	xs, numeric := rapid.SliceOfNDistinct(rapid.IntRange(-10, 1000), 2, 30, rapid.ID).Draw(t, "values"), rapid.Bool().Draw(t, "numeric")
	for _, x := range slices.Sorted(slices.Values(xs)) {
		point := result.SweepPoint{Value: proptest.Name().Draw(t, "value"), Violations: make([]int, sides)}
		if numeric {
			point.X = new(float64(x))
		}
		c.Points = append(c.Points, point)
		for side := range c.Sides {
			var value result.Value
			if rapid.Bool().Draw(t, "measured") {
				v := magnitude(t, c.Unit)
				value = result.Value{Median: &v, Samples: []float64{v}}
			}
			c.Sides[side].Values = append(c.Sides[side].Values, value)
		}
	}
	return c
}
