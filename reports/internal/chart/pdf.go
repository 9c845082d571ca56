package chart

import (
	"bytes"
	"image/color"
	"io"
	"math"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/reconbench/reconbench/internal/lists"
)

// pdfCanvas stands in for gonum's vgpdf, which stamps the time, writes temporary files, embeds whole fonts
// and garbles all text outside ASCII. It draws what figures have: lines, arcs and text.
type pdfCanvas struct {
	// Canvas takes the transformations and images, which no figure uses.
	recorder.Canvas
	doc           *fpdf.Fpdf
	width, height vg.Length
	fonts         map[string]bool
}

func newPDF(width, height vg.Length) *pdfCanvas {
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: width.Points(), Ht: height.Points()}})
	// fpdf reads the clock unless it is given a date.
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.SetCatalogSort(true)
	doc.AddPage()
	c := &pdfCanvas{doc: doc, width: width, height: height, fonts: map[string]bool{}}
	vg.Initialize(c)
	return c
}

// at converts to fpdf's coordinates, which run downwards.
func (c *pdfCanvas) at(p vg.Point) (x, y float64) { return p.X.Points(), (c.height - p.Y).Points() }

func (c *pdfCanvas) Size() (width, height vg.Length) { return c.width, c.height }
func (c *pdfCanvas) SetLineWidth(width vg.Length)    { c.doc.SetLineWidth(width.Points()) }
func (c *pdfCanvas) Stroke(path vg.Path)             { c.paint(path, "D") }
func (c *pdfCanvas) Fill(path vg.Path)               { c.paint(path, "F") }

func (c *pdfCanvas) SetLineDash(dashes []vg.Length, offset vg.Length) {
	c.doc.SetDashPattern(lists.Map(dashes, vg.Length.Points), offset.Points())
}

func (c *pdfCanvas) SetColor(ink color.Color) {
	straight, _ := color.NRGBAModel.Convert(ink).(color.NRGBA)
	r, g, b := int(straight.R), int(straight.G), int(straight.B)
	c.doc.SetFillColor(r, g, b)
	c.doc.SetDrawColor(r, g, b)
	c.doc.SetTextColor(r, g, b)
	c.doc.SetAlpha(float64(straight.A)/0xff, "Normal")
}

func (c *pdfCanvas) paint(path vg.Path, style string) {
	const degrees = 180 / math.Pi
	for _, part := range path {
		switch x, y := c.at(part.Pos); part.Type {
		case vg.MoveComp:
			c.doc.MoveTo(x, y)
		case vg.LineComp:
			c.doc.LineTo(x, y)
		case vg.ArcComp:
			c.doc.ArcTo(x, y, part.Radius.Points(), part.Radius.Points(), 0, part.Start*degrees, (part.Start+part.Angle)*degrees)
		case vg.CloseComp:
			c.doc.ClosePath()
		}
	}
	c.doc.DrawPath(style)
}

func (c *pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	name := face.Name()
	if !c.fonts[name] {
		// fpdf gets a copy, since it writes to the bytes when it cuts the font down to the glyphs in use.
		var source bytes.Buffer
		_, err := face.Face.WriteSourceTo(nil, &source)
		c.doc.SetError(err)
		c.doc.AddUTF8FontFromBytes(name, "", source.Bytes())
		c.fonts[name] = true
	}
	c.doc.SetFont(name, "", face.Font.Size.Points())
	x, y := c.at(at)
	c.doc.Text(x, y, text)
}

func (c *pdfCanvas) WriteTo(w io.Writer) (int64, error) {
	var out bytes.Buffer
	if err := c.doc.Output(&out); err != nil {
		return 0, err
	}
	return out.WriteTo(w)
}
