package chart

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
)

// Bounded says whether any change has an interval.
func (f Forest) Bounded() bool {
	return slices.ContainsFunc(f, func(m result.Metric) bool {
		return slices.ContainsFunc(m.Values, func(v result.Value) bool { return v.Change != nil && v.Change.Interval != nil })
	})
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

// changeWords writes a change as a share of the reference, or as an amount if that is zero.
func changeWords(m result.Metric, v result.Value) string {
	switch base := m.Values[0].Median; {
	case v.Change == nil:
		return quantity.NotMeasured
	case base != nil && *base > 0:
		return quantity.Tabular.Percent(v.Change.Estimate / *base)
	}
	return quantity.Tabular.Signed(v.Change.Estimate, m.Unit)
}

// drawChange draws a side's change and its interval on an axis from least to most. An arrow stands for what lies beyond.
func drawChange(p page, x func(float64) vg.Length, least, most float64, y vg.Length, side int, m result.Metric) {
	v, ink := m.Values[side], p.colors.of(side)
	low, estimate, high, ok := shares(m, v)
	if !ok {
		if v.Change != nil {
			p.text(faintType(), (x(least)+x(most))/2, y, alignCenter, "the reference is 0")
		}
		return
	}
	if low < high {
		p.StrokeLine2(draw.LineStyle{Color: ink, Width: 1.6}, x(low), y, x(high), y)
	}
	arrow := func(base, length vg.Length) {
		p.FillPolygon(ink, []vg.Point{{X: base, Y: y - 3}, {X: base, Y: y + 3}, {X: base + length, Y: y}})
	}
	if low < least {
		arrow(x(least), -6)
	}
	if high > most {
		arrow(x(most), 6)
	}
	if estimate < least || estimate > most {
		return
	}
	at := vg.Point{X: x(estimate), Y: y}
	if v.Verdict == result.Better || v.Verdict == result.Worse {
		drawPointer(p, ink, at, v.Verdict)
		return
	}
	var shape draw.GlyphDrawer = draw.CircleGlyph{}
	if v.Verdict == result.Same {
		shape = draw.BoxGlyph{}
	}
	p.DrawGlyph(draw.GlyphStyle{Color: ink, Radius: 3.6, Shape: shape}, at)
	p.DrawGlyph(draw.GlyphStyle{Color: color.White, Radius: 2.3, Shape: shape}, at)
}

// drawPointer draws a triangle that points up for worse and down for better, so that the two differ without colour.
func drawPointer(p page, ink color.NRGBA, at vg.Point, verdict result.Verdict) {
	const half = 4.4
	tip := vg.Length(4)
	if verdict == result.Better {
		tip = -tip
	}
	corners := []vg.Point{{X: at.X - half, Y: at.Y - tip}, {X: at.X + half, Y: at.Y - tip}, {X: at.X, Y: at.Y + tip}}
	p.FillPolygon(ink, corners)
	p.StrokeLines(draw.LineStyle{Color: shade(ink), Width: 0.7}, append(corners, corners[0]))
}

// phaseNote says in a few words when a metric was read.
func phaseNote(phase string) string {
	if phase == result.AllPhases {
		return "all phases"
	}
	return "at " + phase
}
