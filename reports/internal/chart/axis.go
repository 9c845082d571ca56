package chart

import (
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
)

// axis runs from zero to a round number.
type axis struct {
	max   float64
	ticks []plot.Tick
	// symbol is the multiple of the unit that the ticks count in, such as MB.
	symbol string
}

func newAxis(largest float64, unit result.Unit, steps int) axis {
	if largest <= 0 {
		largest = 1
	}
	scale := quantity.ScaleOf(largest, unit)
	if scale.Symbol == "" {
		scale = countScale(largest)
	}
	step := roundStep(largest / scale.Size / float64(steps))
	if scale.Symbol == "" {
		step = max(step, 1)
	}
	a := axis{symbol: scale.Symbol}
	for i := 0.0; a.max < largest; i++ {
		a.max = i * step * scale.Size
		a.ticks = append(a.ticks, plot.Tick{Value: a.max, Label: tickLabel(i * step)})
	}
	return a
}

// countScale keeps the ticks of a large count short.
func countScale(largest float64) quantity.Scale {
	for _, s := range []quantity.Scale{{Size: 1e9, Symbol: "billions"}, {Size: 1e6, Symbol: "millions"}, {Size: 1e3, Symbol: "thousands"}} {
		if largest >= 10*s.Size {
			return s
		}
	}
	return quantity.Scale{Size: 1}
}

func (a axis) title(name string) string {
	if a.symbol == "" {
		return name
	}
	return name + " (" + a.symbol + ")"
}

// roundStep returns the first of 1, 2, 5, 10, 20... times a power of ten that is no smaller than least.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}

func tickLabel(v float64) string {
	if v >= 1000 {
		return quantity.Tabular.Format(math.Round(v), "")
	}
	return strconv.FormatFloat(v, 'g', 6, 64)
}

func stroke(grey uint8, width vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: color.Gray{Y: grey}, Width: width}
}

func gridLine() draw.LineStyle { return stroke(0xe2, 0.5) }
func axisLine() draw.LineStyle { return stroke(0x66, 0.6) }

// ticks marks a horizontal axis at y. It leaves out a label that would pass right, or touch the one before.
func (p page) ticks(ticks []plot.Tick, x func(float64) vg.Length, right, y vg.Length) {
	var taken vg.Length
	for _, tick := range ticks {
		if at, half := x(tick.Value), p.measure(noteType(), tick.Label)/2; at-half >= taken && at+half <= right {
			p.StrokeLine2(axisLine(), at, y, at, y-3)
			p.text(noteType(), at, y-10, alignCenter, tick.Label)
			taken = at + half + 2
		}
	}
}

// plot draws plotters so that the ranges from zero to xMax and yMax fill exactly area. The axes are left to
// the caller, which lines them up across panels.
func (p page) plot(area vg.Rectangle, xMax, yMax float64, plotters ...plot.Plotter) {
	frame := plot.New()
	frame.X.Min, frame.X.Max, frame.Y.Min, frame.Y.Max = 0, xMax, 0, yMax
	for _, plotter := range plotters {
		plotter.Plot(draw.Canvas{Canvas: p.Canvas.Canvas, Rectangle: area}, frame)
	}
}
