package chart

import (
	"image/color"
	"slices"
)

const paletteSize = 9

// Colors has each side's place in the palette. Without it, that is the side's place in the figure.
type Colors []int

// Palette gives a side one colour in the figures of several runs.
type Palette struct{ seen []string }

// Colors returns those of one figure's sides. Past nine names the colours repeat, and a figure in which two sides
// would then look alike keeps its own.
func (p *Palette) Colors(sides []string) Colors {
	var colors Colors
	for _, name := range sides {
		if !slices.Contains(p.seen, name) {
			p.seen = append(p.seen, name)
		}
		place := slices.Index(p.seen, name) % paletteSize
		if slices.Contains(colors, place) {
			return nil
		}
		colors = append(colors, place)
	}
	return colors
}

// of picks from Paul Tol's "muted" scheme, which is made for colour-blind readers, ordered so that
// neighbours differ in lightness too.
func (c Colors) of(side int) color.NRGBA {
	if side < len(c) {
		side = c[side]
	}
	rgb := [paletteSize]uint32{0x332288, 0xCC6677, 0x117733, 0xDDCC77, 0x882255, 0x88CCEE, 0xAA4499, 0x44AA99, 0x999933}[side%paletteSize]
	return color.NRGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 0xff}
}
