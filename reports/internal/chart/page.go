package chart

import (
	"image/color"
	"strings"
	"unicode"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/reconbench/reconbench/reports/internal/plain"
)

// typeface is a font in a shade of grey.
type typeface struct {
	face font.Face
	ink  color.Gray
}

func sans(size vg.Length, weight xfont.Weight, grey uint8) typeface {
	face := font.DefaultCache.Lookup(font.Font{Typeface: "Liberation", Variant: "Sans", Weight: weight}, size)
	return typeface{face, color.Gray{Y: grey}}
}

func titleType() typeface   { return sans(14, xfont.WeightBold, 0x11) }
func headingType() typeface { return sans(10, xfont.WeightBold, 0x22) }
func labelType() typeface   { return sans(10, xfont.WeightNormal, 0x22) }
func valueType() typeface   { return sans(8.5, xfont.WeightNormal, 0x22) }
func findingType() typeface { return sans(8.5, xfont.WeightBold, 0x11) }
func faintType() typeface   { return sans(8.5, xfont.WeightNormal, 0x6e) }
func noteType() typeface    { return sans(9, xfont.WeightNormal, 0x55) }

func (t typeface) leading() vg.Length { return t.face.Font.Size * 1.25 }

// alignment is the share of a line's width that lies left of its anchor.
type alignment vg.Length

const (
	alignLeft   alignment = 0
	alignCenter alignment = 0.5
	alignRight  alignment = 1
)

// page is a canvas that measures, wraps and sets text.
type page struct {
	draw.Canvas
	// viewerFonts is set when the viewer draws the text, and so can show characters that our font lacks.
	viewerFonts bool
	colors      Colors
}

func newPage(canvas vg.Canvas, height vg.Length, viewerFonts bool) page {
	return page{Canvas: draw.NewCanvas(canvas, pageWidth, height), viewerFonts: viewerFonts}
}

func rect(left, bottom, right, top vg.Length) vg.Rectangle {
	return vg.Rectangle{Min: vg.Point{X: left, Y: bottom}, Max: vg.Point{X: right, Y: top}}
}

func (p page) box(fill color.Color, r vg.Rectangle) {
	p.SetColor(fill)
	p.Fill(r.Path())
}

func (t typeface) has(r rune) bool {
	if r < 0x7f {
		return true
	}
	index, err := t.face.Face.GlyphIndex(nil, r)
	return err == nil && index != 0
}

// spellMissingGlyphs spells out the characters that would otherwise be drawn as empty boxes, all alike.
func (p page) spellMissingGlyphs(s string) string {
	var out strings.Builder
	t := labelType()
	for _, r := range plain.Clean(s) {
		if p.viewerFonts || t.has(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(plain.Spell(r))
		}
	}
	return out.String()
}

func (p page) measure(t typeface, s string) vg.Length {
	var foreign vg.Length
	known := strings.Map(func(r rune) rune {
		if t.has(r) {
			return r
		}
		// The viewer's own glyph: an ideograph is one em wide, and an emoji a little more.
		foreign += 1.2 * t.face.Font.Size
		return -1
	}, s)
	return t.face.Width(known) + foreign
}

// wrap breaks s into at most limit lines of the given width. What is too long loses the middle, since
// names that share a long start differ at the end.
func (p page) wrap(t typeface, s string, width vg.Length, limit int) []string {
	var lines []string
	for rest := []rune(strings.TrimSpace(p.spellMissingGlyphs(s))); len(rest) > 0; {
		end := p.fitting(t, rest, width)
		if end < len(rest) && len(lines) == limit-1 {
			return append(lines, p.elide(t, rest, end, width))
		}
		end = breakAt(rest, end)
		lines = append(lines, strings.TrimSpace(string(rest[:end])))
		rest = []rune(strings.TrimSpace(string(rest[end:])))
	}
	return lines
}

// fitting returns how many characters fit in width, and at least one.
func (p page) fitting(t typeface, s []rune, width vg.Length) int {
	low, high := 1, min(len(s), int(width)+1)
	for low < high {
		if middle := (low + high + 1) / 2; p.measure(t, string(s[:middle])) <= width {
			low = middle
		} else {
			high = middle - 1
		}
	}
	return low
}

func (p page) elide(t typeface, s []rune, keep int, width vg.Length) string {
	for ; keep > 0; keep-- {
		if short := string(s[:(keep+1)/2]) + "…" + string(s[len(s)-keep/2:]); p.measure(t, short) <= width {
			return short
		}
	}
	return ""
}

func breakAt(s []rune, limit int) int {
	if limit == len(s) {
		return limit
	}
	for _, separators := range []string{" ", "/,-_."} {
		for i := limit; i > limit/4; i-- {
			if strings.ContainsRune(separators, s[i-1]) {
				return i
			}
		}
	}
	for i := limit; i > limit/3; i-- {
		if unicode.IsLower(s[i-1]) && unicode.IsUpper(s[i]) {
			return i
		}
	}
	return limit
}

// text sets one line, centred on y.
func (p page) text(t typeface, x, y vg.Length, align alignment, s string) {
	if s == "" {
		return
	}
	p.SetColor(t.ink)
	p.FillString(t.face, vg.Point{X: x - vg.Length(align)*p.measure(t, s), Y: y - 0.35*t.face.Font.Size}, s)
}

// cell sets one line, cut down to width.
func (p page) cell(t typeface, x, y vg.Length, align alignment, width vg.Length, s string) {
	p.lines(t, x, y+t.leading()/2, align, p.wrap(t, s, width, 1))
}

// lines sets lines downwards from top, and returns where they end.
func (p page) lines(t typeface, x, top vg.Length, align alignment, lines []string) vg.Length {
	for _, line := range lines {
		p.text(t, x, top-t.leading()/2, align, line)
		top -= t.leading()
	}
	return top
}

func (p page) paragraph(t typeface, top vg.Length, s string) vg.Length {
	return p.lines(t, margin, top, alignLeft, p.wrap(t, s, pageWidth-2*margin, 4))
}
