package chart

import (
	"slices"

	"gonum.org/v1/plot/vg"
)

// Graphs is a graph for each side, two in a row.
type Graphs struct {
	Sides []Graph
	// Data is every node and edge, drawn or not, under a header.
	Data [][]string
}

// Graph is a column of sources, a column of sinks, and the edges from one to the other.
type Graph struct {
	// Notes go above it, and Footnotes below.
	Notes, Footnotes []string
	// Columns heads the sources, the edges and the sinks.
	Columns        [3]string
	Sources, Sinks []Node
	Edges          []Edge
}

// Mark says how a part differs from the other side's.
type Mark string

// The marks, as they are drawn.
const (
	Added   Mark = "+"
	Removed Mark = "−"
	Changed Mark = "~"
)

// Node is a box.
type Node struct {
	Name    string
	Details []string
	Mark    Mark
	Dashed  bool
	// Queue draws a queue at its entrance, and Workers that many dots after the details.
	Queue   bool
	Workers int
	// Count is set below the details, over a bar that fills Share of the box.
	Count string
	Share float64
}

// Edge is an arrow from a source to a sink, by their indexes.
type Edge struct {
	From, To int
	// Label goes above the line, and Note below.
	Label, Note string
	Mark        Mark
}

// NoSink is the end of an edge that leads to no node.
const NoSink = -1

const (
	graphGap    vg.Length = 16
	graphWidth            = (pageWidth - 2*margin - graphGap) / 2
	sourceWidth vg.Length = 109
	sinkWidth   vg.Length = 123
	nodeGap     vg.Length = 5
)

func (g Graphs) rows() [][]string {
	rows := make([][]string, len(g.Data))
	for i, row := range g.Data {
		rows[i] = slices.Clone(row)
	}
	return rows
}

func (g Graphs) draw(p page, top vg.Length) vg.Length {
	bottom := top
	for side := 0; side < len(g.Sides); side += 2 {
		if side > 0 {
			top = bottom - 18
		}
		pair := g.Sides[side:min(side+2, len(g.Sides))]
		views := make([]graphView, len(pair))
		start := top
		for i, graph := range pair {
			views[i] = graphView{Graph: graph, p: p, side: side + i, left: margin + vg.Length(i)*(graphWidth+graphGap), width: graphWidth}
			if len(g.Sides) == 1 {
				views[i].width = pageWidth - 2*margin
			}
			start = min(start, views[i].drawHead(top))
		}
		for _, v := range views {
			bottom = min(bottom, v.drawBody(start-5))
		}
	}
	return bottom
}

// graphView is a graph at its place on a page.
type graphView struct {
	Graph
	p           page
	side        int
	left, width vg.Length
}

func (v graphView) drawHead(top vg.Length) vg.Length {
	v.p.box(v.p.colors.of(v.side), rect(v.left, top-3, v.left+v.width, top))
	top -= 6
	for i, note := range v.Notes {
		t := noteType()
		if i == 0 {
			t = headingType()
		}
		top = v.p.lines(t, v.left, top, alignLeft, v.p.wrap(t, note, v.width, 2))
	}
	return top
}

// widths shares the room out among the sources, the edges and the sinks.
func (v graphView) widths() (source, between, sink vg.Length) {
	scale := v.width / graphWidth
	source, sink = sourceWidth*scale, sinkWidth*scale
	if len(v.Edges) == 0 {
		source, sink = 0.42*v.width, 0.5*v.width
	}
	return source, v.width - source - sink, sink
}

func (v graphView) drawBody(top vg.Length) vg.Length {
	source, between, sink := v.widths()
	x, bottom := v.left, top
	for i, width := range []vg.Length{source, between, sink} {
		bottom = min(bottom, v.p.lines(detailType(), x+width/2, top, alignCenter, v.p.wrap(detailType(), v.Columns[i], width, 1)))
		x += width
	}
	top = bottom - 3
	for _, c := range v.clusters() {
		top = v.drawCluster(c, top) - nodeGap
	}
	// Nodes without edges stack up in their own columns, so that none seems to belong to its neighbour.
	bottom = top
	for column, nodes := range [][]Node{v.Sources, v.Sinks} {
		y, left, width := top, v.left, source
		if column == 1 {
			left, width = v.left+source+between, sink
		}
		for i, n := range nodes {
			if !slices.ContainsFunc(v.Edges, func(e Edge) bool { return [...]int{e.From, e.To}[column] == i }) {
				box := v.p.newBox(n, width)
				box.draw(v.p, v.side, rect(left, y-box.height, left+width, y))
				y -= box.height + nodeGap
			}
		}
		bottom = min(bottom, y)
	}
	for _, note := range v.Footnotes {
		bottom = v.p.lines(valueType(), v.left, bottom-2, alignLeft, v.p.wrap(valueType(), note, v.width, 8))
	}
	return bottom
}
