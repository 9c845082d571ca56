package chart

import (
	"cmp"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
)

// Bars is one or two panels of horizontal bars, side by side.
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
	panelGap   vg.Length = 14
	labelLines           = 2
	// tallPanel is the number of bars past which a lone panel continues in a second column.
	tallPanel = 44
)

func (b Bars) draw(p page, top vg.Length) vg.Length {
	columns := b.columns(p)
	room := pageWidth - 2*margin - panelGap*vg.Length(len(columns)-1)
	for _, c := range columns {
		room -= c.gutter
	}
	bottom, left := top, margin
	for _, c := range columns {
		right := left + c.gutter + room/vg.Length(len(columns))
		bottom = min(bottom, c.draw(p, left+c.gutter, right, top))
		left = right + panelGap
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

// column is a panel, or half of a tall one, ready to draw.
type column struct {
	Panel
	largest float64
	// labelWidth is 0 when the column shares the labels of the one on its left.
	labelWidth, gutter vg.Length
}

func (b Bars) columns(p page) []column {
	var columns []column
	for _, panel := range b {
		columns = append(columns, column{Panel: panel, largest: panel.largest()})
	}
	if groups := b[0].Groups; len(b) == 1 && len(groups) > 1 && len(groups)*len(p.sides) > tallPanel {
		half := (len(groups) + 1) / 2
		columns = append(columns, columns[0])
		columns[0].Groups, columns[1].Groups = groups[:half], groups[half:]
	}
	for i := range columns {
		c := &columns[i]
		if i == 0 || !slices.EqualFunc(c.Groups, columns[0].Groups, func(a, b Group) bool { return a.Label == b.Label }) {
			for _, g := range c.Groups {
				c.labelWidth = max(c.labelWidth, p.measure(labelType(), p.spellMissingGlyphs(g.Label)))
			}
			c.labelWidth = min(c.labelWidth, 240/vg.Length(len(columns)))
		}
		c.gutter = c.labelWidth + 8
		if p.tagged() {
			c.gutter += 12
		}
	}
	return columns
}

func (p Panel) largest() float64 {
	largest := 0.0
	for _, g := range p.Groups {
		for _, v := range g.Values {
			largest = max(largest, barEnd(v))
		}
	}
	return largest
}

// barEnd is how far a bar and its trials extend.
func barEnd(v result.Value) float64 {
	if v.Median == nil {
		return 0
	}
	return slices.Max(append([]float64{*v.Median, 0}, v.Samples...))
}

func (c column) draw(p page, left, right, top vg.Length) vg.Length {
	top = p.wrapped(headingType(), left, top, alignLeft, right-left, 1, c.Title)
	// The longest bar's number needs room to its right. That is alike in most charts, so halves line up.
	span := right - left - max(46, p.measure(valueType(), quantity.Tabular.Format(c.largest, c.Unit))+12)
	x := newAxis(c.largest, c.Unit, max(2, int(span/45)), left, left+span)

	bars := barPitch * vg.Length(len(p.sides))
	pitch := max(bars, barPitch*labelLines) + groupGap
	bottom := top - pitch*vg.Length(len(c.Groups))
	p.xGrid(x, top, bottom)
	for i, g := range c.Groups {
		middle := top - pitch*(vg.Length(i)+0.5)
		if c.labelWidth > 0 {
			lines := p.wrap(labelType(), g.Label, c.labelWidth, labelLines)
			p.lines(labelType(), left-c.gutter+c.labelWidth, middle+labelType().leading()*vg.Length(len(lines))/2, alignRight, lines)
		}
		for side, v := range g.Values {
			y := middle + bars/2 - barPitch*(vg.Length(side)+0.5)
			p.tag(side, left-8, y)
			c.drawBar(p, x, y, side, v)
		}
	}
	p.StrokeLine2(axisLine(), left, top, left, bottom)
	return p.xAxis(x, right, bottom, x.title(c.Axis))
}

func (c column) drawBar(p page, x axis, y vg.Length, side int, v result.Value) {
	if v.Median != nil {
		p.box(p.ink(side), rect(x.from, y-barHeight/2, x.at(max(*v.Median, 0)), y+barHeight/2))
		drawTrials(p, x, y, v.Samples)
	}
	// The label hides the grid behind it.
	label, start := quantity.Tabular.Optional(v.Median, c.Unit), x.at(barEnd(v))+5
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
