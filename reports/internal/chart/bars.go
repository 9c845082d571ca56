package chart

import (
	"cmp"
	"image/color"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
)

// Bars is panels of horizontal bars, side by side. They have the same groups, and share their labels.
type Bars []Panel

// Stack has one bar for each side, of which the groups are the parts.
type Stack Panel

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
	Label, Note string
	Values      []result.Value
}

const (
	barPitch  vg.Length = 11.5
	barHeight vg.Length = 9.5
	gutter    vg.Length = 18 // That holds a side's letter.
)

// column is a plot with a cell for each row of a grid. Its axis ends at largest, and leaves aside free to its right.
type column struct {
	title, note, axis string
	unit              result.Unit
	largest           float64
	aside             vg.Length
	cell              func(row int, x axis, area vg.Rectangle)
}

// rows sets the labels of rows that are at least pitch tall. It returns where the labels end, and the edges of the rows.
func (p page) rows(rows []Side, swatches bool, top, widest, pitch vg.Length) (right vg.Length, edges []vg.Length) {
	left, edges := margin, []vg.Length{top}
	if swatches {
		left += 13
	}
	width := min(widest, lists.Max(rows, func(r Side) vg.Length {
		return max(p.measure(labelType(), p.spellMissingGlyphs(r.Name)), p.measure(noteType(), r.Note))
	}))
	for i, r := range rows {
		name, note := p.wrap(labelType(), r.Name, width, 4), p.wrap(noteType(), r.Note, width, 2)
		text := labelType().leading()*vg.Length(len(name)) + noteType().leading()*vg.Length(len(note))
		height := max(pitch, text+5)
		y := edges[i] - (height-text)/2
		edges = append(edges, edges[i]-height)
		p.highlight(r.Verdict, rect(margin-3, edges[i+1], left+width+3, edges[i]))
		p.StrokeLine2(gridLine(), margin, edges[i], plotRight, edges[i])
		if swatches && i < len(p.sides) {
			p.swatch(i, margin, y)
		}
		p.lines(noteType(), left, p.lines(labelType(), left, y, alignLeft, name), alignLeft, note)
	}
	return left + width, edges
}

// grid draws columns of one width beside labelled rows.
func (p page) grid(rows []Side, swatches bool, top, pitch vg.Length, columns ...column) (bottom vg.Length) {
	headings := top
	if columns[0].title != "" {
		top -= 28
	}
	left, edges := p.rows(rows, swatches, top, 240-22*vg.Length(len(columns)), pitch)
	width := (plotRight - left) / vg.Length(len(columns))
	for _, c := range columns {
		from, right := left+gutter, left+width
		y := p.wrapped(headingType(), from, headings, alignLeft, right-from, 2, c.title)
		if y-noteType().leading() > top {
			p.wrapped(noteType(), from, y, alignLeft, right-from, 1, c.note)
		}
		x := newAxis(c.largest, c.unit, max(4, int(width/60)), from, right-c.aside)
		x.max = cmp.Or(c.largest, x.max) // A column is too narrow to round its axis up.
		x.ticks = slices.DeleteFunc(x.ticks, func(t plot.Tick) bool { return t.Value > x.max })
		for i := range rows {
			c.cell(i, x, rect(from-gutter/3, edges[i+1], right+gutter/3, edges[i]))
		}
		bottom, left = p.xAxis(x, right+gutter/3, edges[len(rows)], x.title(c.axis)), right
	}
	return bottom
}

func (b Bars) draw(p page, top vg.Length) vg.Length {
	rows := lists.Map(b[0].Groups, func(g Group) Side { return Side{Name: g.Label, Note: g.Note} })
	return p.grid(rows, false, top, barPitch*vg.Length(len(p.sides))+9, lists.Map(b, func(panel Panel) column {
		largest := lists.Max(panel.Groups, func(g Group) float64 { return lists.Max(g.Values, barEnd) })
		return column{title: panel.Title, axis: panel.Axis, unit: panel.Unit, largest: largest, aside: 70, cell: func(row int, x axis, area vg.Rectangle) {
			for side, v := range panel.Groups[row].Values {
				y := (area.Min.Y+area.Max.Y)/2 + barPitch*(vg.Length(len(p.sides)-1)/2-vg.Length(side))
				p.tag(side, x.from-8, y)
				drawBar(p, x, y, p.ink(side), v)
				p.text(valueType(), x.at(barEnd(v))+5, y, alignLeft, quantity.Tabular.Optional(v.Median, panel.Unit))
			}
		}}
	})...)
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

func (s Stack) data(sides []Side) table { return Bars{Panel(s)}.data(sides) }

// draw names each part inside its stretch of the bar, or else below the bar.
func (s Stack) draw(p page, top vg.Length) vg.Length {
	totals := make([]float64, len(p.sides))
	for side := range totals {
		totals[side] = lists.Sum(s.Groups, func(g Group) float64 { return ptr.Deref(g.Values[side].Median, 0) })
	}
	return p.grid(p.sides, true, top, 52, column{axis: s.Axis, unit: s.Unit, largest: slices.Max(totals), cell: func(side int, x axis, area vg.Rectangle) {
		var narrow []string
		sum, y := 0.0, area.Max.Y-17
		for _, g := range lists.Filter(s.Groups, func(g Group) bool { return ptr.Deref(g.Values[side].Median, 0) > 0 }) {
			amount, from := quantity.Tabular.Optional(g.Values[side].Median, s.Unit), x.at(sum)
			sum += *g.Values[side].Median
			to, name := x.at(sum), p.spellMissingGlyphs(g.Label)
			p.box(p.ink(side), rect(from, y-12, to, y+12))
			p.box(tint(p.ink(side)), rect(from, y-9, max(from, to-1), y+12))
			if max(p.measure(detailType(), name), p.measure(valueType(), amount))+5 > to-from {
				narrow = append(narrow, name+" "+amount)
				continue
			}
			p.text(detailType(), from+2, y+6, alignLeft, name)
			p.text(valueType(), from+2, y-4, alignLeft, amount)
		}
		if len(narrow) > 0 {
			p.wrapped(detailType(), x.from, y-14, alignLeft, x.to-x.from, 2, "Unlabelled, from the left: "+strings.Join(narrow, ", "))
		}
	}})
}

// barEnd is how far a bar and its trials extend.
func barEnd(v result.Value) float64 {
	if v.Median == nil {
		return 0
	}
	return slices.Max(append([]float64{*v.Median, 0}, v.Samples...))
}

// drawBar draws a median, and marks each trial unless they all agree.
func drawBar(p page, x axis, y vg.Length, fill color.Color, v result.Value) {
	if v.Median == nil {
		return
	}
	p.box(fill, rect(x.from, y-barHeight/2, x.at(max(*v.Median, 0)), y+barHeight/2))
	distinct, ink := slices.Compact(slices.Sorted(slices.Values(v.Samples))), color.Gray{Y: 0x11}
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
