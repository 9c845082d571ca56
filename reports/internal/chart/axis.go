package chart

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
)

// axis lays the values from min to max along a stretch of the page.
type axis struct {
	min, max float64
	from, to vg.Length
	ticks    []plot.Tick
	// symbol is the multiple of the unit that the ticks count in, such as MB.
	symbol string
}

// newAxis runs from zero to a round number, in about so many steps.
func newAxis(largest float64, unit result.Unit, steps int, from, to vg.Length) axis {
	if largest <= 0 {
		largest = 1
	}
	scale := quantity.ScaleOf(largest, unit)
	if scale.Symbol == "" && largest >= 1e6 { // That keeps the ticks short.
		scale = quantity.Scale{Size: 1e6, Symbol: "millions"}
	}
	step := roundStep(largest / scale.Size / float64(steps))
	if scale.Symbol == "" {
		step = max(step, 1)
	}
	a := axis{from: from, to: to, symbol: scale.Symbol}
	for i := 0.0; a.max < largest; i++ {
		a.max = i * step * scale.Size
		a.ticks = append(a.ticks, plot.Tick{Value: a.max, Label: tickLabel(i * step)})
	}
	return a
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

func (a axis) at(v float64) vg.Length {
	return a.from + (a.to-a.from)*vg.Length((v-a.min)/(a.max-a.min))
}

func (a axis) title(name string) string {
	if a.symbol == "" {
		return name
	}
	return name + " (" + a.symbol + ")"
}

// xGrid draws a line from top to bottom at each tick.
func (p page) xGrid(x axis, top, bottom vg.Length) {
	for _, tick := range x.ticks {
		p.StrokeLine2(gridLine(), x.at(tick.Value), top, x.at(tick.Value), bottom)
	}
}

// yGrid draws a line from left to right at each tick.
func (p page) yGrid(y axis, left, right vg.Length) {
	for _, tick := range y.ticks {
		p.StrokeLine2(gridLine(), left, y.at(tick.Value), right, y.at(tick.Value))
	}
}

// xAxis draws an axis at y, and returns where it ends. It leaves out a label that would pass right, or touch the one before.
func (p page) xAxis(x axis, right, y vg.Length, title string) vg.Length {
	p.StrokeLine2(axisLine(), x.from, y, x.to, y)
	var taken vg.Length
	for _, tick := range x.ticks {
		if at, half := x.at(tick.Value), p.measure(noteType(), tick.Label)/2; at-half >= taken && at+half <= right {
			p.StrokeLine2(axisLine(), at, y, at, y-3)
			p.text(noteType(), at, y-10, alignCenter, tick.Label)
			taken = at + half + 2
		}
	}
	return p.wrapped(labelType(), (x.from+x.to)/2, y-18, alignCenter, x.to-x.from, 1, title)
}

// yAxis sets a title at top, and below it the labels of an axis from zero, to the left of plotLeft.
func (p page) yAxis(title string, largest float64, unit result.Unit, top, height vg.Length) axis {
	top -= labelType().leading() + 7
	y := newAxis(largest, unit, 5, top-height, top)
	p.cell(labelType(), margin, top+13, alignLeft, pageWidth-2*margin, y.title(title))
	for _, tick := range y.ticks {
		p.text(noteType(), plotLeft-5, y.at(tick.Value), alignRight, tick.Label)
	}
	return y
}
