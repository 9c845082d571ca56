package chart

import (
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// StepVerdict says whether a step is better, worse, unproven or noise.
type StepVerdict string

// The verdicts on a step. Only the first two are significant.
const (
	Better   StepVerdict = "better"
	Worse    StepVerdict = "worse"
	Unproven StepVerdict = "unproven"
	Noise    StepVerdict = "noise"
)

// tint shades a significant step, in a blue and an orange that colour-blind readers can tell apart.
func (s StepVerdict) tint(p page, cell vg.Rectangle) {
	switch s {
	case Better:
		p.box(color.NRGBA{R: 0xe0, G: 0xee, B: 0xfb, A: 0xff}, cell)
	case Worse:
		p.box(color.NRGBA{R: 0xfd, G: 0xe6, B: 0xcf, A: 0xff}, cell)
	}
}

func (s StepVerdict) typeface() typeface {
	switch s {
	case Better, Worse:
		return findingType()
	case Unproven:
		return valueType()
	default:
		return faintType()
	}
}

// drawStep draws a bar that points the way the step goes. It fills a significant step, outlines an unproven step, and
// leaves noise as thin and grey as the level behind it.
func (s StepVerdict) drawStep(p page, ink color.NRGBA, from, to, y vg.Length) {
	const point, half = 3.5, stepHeight / 2
	neck := to + max(-point, min(from-to, point))
	arrow := []vg.Point{{X: from, Y: y - half}, {X: neck, Y: y - half}, {X: to, Y: y}, {X: neck, Y: y + half}, {X: from, Y: y + half}, {X: from, Y: y - half}}
	switch s {
	case Better, Worse:
		p.FillPolygon(ink, arrow)
	case Unproven:
		p.FillPolygon(tint(ink), arrow)
	default:
		p.box(color.Gray{Y: 0x90}, rect(from, y-1.5, to, y+1.5))
		return
	}
	p.StrokeLines(draw.LineStyle{Color: shade(ink), Width: 0.7}, arrow)
}

// shade is a colour dark enough for a thin line, which the paler sides' own are not.
func shade(c color.NRGBA) color.NRGBA {
	return color.NRGBA{R: c.R / 4 * 3, G: c.G / 4 * 3, B: c.B / 4 * 3, A: 0xff}
}

// stepInk is the colour of a step that belongs to no one side.
func stepInk() color.NRGBA { return color.NRGBA{R: 0x33, G: 0x33, B: 0x33, A: 0xff} }

// drawVerdictLegend is the legend of the verdicts.
func drawVerdictLegend(p page, top vg.Length) vg.Length {
	x, y := margin, top-7
	for _, entry := range []struct {
		StepVerdict
		words string
	}{
		{Better, "Significantly better"},
		{Worse, "Significantly worse"},
		{Unproven, "Unproven (?): these trials cannot settle it"},
		{Noise, "Too small to count, or the trials overlap"},
	} {
		entry.tint(p, rect(x, y-7, x+24, y+7))
		from, to := x+19, x+5
		if entry.StepVerdict == Worse {
			from, to = to, from
		}
		entry.drawStep(p, stepInk(), from, to, y)
		p.text(noteType(), x+28, y, alignLeft, entry.words)
		x += 28 + p.measure(noteType(), entry.words) + 10
	}
	return top - 14
}
