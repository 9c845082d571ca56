package chart

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
)

// Waterfall has a row for each side and a column for each quantity. A cell shows the step from the row above.
// The rows name the sides, so its figure needs no legend.
type Waterfall struct {
	Sides   []Side
	Columns []WaterfallColumn
}

// WaterfallColumn is one quantity along the sides.
type WaterfallColumn struct {
	Title, Phase string
	Unit         result.Unit
	// Levels has an entry for each side. The first has no verdict.
	Levels []Level
	// Overall is the verdict of the last side against the first.
	Overall StepVerdict
}

// Level is a side's median, nil if it was not measured, and the verdict of the step that led to it.
type Level struct {
	Median  *float64
	Verdict StepVerdict
}

const (
	stepPitch    vg.Length = 29
	stepHeight   vg.Length = 8
	waterfallGap vg.Length = 18
	overall                = "All steps together"
)

// step is a cell of a waterfall. The first row has no from, and the row below the sides has a side of -1.
type step struct {
	side     int
	from, to *float64
	verdict  StepVerdict
}

func (c WaterfallColumn) steps() []step {
	var steps []step
	var from *float64
	for side, level := range c.Levels {
		steps, from = append(steps, step{side, from, level.Median, level.Verdict}), level.Median
	}
	return append(steps, step{-1, c.Levels[0].Median, from, c.Overall})
}

func (s step) change() *float64 {
	if s.from == nil || s.to == nil {
		return nil
	}
	return new(*s.to - *s.from)
}

func (w Waterfall) rows() [][]string {
	rows := [][]string{{"quantity", "phase", "side", "against", "median", "step", "unit", "standing"}}
	for _, c := range w.Columns {
		for _, s := range c.steps() {
			side, against := w.Sides[len(w.Sides)-1].Name, ""
			if s.side >= 0 {
				side = w.Sides[s.side].Name
			}
			if s.side != 0 {
				against = w.Sides[max(s.side-1, 0)].Name
			}
			rows = append(rows, []string{c.Title, c.Phase, side, against, optionalCell(s.to), optionalCell(s.change()), string(c.Unit), string(s.verdict)})
		}
	}
	return rows
}

func (w Waterfall) draw(p page, top vg.Length) vg.Length {
	const indent, heading, widestName = 13, 28, 112
	top = drawVerdictLegend(p, top+8) - 12
	nameWidth := p.measure(headingType(), overall) - indent
	for _, side := range w.Sides {
		nameWidth = max(nameWidth, min(widestName, p.measure(labelType(), p.spellMissingGlyphs(side.Name))), min(widestName, p.measure(noteType(), side.Note)))
	}
	// edges[i] is the top of row i. A name that takes several lines makes its row taller.
	edges := []vg.Length{top - heading}
	for i, side := range w.Sides {
		y := edges[i] - 3
		p.box(p.colors.of(i), rect(margin, y-10.5, margin+9, y-1.5))
		y = p.lines(labelType(), margin+indent, y, alignLeft, p.wrap(labelType(), side.Name, nameWidth, 3))
		y = p.lines(noteType(), margin+indent, y, alignLeft, p.wrap(noteType(), side.Note, nameWidth, 2))
		edges = append(edges, min(edges[i]-stepPitch, y-2))
	}
	last := edges[len(w.Sides)]
	p.text(headingType(), margin, last-stepPitch/2, alignLeft, overall)
	edges = append(edges, last-stepPitch)

	left := margin + indent + nameWidth + waterfallGap
	pitch := (pageWidth - margin + waterfallGap/2 - left) / vg.Length(len(w.Columns))
	var bottom vg.Length
	for i, c := range w.Columns {
		x := left + pitch*vg.Length(i)
		y := p.lines(headingType(), x, top, alignLeft, p.wrap(headingType(), c.Title, pitch-waterfallGap, 1))
		p.lines(noteType(), x, y, alignLeft, p.wrap(noteType(), phaseNote(c.Phase), pitch-waterfallGap, 1))
		bottom = c.draw(p, x, x+pitch-waterfallGap, edges)
	}
	for i, y := range edges {
		line := gridLine()
		if i == 0 || i >= len(w.Sides) {
			line = axisLine()
		}
		p.StrokeLine2(line, margin, y, pageWidth-margin, y)
	}
	return bottom
}

func (c WaterfallColumn) draw(p page, left, right vg.Length, edges []vg.Length) vg.Length {
	largest := 0.0
	for _, level := range c.Levels {
		if level.Median != nil {
			largest = max(largest, *level.Median)
		}
	}
	scale := newAxis(largest, c.Unit, 4)
	if largest == 0 {
		largest = scale.max
	}
	x := func(v float64) vg.Length { return left + (right-left)*vg.Length(v/largest) }
	for i, s := range c.steps() {
		s.verdict.tint(p, rect(left-waterfallGap/2, edges[i+1], min(right+waterfallGap/2, pageWidth-margin), edges[i]))
		s.drawNumbers(p, c.Unit, left, right, edges[i]-9)
		s.drawBar(p, x, edges[i]-20.5)
	}
	bottom := edges[len(edges)-1]
	p.StrokeLine2(stroke(0xc4, 0.5), left-waterfallGap/2, edges[0], left-waterfallGap/2, bottom)
	p.ticks(slices.DeleteFunc(scale.ticks, func(t plot.Tick) bool { return t.Value > largest }), x, right+waterfallGap/2, bottom)
	unit := scale.title(string(c.Unit))
	if scale.symbol == "s" {
		unit = string(result.Seconds)
	} else if c.Unit == result.Bytes || c.Unit == result.Seconds {
		unit = scale.symbol
	}
	return p.lines(noteType(), (left+right)/2, bottom-16, alignCenter, p.wrap(noteType(), unit, right-left, 1))
}

// drawNumbers sets the step on the left and, where there is room, the level that it reaches on the right.
func (s step) drawNumbers(p page, unit result.Unit, left, right, y vg.Length) {
	change, aside := s.change(), quantity.Tabular.Optional(s.to, unit)
	if change == nil {
		p.cell(valueType(), right, y, alignRight, right-left, aside)
		return
	}
	face, label := s.verdict.typeface(), quantity.Tabular.Signed(*change, unit)
	if s.verdict == Unproven {
		label += "?"
	}
	if s.side < 0 && *s.from > 0 {
		aside = quantity.Tabular.Percent(*change / *s.from)
	}
	p.cell(face, left, y, alignLeft, right-left, label)
	if p.measure(face, label)+4+p.measure(faintType(), aside) <= right-left {
		p.text(faintType(), right, y, alignRight, aside)
	}
}

// drawBar draws the level from zero in grey, and the step over it.
func (s step) drawBar(p page, x func(float64) vg.Length, y vg.Length) {
	if s.to == nil {
		return
	}
	ink := stepInk()
	if s.side >= 0 {
		ink = p.colors.of(s.side)
	}
	if s.side == 0 {
		p.box(ink, rect(x(0), y-stepHeight/2, x(*s.to), y+stepHeight/2))
		return
	}
	p.box(color.Gray{Y: 0xc8}, rect(x(0), y-1.5, x(*s.to), y+1.5))
	if s.from != nil && *s.from != *s.to {
		s.verdict.drawStep(p, ink, x(*s.from), x(*s.to), y)
	}
}
