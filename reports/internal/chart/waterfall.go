package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
)

// Waterfall has a row for each side and a column for each metric, headed by its name. A cell shows the step from the
// row above, and the last row shows all steps together.
type Waterfall []result.Metric

// A step that is not significant is unproven if the trials do not contradict it, and otherwise noise.
const (
	unproven result.Verdict = "unproven"
	noise    result.Verdict = "noise"
)

const (
	stepPitch    vg.Length = 29
	stepHeight   vg.Length = 8
	waterfallGap vg.Length = 18
	neutralInk             = 0x333333
)

// step is a cell of a waterfall. Only one with both medians has a change and a verdict.
type step struct {
	from, to, change *float64
	verdict          result.Verdict
}

func steps(m result.Metric) []step {
	all := []step{{to: m.Values[0].Median}}
	for i, v := range m.Values[1:] {
		verdict := result.Unsure
		if v.Step != nil {
			verdict = v.Step.Verdict
		}
		all = append(all, newStep(m, m.Values[i], v, verdict))
	}
	last := m.Values[len(m.Values)-1]
	return append(all, newStep(m, m.Values[0], last, last.Verdict))
}

func newStep(m result.Metric, from, to result.Value, verdict result.Verdict) step {
	s := step{from: from.Median, to: to.Median}
	if s.from == nil || s.to == nil {
		return s
	}
	switch s.change = new(*s.to - *s.from); {
	case verdict == result.Better, verdict == result.Worse:
		s.verdict = verdict
	case verdict == result.Same, overlap(from.Samples, to.Samples), math.Abs(*s.change) < max(m.MinAmount, m.MinSize**s.from):
		s.verdict = noise
	default:
		s.verdict = unproven
	}
	return s
}

func overlap(a, b []float64) bool {
	return len(a) > 0 && len(b) > 0 && slices.Min(a) <= slices.Max(b) && slices.Min(b) <= slices.Max(a)
}

func (w Waterfall) data(sides []Side) table {
	t := table{{"quantity", "phase", "side", "against", "median", "step", "unit", "standing"}}
	for _, m := range w {
		for row, s := range steps(m) {
			side, against := sides[min(row, len(sides)-1)].Name, ""
			if row == len(sides) {
				against = sides[0].Name
			} else if row > 0 {
				against = sides[row-1].Name
			}
			t.add(m.Name, m.Phase, side, against, s.to, s.change, m.Unit, s.verdict)
		}
	}
	return t
}

// drawLegend explains the verdicts, since the rows name the sides.
func (Waterfall) drawLegend(p page, top vg.Length) vg.Length {
	x, y := margin, top-9
	entry := func(verdict result.Verdict, from, to vg.Length, words string) {
		p.highlight(verdict, rect(x, y-7, x+24, y+7))
		drawStep(p, verdict, rgb(neutralInk), x+from, x+to, y)
		p.text(noteType(), x+28, y, alignLeft, words)
		x += 28 + p.measure(noteType(), words) + 10
	}
	entry(result.Better, 19, 5, "Significantly better")
	entry(result.Worse, 5, 19, "Significantly worse")
	entry(unproven, 19, 5, "Unproven (?): these trials cannot settle it")
	entry(noise, 19, 5, "Too small to count, or the trials overlap")
	return top - 18
}

func (w Waterfall) draw(p page, top vg.Length) vg.Length {
	const indent, heading, widestName, overall = 13, 28, 112, "All steps together"
	nameWidth := p.measure(headingType(), overall) - indent
	for _, side := range p.sides {
		nameWidth = min(widestName, max(nameWidth, p.measure(labelType(), p.spellMissingGlyphs(side.Name)), p.measure(noteType(), side.Note)))
	}
	// edges[i] is the top of row i. A name that takes several lines makes its row taller.
	edges := []vg.Length{top - heading}
	for i, side := range p.sides {
		p.swatch(i, margin, edges[i]-3)
		y := p.wrapped(labelType(), margin+indent, edges[i]-3, alignLeft, nameWidth, 3, side.Name)
		y = p.wrapped(noteType(), margin+indent, y, alignLeft, nameWidth, 2, side.Note)
		edges = append(edges, min(edges[i]-stepPitch, y-2))
	}
	last := edges[len(p.sides)]
	p.text(headingType(), margin, last-stepPitch/2, alignLeft, overall)
	edges = append(edges, last-stepPitch)

	left := margin + indent + nameWidth + waterfallGap
	pitch := (pageWidth - margin + waterfallGap/2 - left) / vg.Length(len(w))
	var bottom vg.Length
	for i, m := range w {
		x, width := left+pitch*vg.Length(i), pitch-waterfallGap
		p.cell(headingType(), x, top-6, alignLeft, width, m.Name)
		p.cell(noteType(), x, top-18, alignLeft, width, phaseNote(m.Phase))
		bottom = drawSteps(p, m, x, x+width, edges)
	}
	for i, y := range edges {
		line := gridLine()
		if i == 0 || i >= len(p.sides) {
			line = axisLine()
		}
		p.StrokeLine2(line, margin, y, pageWidth-margin, y)
	}
	return bottom
}

func drawSteps(p page, m result.Metric, left, right vg.Length, edges []vg.Length) vg.Length {
	x := newAxis(Largest(m), m.Unit, 4, left, right)
	if Largest(m) > 0 { // A column is too narrow to round its axis up.
		x.max = Largest(m)
		x.ticks = slices.DeleteFunc(x.ticks, func(t plot.Tick) bool { return t.Value > x.max })
	}
	for row, s := range steps(m) {
		face := p.highlight(s.verdict, rect(left-waterfallGap/2, edges[row+1], min(right+waterfallGap/2, pageWidth-margin), edges[row]))
		s.drawNumbers(p, face, m.Unit, x, edges[row]-9, row == len(p.sides))
		s.drawBar(p, x, edges[row]-20.5, row)
	}
	bottom := edges[len(edges)-1]
	p.StrokeLine2(pen(color.Gray{Y: 0xc4}, 0.5), left-waterfallGap/2, edges[0], left-waterfallGap/2, bottom)
	unit := x.title(string(m.Unit))
	if x.symbol == "s" {
		unit = string(result.Seconds)
	} else if m.Unit == result.Bytes || m.Unit == result.Seconds {
		unit = x.symbol
	}
	return p.xAxis(x, right+waterfallGap/2, bottom, unit)
}

// drawNumbers sets the step on the left. Where there is room, the right has the median, or the percentage of all steps.
func (s step) drawNumbers(p page, face typeface, unit result.Unit, x axis, y vg.Length, overall bool) {
	aside := quantity.Tabular.Optional(s.to, unit)
	if s.change == nil {
		p.cell(valueType(), x.to, y, alignRight, x.to-x.from, aside)
		return
	}
	label := quantity.Tabular.Signed(*s.change, unit)
	switch s.verdict {
	case unproven:
		label += "?"
	case noise:
		face = faintType()
	}
	if overall && *s.from > 0 {
		aside = quantity.Tabular.Percent(*s.change / *s.from)
	}
	p.cell(face, x.from, y, alignLeft, x.to-x.from, label)
	if p.measure(face, label)+4+p.measure(faintType(), aside) <= x.to-x.from {
		p.text(faintType(), x.to, y, alignRight, aside)
	}
}

// drawBar draws the median from zero in grey, and the step over it.
func (s step) drawBar(p page, x axis, y vg.Length, row int) {
	if s.to == nil {
		return
	}
	ink := rgb(neutralInk)
	if row < len(p.sides) {
		ink = p.ink(row)
	}
	if row == 0 {
		p.box(ink, rect(x.from, y-stepHeight/2, x.at(*s.to), y+stepHeight/2))
		return
	}
	p.box(color.Gray{Y: 0xc8}, rect(x.from, y-1.5, x.at(*s.to), y+1.5))
	if s.change != nil && *s.change != 0 {
		drawStep(p, s.verdict, ink, x.at(*s.from), x.at(*s.to), y)
	}
}

// drawStep draws a bar that points the way the step goes. It fills a significant step, outlines an unproven step, and
// leaves noise as thin and grey as the median behind it.
func drawStep(p page, verdict result.Verdict, ink color.NRGBA, from, to, y vg.Length) {
	const point, half = 3.5, stepHeight / 2
	neck := to + max(-point, min(from-to, point))
	arrow := []vg.Point{{X: from, Y: y - half}, {X: neck, Y: y - half}, {X: to, Y: y}, {X: neck, Y: y + half}, {X: from, Y: y + half}}
	switch verdict {
	case noise:
		p.box(color.Gray{Y: 0x90}, rect(from, y-1.5, to, y+1.5))
	case unproven:
		p.polygon(tint(ink), outline(ink), arrow...)
	default:
		p.polygon(ink, outline(ink), arrow...)
	}
}

// Largest returns the largest median of any side.
func Largest(m result.Metric) float64 {
	return lists.Max(m.Values, func(v result.Value) float64 { return ptr.Deref(v.Median, 0) })
}
