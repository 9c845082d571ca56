package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/palette"
)

// Colors has each side's place in the palette. Without it, that is the side's place in the figure.
type Colors []int

// Palette gives a side one colour in the figures of several runs.
type Palette struct{ seen []string }

// Colors returns those of one figure's sides.
func (p *Palette) Colors(sides []string) Colors {
	var colors Colors
	for _, name := range sides {
		if !slices.Contains(p.seen, name) {
			p.seen = append(p.seen, name)
		}
		colors = append(colors, slices.Index(p.seen, name))
	}
	return colors
}

// of picks from Paul Tol's "muted" scheme, which is made for colour-blind readers, ordered so that
// neighbours differ in lightness too. Further sides get strong hues, each a golden angle from the last.
func (c Colors) of(side int) color.NRGBA {
	if side < len(c) {
		side = c[side]
	}
	muted := []uint32{0x332288, 0xCC6677, 0x117733, 0xDDCC77, 0x882255, 0x88CCEE, 0xAA4499, 0x44AA99, 0x999933}
	if further := side - len(muted); further >= 0 {
		const orange = 0.08
		hue := math.Mod(orange+float64(further)/math.Phi, 1)
		return color.NRGBAModel.Convert(palette.HSVA{H: hue, S: 1, V: 0.95 - 0.2*float64(further/5%3), A: 1}).(color.NRGBA)
	}
	rgb := muted[side]
	return color.NRGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 0xff}
}
