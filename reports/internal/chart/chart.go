// Package chart draws figures with gonum/plot.
//
// A [Figure] is plain data in the metrics' own units, and knows nothing of files or formats. It is laid out
// from the top down at a fixed width, and is as tall as its labels need.
package chart

import (
	"bytes"
	"fmt"
	"image/color"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/reconbench/reconbench/bench/result"
)

// Figure is one picture.
type Figure struct {
	// Name is the stem of its files' names.
	Name  string
	Title string
	// Caption says how to read it.
	Caption string
	// Source says what was measured, so that the picture can be pasted alone.
	Source string
	Sides  []Side
	Body   Body
}

// Side is an entry in the legend.
type Side struct {
	Name, Note string
	// Color is its place in the palette.
	Color int
	// Verdict shades its name, where that heads a row.
	Verdict result.Verdict
}

// Body is what a figure plots, such as [Bars] or a [Timeline].
type Body interface {
	// draw fills the page below top, and returns where it ended.
	draw(p page, top vg.Length) vg.Length
	data(sides []Side) table
}

const (
	pageWidth vg.Length = 680
	margin    vg.Length = 16
	// A plot with a vertical axis lies between these.
	plotLeft  = margin + 40
	plotRight = pageWidth - margin
	pngDPI    = 144
)

// Extensions names the files of a figure: three pictures, and its data.
func Extensions() []string { return []string{"svg", "png", "pdf", "csv"} }

// Render returns the figure's file with one of the [Extensions]. The same figure always gives the same bytes.
func (f Figure) Render(extension string) ([]byte, error) {
	viewerFonts := extension == "svg"
	height := f.height(viewerFonts)
	var canvas vg.CanvasWriterTo
	switch extension {
	case "svg":
		canvas = vgsvg.New(pageWidth, height)
	case "png":
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(pageWidth, height), vgimg.UseDPI(pngDPI))}
	case "pdf":
		canvas = newPDF(pageWidth, height)
	default:
		return f.Body.data(f.Sides).csv()
	}
	f.draw(canvas, height, viewerFonts)
	var out bytes.Buffer
	if _, err := canvas.WriteTo(&out); err != nil {
		return nil, fmt.Errorf("drawing %s: %w", f.Name, err)
	}
	if viewerFonts {
		return tidySVG(out.String()), nil
	}
	return out.Bytes(), nil
}

// tidySVG names the font once, where gonum names it on every label.
func tidySVG(svg string) []byte {
	const font = "\n\t" + `style="font-family:Liberation Sans;font-variant:normal;font-weight:`
	return []byte(strings.NewReplacer(
		// Few viewers have Liberation Sans. These fonts have its widths, so the layout holds. A browser scales
		// any other until its digits are as wide.
		`<svg `, `<svg font-family="Liberation Sans,Arial,Helvetica,sans-serif" style="font-size-adjust:ch-width 0.556" `,
		font+"normal;font-style:normal;", ` style="`,
		font+"bold;font-style:normal;", ` style="font-weight:bold;`,
	).Replace(svg))
}

// height lays the figure out once, unseen, to learn how much room it takes.
func (f Figure) height(viewerFonts bool) vg.Length {
	return vg.Length(int(-f.draw(&recorder.Canvas{}, 0, viewerFonts)) + 1)
}

func (f Figure) draw(canvas vg.Canvas, height vg.Length, viewerFonts bool) vg.Length {
	p := page{draw.NewCanvas(canvas, pageWidth, height), viewerFonts, f.Sides}
	p.box(color.White, p.Rectangle)
	y := p.paragraph(titleType(), p.Max.Y-margin, f.Title)
	y = p.paragraph(labelType(), y-3, f.Source)
	y = p.paragraph(noteType(), y-3, f.Caption)
	switch f.Body.(type) {
	case Waterfall, Stack: // Their rows name the sides.
	default:
		y = f.drawLegend(p, y-8)
	}
	return f.Body.draw(p, y-10) - margin
}

func (f Figure) drawLegend(p page, y vg.Length) vg.Length {
	const left = margin + 14
	for i, side := range f.Sides {
		label := side.Name + " (" + side.Note + ")"
		if p.tagged() {
			label = Tag(i) + ": " + label
		}
		p.swatch(i, margin, y)
		y = p.wrapped(labelType(), left, y, alignLeft, plotRight-left, 3, label) - 2
	}
	return y
}

// Tag is the letter that stands for a side where its name does not fit.
func Tag(side int) string {
	if side < 26 {
		return string(rune('A' + side))
	}
	return strconv.Itoa(side + 1)
}

// tagged says whether there are too many sides to tell apart by colour alone.
func (p page) tagged() bool { return len(p.sides) > 3 }

// tag sets a side's letter, if the sides have letters.
func (p page) tag(side int, x, y vg.Length) {
	if p.tagged() {
		p.text(noteType(), x, y, alignCenter, Tag(side))
	}
}
