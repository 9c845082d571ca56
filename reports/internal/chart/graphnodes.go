package chart

import (
	"image/color"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

func nodeType() typeface   { return sans(8.5, xfont.WeightBold, 0x11) }
func detailType() typeface { return sans(7.5, xfont.WeightNormal, 0x55) }

func edgeType(m Mark) typeface {
	if m != "" {
		return sans(7.5, xfont.WeightBold, 0x11)
	}
	return sans(7.5, xfont.WeightNormal, 0x22)
}

func (m Mark) before(name string) string {
	if m == "" {
		return name
	}
	return string(m) + " " + name
}

const (
	nodePadding vg.Length = 3.5
	queueWidth  vg.Length = 7.5
	workerPitch vg.Length = 4
	countBar    vg.Length = 3
)

// nodeBox is a node with its text wrapped.
type nodeBox struct {
	Node
	name, details, count []string
	// indent and room place the text, and height is the least that holds it.
	indent, room, height vg.Length
}

func (p page) newBox(n Node, width vg.Length) nodeBox {
	b := nodeBox{Node: n, indent: nodePadding}
	if n.Queue {
		b.indent += queueWidth
	}
	b.room = width - b.indent - nodePadding
	b.name = p.wrap(nodeType(), n.Mark.before(n.Name), b.room, 2)
	for _, detail := range n.Details {
		b.details = append(b.details, p.wrap(detailType(), detail, b.room, 3)...)
	}
	if n.Workers > int(b.room/workerPitch)-1 {
		b.Workers = 0 // All the dots or none, since some would give the wrong number.
	}
	if last := len(b.details) - 1; b.Workers > 0 && (last < 0 || p.measure(detailType(), b.details[last])+workerPitch*vg.Length(b.Workers+1) > b.room) {
		b.details = append(b.details, "")
	}
	b.count = p.wrap(valueType(), n.Count, b.room, 1)
	b.height = 2*nodePadding + nodeType().leading()*vg.Length(len(b.name)) + detailType().leading()*vg.Length(len(b.details))
	if n.Count != "" {
		b.height += valueType().leading() + countBar
	}
	return b
}

// draw fills r, which may be taller than the box needs.
func (b nodeBox) draw(p page, side int, r vg.Rectangle) {
	border, fill := stroke(0x88, 0.6), color.Color(color.White)
	if b.Mark != "" {
		border.Color, border.Width = p.colors.of(side), 1.3
	}
	if b.Mark == Added || b.Mark == Removed {
		fill = tint(p.colors.of(side))
	}
	if b.Dashed {
		border.Dashes = []vg.Length{3, 2}
	}
	p.box(fill, r)
	p.SetLineStyle(border)
	p.Stroke(r.Path())
	if b.Queue {
		slot := stroke(0x88, 0.6)
		for i := range 3 {
			x := r.Min.X + queueWidth*vg.Length(i+1)/3
			p.StrokeLine2(slot, x, r.Min.Y, x, r.Max.Y)
		}
	}
	x, y := r.Min.X+b.indent, (r.Min.Y+r.Max.Y+b.height)/2-nodePadding
	y = p.lines(nodeType(), x, y, alignLeft, b.name)
	y = p.lines(detailType(), x, y, alignLeft, b.details)
	b.drawWorkers(p, x, y+detailType().leading()/2)
	y = p.lines(valueType(), x, y, alignLeft, b.count)
	if b.Share > 0 {
		p.box(p.colors.of(side), rect(x, y-countBar, x+b.room*vg.Length(min(b.Share, 1)), y-0.5))
	}
}

func (b nodeBox) drawWorkers(p page, x, y vg.Length) {
	if b.Workers <= 0 {
		return
	}
	if last := b.details[len(b.details)-1]; last != "" {
		x += p.measure(detailType(), last) + workerPitch/2
	}
	for i := range b.Workers {
		p.dot(color.Gray{Y: 0x33}, vg.Point{X: x + workerPitch*(vg.Length(i)+0.5), Y: y}, 1.5)
	}
}

func (p page) dot(fill color.Color, at vg.Point, radius vg.Length) {
	p.DrawGlyph(draw.GlyphStyle{Color: fill, Radius: radius, Shape: draw.CircleGlyph{}}, at)
}

// tint is a colour pale enough to set text on.
func tint(c color.NRGBA) color.NRGBA {
	pale := func(v uint8) uint8 { return 0xff - (0xff-v)/6 }
	return color.NRGBA{R: pale(c.R), G: pale(c.G), B: pale(c.B), A: 0xff}
}
