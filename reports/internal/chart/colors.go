package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/reconbench/reconbench/bench/result"
)

// ink is a side's colour. It picks from Paul Tol's "muted" scheme, which is made for colour-blind readers, ordered so that
// neighbours differ in lightness too. Further sides get strong hues, each a golden angle from the last.
func (p page) ink(side int) color.NRGBA {
	muted, place := []uint32{0x332288, 0xCC6677, 0x117733, 0xDDCC77, 0x882255, 0x88CCEE, 0xAA4499, 0x44AA99, 0x999933}, p.sides[side].Color
	if further := place - len(muted); further >= 0 {
		const orange = 0.08
		hue := math.Mod(orange+float64(further)/math.Phi, 1)
		return color.NRGBAModel.Convert(palette.HSVA{H: hue, S: 1, V: 0.95 - 0.2*float64(further/5%3), A: 1}).(color.NRGBA)
	}
	return rgb(muted[place])
}

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xff}
}

// tint is a colour pale enough to set text on.
func tint(c color.NRGBA) color.NRGBA {
	pale := func(v uint8) uint8 { return 0xff - (0xff-v)/6 }
	return color.NRGBA{R: pale(c.R), G: pale(c.G), B: pale(c.B), A: 0xff}
}

func translucent(c color.NRGBA, alpha uint8) color.NRGBA {
	c.A = alpha
	return c
}

func pen(ink color.Color, width vg.Length, dashes ...vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: ink, Width: width, Dashes: dashes}
}

func gridLine() draw.LineStyle { return pen(color.Gray{Y: 0xe2}, 0.5) }
func axisLine() draw.LineStyle { return pen(color.Gray{Y: 0x66}, 0.6) }

// sideLine is wider for the reference, so that it still shows where another side runs over it.
func (p page) sideLine(side int) draw.LineStyle {
	if side == 0 {
		return pen(p.ink(side), 2.2)
	}
	return pen(p.ink(side), 1.2)
}

// highlight shades a significant change, in a blue and an orange that colour-blind readers can tell apart. It returns
// the typeface for the change.
func (p page) highlight(verdict result.Verdict, area vg.Rectangle) typeface {
	switch verdict {
	case result.Better:
		p.box(rgb(0xE0EEFB), area)
	case result.Worse:
		p.box(rgb(0xFDE6CF), area)
	default:
		return valueType()
	}
	return findingType()
}
