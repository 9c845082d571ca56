package chart

import (
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// Curves plots each side's cost against the value that a sweep varied. Values that are no numbers are spaced evenly.
type Curves struct {
	Key, Axis string
	Unit      result.Unit
	Points    []result.SweepPoint
	// Sides has a curve for each of the figure's sides.
	Sides []result.Curve
}

func (c Curves) numeric() bool { return c.Points[0].X != nil }

// place returns where a point lies on the horizontal axis.
func (c Curves) place(point int) float64 {
	if c.numeric() {
		return *c.Points[point].X
	}
	return float64(point)
}

func (c Curves) draw(p page, top vg.Length) vg.Length {
	largest := lists.Max(c.Sides, func(side result.Curve) float64 { return lists.Max(side.Values, barEnd) })
	low, high, padding := c.place(0), c.place(len(c.Points)-1), 0.5
	if c.numeric() {
		padding = (high - low) / 23
	}
	x, y := axis{min: low - padding, max: high + padding, from: plotLeft, to: plotRight}, p.yAxis(c.Axis, largest*1.05, c.Unit, top, 220)
	p.yGrid(y, x.from, x.to)
	for side := range c.Sides {
		c.drawFit(p, x, y, side)
	}
	for side := range c.Sides {
		c.drawValues(p, x, y, side)
	}
	room := max(60, (x.to-x.from)/vg.Length(len(c.Points))-6)
	for i, point := range c.Points {
		x.ticks = append(x.ticks, plot.Tick{Value: c.place(i), Label: strings.Join(p.wrap(noteType(), point.Value, room, 1), "")})
	}
	return p.xAxis(x, pageWidth, y.from, c.Key)
}

// drawFit draws a side's fitted line, or else a dotted one from median to median.
func (c Curves) drawFit(p page, x, y axis, side int) {
	var points []vg.Point
	line, style := c.Sides[side].Fit.Line, pen(p.ink(side), 1, 1.5, 2.5)
	for i, v := range c.Sides[side].Values {
		if v.Median == nil || !c.numeric() {
			continue
		}
		height := *v.Median
		if line != nil {
			height, style = line.Intercept+line.Slope*c.place(i), pen(p.ink(side), 1.4)
		}
		points = append(points, vg.Point{X: x.at(c.place(i)), Y: y.at(height)})
	}
	area := draw.Canvas{Rectangle: rect(x.from, y.from, x.to, y.to)}
	p.StrokeLines(style, area.ClipLinesY(points)...)
}

// drawValues draws a side's trials and medians. Sides stand a little apart, so that none hides another.
func (c Curves) drawValues(p page, x, y axis, side int) {
	sides := vg.Length(len(c.Sides))
	step := min(3.6, 18/sides)
	if !c.numeric() {
		step = min(15, 0.6*(x.at(1)-x.at(0))/sides)
	}
	for i, v := range c.Sides[side].Values {
		if v.Median == nil {
			continue
		}
		at := vg.Point{X: x.at(c.place(i)) + step*(vg.Length(side)-(sides-1)/2), Y: y.at(*v.Median)}
		for _, sample := range v.Samples {
			p.dot(translucent(p.ink(side), 0x80), vg.Point{X: at.X, Y: y.at(sample)}, 1.4)
		}
		if c.Points[i].Violations[side] > 0 {
			p.cross(pen(p.ink(side), 1.8), at)
		} else {
			p.dot(p.ink(side), at, 3.2)
		}
	}
}

func (c Curves) data(sides []Side) table {
	t := table{{"key", "value", "x", "state", "side", "unit", "trials", "median", "violations", "shape", "intercept", "slope", "slope low", "slope high"}}
	for side, curve := range c.Sides {
		var intercept, slope, low, high *float64
		if line := curve.Fit.Line; line != nil {
			intercept, slope = &line.Intercept, &line.Slope
			if line.Interval != nil {
				low, high = &line.Interval.Low, &line.Interval.High
			}
		}
		for i, v := range curve.Values {
			point := c.Points[i]
			t.add(c.Key, point.Value, point.X, point.State, sides[side].Name, c.Unit, len(v.Samples), v.Median,
				point.Violations[side], curve.Fit.Shape, intercept, slope, low, high)
		}
	}
	return t
}
