package chart

import (
	"image/color"
	"strings"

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
func edgeType() typeface    { return sans(7.5, xfont.WeightNormal, 0x22) }
func detailType() typeface  { return sans(7.5, xfont.WeightNormal, 0x55) }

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
	sides       []Side
}

func rect(left, bottom, right, top vg.Length) vg.Rectangle {
	return vg.Rectangle{Min: vg.Point{X: left, Y: bottom}, Max: vg.Point{X: right, Y: top}}
}

func (p page) box(fill color.Color, r vg.Rectangle) {
	p.SetColor(fill)
	p.Fill(r.Path())
}

func (p page) outline(line draw.LineStyle, r vg.Rectangle) {
	p.SetLineStyle(line)
	p.Stroke(r.Path())
}

// backdrop shades the area behind a plot.
func (p page) backdrop(r vg.Rectangle) { p.box(color.Gray{Y: 0xf7}, r) }

// swatch is a square in a side's colour, beside a label that starts at top.
func (p page) swatch(side int, left, top vg.Length) {
	p.box(p.ink(side), rect(left, top-10.5, left+9, top-1.5))
}

func (p page) dot(fill color.Color, at vg.Point, radius vg.Length) {
	p.DrawGlyph(draw.GlyphStyle{Color: fill, Radius: radius, Shape: draw.CircleGlyph{}}, at)
}

func (p page) cross(line draw.LineStyle, at vg.Point) {
	p.StrokeLine2(line, at.X-4, at.Y-4, at.X+4, at.Y+4)
	p.StrokeLine2(line, at.X-4, at.Y+4, at.X+4, at.Y-4)
}

func (p page) arrowhead(fill color.Color, base, tip, y vg.Length) {
	p.FillPolygon(fill, []vg.Point{{X: base, Y: y - 2.7}, {X: base, Y: y + 2.7}, {X: tip, Y: y}})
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
	runes, fits := []rune(strings.TrimSpace(p.spellMissingGlyphs(s))), func(line string) bool { return p.measure(t, line) <= width }
	for start, end := range plain.Wrap(runes, fits) {
		if len(lines) == limit-1 && end < len(runes) {
			return append(lines, elide(runes[start:], fits))
		}
		lines = append(lines, string(runes[start:end]))
	}
	return lines
}

// elide returns as much of the start and the end of s as fits.
func elide(s []rune, fits func(string) bool) string {
	short := ""
	for keep := 1; keep < len(s); keep++ {
		longer := string(s[:(keep+1)/2]) + "…" + string(s[len(s)-keep/2:])
		if !fits(longer) {
			break
		}
		short = longer
	}
	return short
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
	p.wrapped(t, x, y+t.leading()/2, align, width, 1, s)
}

// lines sets lines downwards from top, and returns where they end.
func (p page) lines(t typeface, x, top vg.Length, align alignment, lines []string) vg.Length {
	for _, line := range lines {
		p.text(t, x, top-t.leading()/2, align, line)
		top -= t.leading()
	}
	return top
}

// wrapped sets s downwards from top, in at most limit lines of the given width, and returns where they end.
func (p page) wrapped(t typeface, x, top vg.Length, align alignment, width vg.Length, limit int, s string) vg.Length {
	return p.lines(t, x, top, align, p.wrap(t, s, width, limit))
}

func (p page) paragraph(t typeface, top vg.Length, s string) vg.Length {
	return p.wrapped(t, margin, top, alignLeft, pageWidth-2*margin, 4, s)
}
