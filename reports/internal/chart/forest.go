package chart

import (
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
)

// Forest plots each side's change in each metric, as a share of the first side's median. It needs two sides or more.
type Forest []result.Metric

// widestChange is where the axis ends at the latest, so that one huge change does not flatten the others.
const widestChange = 2.0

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
	const medianWidth, changeWidth, intervalWidth, verdictWidth = 104, 54, 104, 32
	verdictX, span := plotRight-verdictWidth, barPitch*vg.Length(len(p.sides)-1)
	changeX := verdictX - 8 - intervalWidth
	left, edges := p.rows(lists.Map(f, func(m result.Metric) Side { return Side{Name: m.Name, Note: phaseNote(m.Phase)} }), false, top-13, 90, span+6)
	x := f.axis(left+gutter, changeX-changeWidth-medianWidth-6)

	p.text(noteType(), changeX-changeWidth, top-5, alignRight, "Medians")
	p.text(noteType(), changeX, top-5, alignRight, "Change")
	p.text(noteType(), verdictX-8, top-5, alignRight, "Its interval")
	p.text(noteType(), verdictX, top-5, alignLeft, "Verdict")
	p.xGrid(x, edges[0], edges[len(f)])
	for i, m := range f {
		for side := 1; side < len(p.sides); side++ {
			v, y := m.Values[side], (edges[i]+edges[i+1]+span)/2-barPitch*(vg.Length(side)-0.5)
			face := p.highlight(v.Verdict, rect(x.from-7, y-barPitch/2, plotRight+3, y+barPitch/2))
			medians := quantity.Tabular.Optional(m.Values[0].Median, m.Unit) + " → " + quantity.Tabular.Optional(v.Median, m.Unit)
			p.tag(side, x.from-12, y)
			p.cell(valueType(), changeX-changeWidth, y, alignRight, medianWidth-2, medians)
			p.cell(face, changeX, y, alignRight, changeWidth-1, quantity.Tabular.Change(v.Change, m.Unit))
			p.cell(valueType(), verdictX-8, y, alignRight, intervalWidth-6, quantity.ChangeInterval(m, v))
			p.cell(face, verdictX, y, alignLeft, verdictWidth, string(v.Verdict))
			drawChange(p, x, y, side, m)
		}
	}
	p.StrokeLine2(pen(p.ink(0), 1), x.at(0), edges[0], x.at(0), edges[len(f)])
	return p.xAxis(x, plotRight, edges[len(f)], "Change (%): lower is better")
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
		p.dot(ink, vg.Point{X: x.at(estimate), Y: y}, 3.6)
	}
}

// phaseNote says in a few words when a metric was read.
func phaseNote(phase string) string {
	if phase == result.AllPhases {
		return "all phases"
	}
	return "at " + phase
}
