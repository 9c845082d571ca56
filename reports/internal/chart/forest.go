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

// Forest plots each side's change in each metric, as a share of the first side's median. It needs two sides or more.
type Forest []result.Metric

const (
	// widestChange is where the axis ends at the latest, so that one huge change does not flatten the others.
	widestChange = 2.0
	// tallForest is the number of changes past which a forest continues in a second column.
	tallForest = 44
)

func (f Forest) rows() [][]string {
	rows := [][]string{{"metric", "phase", sideColumn, "reference", "median", "change", "low", "high", "unit", "relative", "confidence", "verdict"}}
	for _, m := range f {
		for i, v := range m.Values[1:] {
			var change, low, high, relative, confidence *float64
			if c := v.Change; c != nil {
				change, relative = &c.Estimate, c.Relative
				if c.Interval != nil {
					low, high, confidence = &c.Interval.Low, &c.Interval.High, &c.Interval.Confidence
				}
			}
			rows = append(rows, []string{
				m.Name, m.Phase, strconv.Itoa(i + 1), optionalCell(m.Values[0].Median), optionalCell(v.Median), optionalCell(change),
				optionalCell(low), optionalCell(high), string(m.Unit), optionalCell(relative), optionalCell(confidence), string(v.Verdict),
			})
		}
	}
	return rows
}

// ticks reach at least 5% either way, so that a forest of no change does not magnify its noise.
func (f Forest) ticks(steps int) []plot.Tick {
	least, most := -0.05, 0.05
	for _, m := range f {
		for _, v := range m.Values[1:] {
			low, _, high, _ := shares(m, v)
			least, most = max(min(least, low), -1), min(max(most, high), widestChange)
		}
	}
	step := roundStep(100 * (most - least) / float64(steps))
	var ticks []plot.Tick
	for percent := math.Floor(100*least/step) * step; percent < 100*most+step; percent += step {
		ticks = append(ticks, plot.Tick{Value: percent / 100, Label: quantity.Tabular.Signed(percent, "")})
	}
	return ticks
}

func (f Forest) draw(p page, top vg.Length) vg.Length {
	if len(f) == 1 || len(f)*(len(f[0].Values)-1) <= tallForest {
		return f.drawColumn(p, f.ticks(8), margin, pageWidth-margin, top)
	}
	half, ticks := (len(f)+1)/2, f.ticks(4)
	return min(
		f[:half].drawColumn(p, ticks, margin, (pageWidth-panelGap)/2, top),
		f[half:].drawColumn(p, ticks, (pageWidth+panelGap)/2, pageWidth-margin, top),
	)
}

func (f Forest) drawColumn(p page, ticks []plot.Tick, left, right, top vg.Length) vg.Length {
	const nameWidth, changeWidth, verdictWidth = 82, 54, 32
	sides := len(f[0].Values)
	// The interval is written out only where the forest has the whole page.
	var intervalWidth vg.Length
	if right-left > pageWidth/2 && f.Bounded() {
		intervalWidth = 104
	}
	verdictX := right - verdictWidth
	changeX := verdictX - 8 - intervalWidth
	from, to := left+nameWidth+18, changeX-changeWidth-6
	least, most := ticks[0].Value, ticks[len(ticks)-1].Value
	x := func(v float64) vg.Length {
		return from + (to-from)*vg.Length((min(max(v, least), most)-least)/(most-least))
	}

	p.text(noteType(), changeX, top-5, alignRight, "Change")
	p.text(noteType(), verdictX, top-5, alignLeft, "Verdict")
	if intervalWidth > 0 {
		p.text(noteType(), verdictX-8, top-5, alignRight, "Its interval")
	}
	top -= 13
	span := barPitch * vg.Length(sides-1)
	pitch := max(span, 2*barPitch) + 6
	bottom := top - pitch*vg.Length(len(f))
	for i := 0; i < len(f); i += 2 {
		p.box(color.Gray{Y: 0xf7}, rect(left-3, top-pitch*vg.Length(i+1), right+3, top-pitch*vg.Length(i)))
	}
	line := func(metric, side int) vg.Length {
		return top - pitch*(vg.Length(metric)+0.5) + span/2 - barPitch*(vg.Length(side)-0.5)
	}
	for i, m := range f {
		for side := 1; side < sides; side++ {
			StepVerdict(m.Values[side].Verdict).tint(p, rect(from-7, line(i, side)-barPitch/2, right+3, line(i, side)+barPitch/2))
		}
	}
	for _, tick := range ticks {
		p.StrokeLine2(gridLine(), x(tick.Value), top, x(tick.Value), bottom)
	}
	p.StrokeLine2(draw.LineStyle{Color: p.colors.of(0), Width: 1}, x(0), top, x(0), bottom)
	for i, m := range f {
		middle := top - pitch*(vg.Length(i)+0.5)
		y := p.lines(labelType(), left, middle+12, alignLeft, p.wrap(labelType(), m.Name, nameWidth, 1))
		p.lines(noteType(), left, y, alignLeft, p.wrap(noteType(), phaseNote(m.Phase), nameWidth, 1))
		for side := 1; side < sides; side++ {
			v, y := m.Values[side], line(i, side)
			if tagged(sides) {
				p.text(noteType(), from-12, y, alignCenter, Tag(side))
			}
			drawChange(p, x, least, most, y, side, m)
			face := valueType()
			if v.Verdict == result.Better || v.Verdict == result.Worse {
				face = findingType()
			}
			change, interval := changeWords(m, v), quantity.ChangeInterval(m, v)
			p.cell(face, changeX, y, alignRight, changeWidth, change)
			p.cell(face, verdictX, y, alignLeft, verdictWidth, string(v.Verdict))
			if intervalWidth > 0 {
				p.cell(valueType(), verdictX-8, y, alignRight, intervalWidth-6, interval)
			}
		}
	}
	p.StrokeLine2(axisLine(), from, bottom, to, bottom)
	p.ticks(ticks, x, right, bottom)
	return p.lines(labelType(), (from+to)/2, bottom-18, alignCenter, []string{"Change (%): lower is better"})
}
