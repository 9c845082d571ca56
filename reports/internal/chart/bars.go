package chart

import (
	"cmp"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
)

// Bars is panels of horizontal bars, side by side. They have the same groups, and share their labels.
type Bars []Panel

// Panel is groups of bars on one axis.
type Panel struct {
	Title string
	// Axis names the quantity. The multiple of the unit is added to it.
	Axis   string
	Unit   result.Unit
	Groups []Group
}

// Group has a bar for each side.
type Group struct {
	Label  string
	Values []result.Value
}

const (
	barPitch   vg.Length = 11.5
	barHeight  vg.Length = 9.5
	groupGap   vg.Length = 9
	labelLines           = 2
)

func (p page) groupPitch() vg.Length {
	return barPitch*vg.Length(max(len(p.sides), labelLines)) + groupGap
}

func (b Bars) draw(p page, top vg.Length) vg.Length {
	const gutter = 20 // That holds a side's letter.
	if b[0].Title != "" {
		top -= headingType().leading()
	}
	widest := lists.Max(b[0].Groups, func(g Group) vg.Length { return p.measure(labelType(), p.spellMissingGlyphs(g.Label)) })
	labelWidth := min(240/vg.Length(len(b)), widest)
	for i, g := range b[0].Groups {
		lines, middle := p.wrap(labelType(), g.Label, labelWidth, labelLines), top-p.groupPitch()*(vg.Length(i)+0.5)
		p.lines(labelType(), margin+labelWidth, middle+labelType().leading()*vg.Length(len(lines))/2, alignRight, lines)
	}
	bottom, left := top, margin+labelWidth
	width := (pageWidth - margin - left) / vg.Length(len(b))
	for _, panel := range b {
		bottom = panel.draw(p, left+gutter, left+width, top)
		left += width
	}
	return bottom
}

// data has each median, then the single measurements behind it. A value that has none is an estimate.
func (b Bars) data(sides []Side) table {
	t := table{{"quantity", "group", "side", "statistic", "value", "unit"}}
	for _, panel := range b {
		for _, g := range panel.Groups {
			for side, v := range g.Values {
				name, statistic := cmp.Or(panel.Title, panel.Axis), "median"
				if v.Median != nil && len(v.Samples) == 0 {
					statistic = "estimate"
				}
				t.add(name, g.Label, sides[side].Name, statistic, v.Median, panel.Unit)
				for _, sample := range v.Samples {
					t.add(name, g.Label, sides[side].Name, "sample", sample, panel.Unit)
				}
			}
		}
	}
	return t
}

// barEnd is how far a bar and its trials extend.
func barEnd(v result.Value) float64 {
	if v.Median == nil {
		return 0
	}
	return slices.Max(append([]float64{*v.Median, 0}, v.Samples...))
}

func (panel Panel) draw(p page, left, right, top vg.Length) vg.Length {
	p.cell(headingType(), left, top+headingType().leading()/2, alignLeft, right-left, panel.Title)
	largest := lists.Max(panel.Groups, func(g Group) float64 { return lists.Max(g.Values, barEnd) })
	// The longest bar's number needs room to its right.
	span := right - left - max(46, p.measure(valueType(), quantity.Tabular.Format(largest, panel.Unit))+12)
	x := newAxis(largest, panel.Unit, max(2, int(span/45)), left, left+span)
	bottom := top - p.groupPitch()*vg.Length(len(panel.Groups))
	p.xGrid(x, top, bottom)
	for i, g := range panel.Groups {
		middle := top - p.groupPitch()*(vg.Length(i)+0.5)
		for side, v := range g.Values {
			drawBar(p, x, middle+barPitch*(vg.Length(len(p.sides)-1)/2-vg.Length(side)), side, v, panel.Unit)
		}
	}
	p.StrokeLine2(axisLine(), left, top, left, bottom)
	return p.xAxis(x, right, bottom, x.title(panel.Axis))
}

func drawBar(p page, x axis, y vg.Length, side int, v result.Value, unit result.Unit) {
	p.tag(side, x.from-8, y)
	if v.Median != nil {
		p.box(p.ink(side), rect(x.from, y-barHeight/2, x.at(max(*v.Median, 0)), y+barHeight/2))
		drawTrials(p, x, y, v.Samples)
	}
	// The label hides the grid behind it.
	label, start := quantity.Tabular.Optional(v.Median, unit), x.at(barEnd(v))+5
	p.box(color.White, rect(start-1, y-barHeight/2, start+p.measure(valueType(), label)+1, y+barHeight/2))
	p.text(valueType(), start, y, alignLeft, label)
}

// drawTrials marks each trial, unless they all agree.
func drawTrials(p page, x axis, y vg.Length, samples []float64) {
	distinct, ink := slices.Compact(slices.Sorted(slices.Values(samples))), color.Gray{Y: 0x11}
	if len(distinct) < 2 {
		return
	}
	p.StrokeLine2(pen(ink, 0.6), x.at(max(distinct[0], 0)), y, x.at(slices.Max(distinct)), y)
	for _, sample := range distinct {
		at := vg.Point{X: x.at(max(sample, 0)), Y: y}
		p.dot(ink, at, 2.05)
		p.dot(color.White, at, 1.55)
	}
}
