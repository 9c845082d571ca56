package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/reconbench/reconbench/bench/result"
)

// Curves plots each side's cost against the value that a sweep varied. Values that are no numbers are spaced evenly.
type Curves struct {
	Key, Axis string
	Unit      result.Unit
	Points    []result.SweepPoint
	// Sides has a curve for each of the figure's sides.
	Sides []result.Curve
	// Bound, if above zero, is drawn as a dashed line.
	Bound float64
}

const (
	curvesLeft   = margin + 40
	curvesRight  = pageWidth - margin
	curvesHeight = 220
)

// places returns where each point lies on an axis from 0 to 1. For numbers, at also places any other value.
func (c Curves) places() (places []float64, at func(float64) float64) {
	if c.Points[0].X == nil {
		for i := range c.Points {
			places = append(places, (float64(i)+0.5)/float64(len(c.Points)))
		}
		return places, nil
	}
	low, high := *c.Points[0].X, *c.Points[len(c.Points)-1].X
	at = func(x float64) float64 { return 0.04 + 0.92*(x-low)/(high-low) }
	for _, point := range c.Points {
		places = append(places, at(*point.X))
	}
	return places, at
}

func (c Curves) draw(p page, top vg.Length) vg.Length {
	largest := c.Bound
	for _, side := range c.Sides {
		for _, v := range side.Values {
			largest = slices.Max(append([]float64{largest}, v.Samples...))
		}
	}
	scale := newAxis(largest*1.05, c.Unit, 6)
	top = p.lines(labelType(), margin, top, alignLeft, p.wrap(labelType(), scale.title(c.Axis), pageWidth-2*margin, 1)) - 8
	area := rect(curvesLeft, top-curvesHeight, curvesRight, top)
	y := func(v float64) vg.Length { return area.Min.Y + curvesHeight*vg.Length(v/scale.max) }
	for _, tick := range scale.ticks {
		p.text(noteType(), curvesLeft-5, y(tick.Value), alignRight, tick.Label)
		p.StrokeLine2(gridLine(), curvesLeft, y(tick.Value), curvesRight, y(tick.Value))
	}
	p.StrokeLine2(axisLine(), curvesLeft, area.Min.Y, curvesRight, area.Min.Y)
	if c.Bound > 0 {
		p.StrokeLine2(draw.LineStyle{Color: color.Gray{Y: 0x22}, Width: 1, Dashes: []vg.Length{6, 3}}, curvesLeft, y(c.Bound), curvesRight, y(c.Bound))
	}
	for _, layer := range []func(int, color.NRGBA) []plot.Plotter{c.lines, c.marks} {
		for side := range c.Sides {
			p.plot(area, 1, scale.max, layer(side, p.colors.of(side))...)
		}
	}
	return c.drawValues(p, area.Min.Y)
}

// lines returns a side's fitted line, within the wedge of the slopes that its interval allows, or else a dotted
// line from median to median.
func (c Curves) lines(side int, ink color.NRGBA) []plot.Plotter {
	_, at := c.places()
	if at == nil {
		return nil
	}
	var xs []float64
	var medians plotter.XYs
	var middle float64
	for i, v := range c.Sides[side].Values {
		if x := *c.Points[i].X; v.Median != nil {
			xs, medians, middle = append(xs, x), append(medians, plotter.XY{X: at(x), Y: *v.Median}), middle+x
		}
	}
	line := c.Sides[side].Fit.Line
	switch {
	case len(xs) < 2:
		return nil
	case line == nil:
		return []plot.Plotter{&plotter.Line{XYs: medians, LineStyle: draw.LineStyle{Color: ink, Width: 1, Dashes: []vg.Length{1.5, 2.5}}}}
	}
	middle /= float64(len(xs))
	ends := func(slope float64) (points plotter.XYs) {
		for _, x := range []float64{xs[0], xs[len(xs)-1]} {
			points = append(points, plotter.XY{X: at(x), Y: line.Intercept + line.Slope*middle + slope*(x-middle)})
		}
		return points
	}
	plotters := []plot.Plotter{&plotter.Line{XYs: ends(line.Slope), LineStyle: draw.LineStyle{Color: ink, Width: 1.4}}}
	if line.Interval != nil {
		low, high := ends(line.Interval.Low), ends(line.Interval.High)
		ink.A = 0x30
		plotters = append(plotters, &plotter.Polygon{XYs: []plotter.XYs{{low[0], low[1], high[1], high[0]}}, Color: ink, LineStyle: draw.LineStyle{Color: color.Transparent}})
	}
	return plotters
}

// marks returns a side's trials and medians. Sides stand a little apart, so that none hides another.
func (c Curves) marks(side int, ink color.NRGBA) []plot.Plotter {
	places, at := c.places()
	step := min(0.006, 0.03/float64(len(c.Sides)))
	if at == nil {
		step = min(0.025, 0.6/float64(len(c.Points)*len(c.Sides)))
	}
	var plotters []plot.Plotter
	for i, v := range c.Sides[side].Values {
		if v.Median == nil {
			continue
		}
		x, faint := places[i]+step*(float64(side)-float64(len(c.Sides)-1)/2), ink
		faint.A = 0x80
		trials := &plotter.Scatter{GlyphStyle: draw.GlyphStyle{Color: faint, Radius: 1.4, Shape: draw.CircleGlyph{}}}
		for _, sample := range v.Samples {
			trials.XYs = append(trials.XYs, plotter.XY{X: x, Y: sample})
		}
		style := draw.GlyphStyle{Color: ink, Radius: 3.2, Shape: draw.CircleGlyph{}}
		if c.Points[i].Violations[side] > 0 {
			style.Shape, style.Radius = boldCross{}, 4
		}
		plotters = append(plotters, trials, &plotter.Scatter{XYs: plotter.XYs{{X: x, Y: *v.Median}}, GlyphStyle: style})
	}
	return plotters
}

type boldCross struct{}

func (boldCross) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	for _, r := range []vg.Length{style.Radius, -style.Radius} {
		c.StrokeLine2(draw.LineStyle{Color: style.Color, Width: 1.8}, at.X-style.Radius, at.Y-r, at.X+style.Radius, at.Y+r)
	}
}

// drawValues ticks every point, and names those that there is room for.
func (c Curves) drawValues(p page, top vg.Length) vg.Length {
	places, at := c.places()
	room, lines := vg.Length(60), 1
	if at == nil {
		room, lines = max(30, (curvesRight-curvesLeft)/vg.Length(len(places))-6), 3
	}
	bottom, taken := top, vg.Length(math.Inf(-1))
	for i, place := range places {
		x := curvesLeft + (curvesRight-curvesLeft)*vg.Length(place)
		p.StrokeLine2(axisLine(), x, top, x, top-3)
		label, half := p.wrap(noteType(), c.Points[i].Value, room, lines), vg.Length(0)
		for _, line := range label {
			half = max(half, p.measure(noteType(), line)/2)
		}
		if x-half >= taken {
			bottom, taken = min(bottom, p.lines(noteType(), x, top-5, alignCenter, label)), x+half+3
		}
	}
	return p.lines(labelType(), (curvesLeft+curvesRight)/2, bottom-4, alignCenter, p.wrap(labelType(), c.Key, curvesRight-curvesLeft, 1))
}

func (c Curves) rows() [][]string {
	rows := [][]string{{"key", "value", "x", "state", sideColumn, "unit", "trials", "median", "min", "max", "violations", "shape", "intercept", "slope", "slope low", "slope high", "bound"}}
	for side, curve := range c.Sides {
		fit := []string{string(curve.Fit.Shape), "", "", "", "", ""}
		if line := curve.Fit.Line; line != nil {
			fit[1], fit[2] = numberCell(line.Intercept), numberCell(line.Slope)
			if line.Interval != nil {
				fit[3], fit[4] = numberCell(line.Interval.Low), numberCell(line.Interval.High)
			}
		}
		if c.Bound > 0 {
			fit[5] = numberCell(c.Bound)
		}
		for i, v := range curve.Values {
			point, least, most := c.Points[i], "", ""
			if len(v.Samples) > 0 {
				least, most = numberCell(slices.Min(v.Samples)), numberCell(slices.Max(v.Samples))
			}
			rows = append(rows, append([]string{
				c.Key, point.Value, optionalCell(point.X), string(point.State), numberCell(float64(side)), string(c.Unit),
				numberCell(float64(len(v.Samples))), optionalCell(v.Median), least, most, numberCell(float64(point.Violations[side])),
			}, fit...))
		}
	}
	return rows
}
