package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
)

// Forest plots each side's change in each metric, as a share of the first side's median. It needs two sides or more.
type Forest []result.Metric

// widestChange is where the axis ends at the latest, so that one huge change does not flatten the others.
const widestChange = 2.0

// Bounded says whether any change has an interval.
func (f Forest) Bounded() bool {
	return slices.ContainsFunc(f, func(m result.Metric) bool {
		return slices.ContainsFunc(m.Values, func(v result.Value) bool { return v.Change != nil && v.Change.Interval != nil })
	})
}

func (f Forest) data(sides []Side) table {
	t := table{{"metric", "phase", "side", "reference", "median", "change", "low", "high", "unit", "relative", "confidence", "verdict"}}
	for _, m := range f {
		for i, v := range m.Values[1:] {
			var change, low, high, relative, confidence *float64
			if c := v.Change; c != nil {
				change, relative = &c.Estimate, c.Relative
				if c.Interval != nil {
					low, high, confidence = &c.Interval.Low, &c.Interval.High, &c.Interval.Confidence
				}
			}
			t.add(m.Name, m.Phase, sides[i+1].Name, m.Values[0].Median, v.Median, change, low, high, m.Unit, relative, confidence, v.Verdict)
		}
	}
	return t
}

// shares returns a change and the ends of its interval as shares of the reference. A change from zero has none.
func shares(m result.Metric, v result.Value) (low, estimate, high float64, ok bool) {
	base, c := m.Values[0].Median, v.Change
	switch {
	case c == nil || base == nil:
		return 0, 0, 0, false
	case *base == 0:
		return 0, 0, 0, c.Estimate == 0 && (c.Interval == nil || c.Interval.Low == c.Interval.High)
	case c.Interval == nil:
		return c.Estimate / *base, c.Estimate / *base, c.Estimate / *base, true
	default:
		return c.Interval.Low / *base, c.Estimate / *base, c.Interval.High / *base, true
	}
}

// axis reaches at least 5% either way, so that a forest of no change does not magnify its noise.
func (f Forest) axis(from, to vg.Length) axis {
	const steps = 8
	least, most := -0.05, 0.05
	for _, m := range f {
		for _, v := range m.Values[1:] {
			low, _, high, _ := shares(m, v)
			least, most = max(min(least, low), -1), min(max(most, high), widestChange)
		}
	}
	step := roundStep(100 * (most - least) / steps)
	var ticks []plot.Tick
	for percent := math.Floor(100*least/step) * step; percent < 100*most+step; percent += step {
		ticks = append(ticks, plot.Tick{Value: percent / 100, Label: quantity.Tabular.Signed(percent, "")})
	}
	return axis{min: ticks[0].Value, max: ticks[len(ticks)-1].Value, from: from, to: to, ticks: ticks}
}

func (f Forest) draw(p page, top vg.Length) vg.Length {
	const left, right = margin, pageWidth - margin
	const nameWidth, changeWidth, verdictWidth = 82, 54, 32
	var intervalWidth vg.Length
	if f.Bounded() {
		intervalWidth = 104
	}
	verdictX := right - verdictWidth
	changeX := verdictX - 8 - intervalWidth
	x := f.axis(left+nameWidth+18, changeX-changeWidth-6)

	p.text(noteType(), changeX, top-5, alignRight, "Change")
	p.cell(noteType(), verdictX-8, top-5, alignRight, intervalWidth, "Its interval")
	p.text(noteType(), verdictX, top-5, alignLeft, "Verdict")
	top -= 13
	span := barPitch * vg.Length(len(p.sides)-1)
	pitch := max(span, 2*barPitch) + 6
	for i, m := range f {
		middle := top - pitch/2
		line := func(side int) vg.Length { return middle + span/2 - barPitch*(vg.Length(side)-0.5) }
		if i%2 == 0 {
			p.backdrop(rect(left-3, top-pitch, right+3, top))
		}
		p.cell(labelType(), left, middle+6, alignLeft, nameWidth, m.Name)
		p.cell(noteType(), left, middle-6, alignLeft, nameWidth, phaseNote(m.Phase))
		for side := 1; side < len(p.sides); side++ {
			v, y := m.Values[side], line(side)
			face := p.highlight(v.Verdict, rect(x.from-7, y-barPitch/2, right+3, y+barPitch/2))
			p.tag(side, x.from-12, y)
			p.cell(face, changeX, y, alignRight, changeWidth, quantity.Tabular.Change(v.Change, m.Unit))
			p.cell(valueType(), verdictX-8, y, alignRight, intervalWidth-6, quantity.ChangeInterval(m, v))
			p.cell(face, verdictX, y, alignLeft, verdictWidth, string(v.Verdict))
		}
		p.xGrid(x, top, top-pitch)
		p.StrokeLine2(pen(p.ink(0), 1), x.at(0), top, x.at(0), top-pitch)
		for side := 1; side < len(p.sides); side++ {
			drawChange(p, x, line(side), side, m)
		}
		top -= pitch
	}
	return p.xAxis(x, right, top, "Change (%): lower is better")
}

// drawChange draws a side's change and its interval. An arrow stands for what lies beyond the axis.
func drawChange(p page, x axis, y vg.Length, side int, m result.Metric) {
	v, ink := m.Values[side], p.ink(side)
	low, estimate, high, ok := shares(m, v)
	if !ok {
		if v.Change != nil {
			p.text(faintType(), (x.from+x.to)/2, y, alignCenter, "the reference is 0")
		}
		return
	}
	if from, to := max(low, x.min), min(high, x.max); from < to {
		p.StrokeLine2(pen(ink, 1.6), x.at(from), y, x.at(to), y)
	}
	if low < x.min {
		p.arrowhead(ink, x.from, x.from-6, y)
	}
	if high > x.max {
		p.arrowhead(ink, x.to, x.to+6, y)
	}
	if estimate >= x.min && estimate <= x.max {
		drawVerdict(p, ink, vg.Point{X: x.at(estimate), Y: y}, v.Verdict)
	}
}

// drawVerdict gives each verdict a shape, so that they differ without colour.
func drawVerdict(p page, ink color.NRGBA, at vg.Point, verdict result.Verdict) {
	triangle := func(tip vg.Length) {
		p.polygon(ink, outline(ink), vg.Point{X: at.X - 4.4, Y: at.Y - tip}, vg.Point{X: at.X + 4.4, Y: at.Y - tip}, vg.Point{X: at.X, Y: at.Y + tip})
	}
	switch verdict {
	case result.Worse:
		triangle(4)
	case result.Better:
		triangle(-4)
	case result.Same:
		p.DrawGlyph(draw.GlyphStyle{Color: ink, Radius: 3.6, Shape: draw.BoxGlyph{}}, at)
		p.DrawGlyph(draw.GlyphStyle{Color: color.White, Radius: 2.3, Shape: draw.BoxGlyph{}}, at)
	default:
		p.dot(ink, at, 3.6)
		p.dot(color.White, at, 2.3)
	}
}

// phaseNote says in a few words when a metric was read.
func phaseNote(phase string) string {
	if phase == result.AllPhases {
		return "all phases"
	}
	return "at " + phase
}
