package chart

import (
	"image/color"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
)

// Topologies is a map for each side, two in a row, with marks for what differs from the side before.
type Topologies struct {
	Sides []result.Topology
	// Reconciles has each side's total, if that is known.
	Reconciles []result.Value
}

const (
	mapGap      vg.Length = 16
	nodeGap     vg.Length = 5
	nodePadding vg.Length = 3.5
	workBar     vg.Length = 3
)

// data lists every node and edge, whether or not the picture has room for it.
func (m Topologies) data([]Side) table {
	rows := table{{"side", "source", "process", "part", "name", "setting", "work", "details"}}
	for _, t := range m.Sides {
		for _, p := range newGraph(t).parts() {
			rows.add(t.Side, t.Source, p.process, p.noun, p.title, p.setting, p.work, strings.Trim(strings.Join(p.details, "; "), "; "))
		}
	}
	return rows
}

// notes gives a map's source and its totals.
func (m Topologies) notes(side int) (source, totals string) {
	t := m.Sides[side]
	var counts []string
	count := func(n int, noun string) {
		if n > 0 {
			counts = append(counts, quantity.Tabular.Count(n, noun))
		}
	}
	switch t.Source {
	case result.Registered:
		source = "From the wiring that the subject registered."
		count(lists.Sum(t.Informers, func(i result.Informer) int { return len(i.Namespaces) }), "informer")
		count(lists.Sum(t.Informers, func(i result.Informer) int { return len(i.Namespaces) * len(i.Handlers) }), "handler")
	case result.Observed:
		source = "From its metrics and the tap, which do not show what feeds what."
		count(len(t.Informers), "watched resource")
	default:
		return "Nothing is known of its structure.", ""
	}
	count(len(t.Controllers), "controller")
	// A part of the sum would pass for all of it.
	if !slices.ContainsFunc(t.Controllers, func(c result.Controller) bool { return c.Workers == nil }) {
		count(lists.Sum(t.Controllers, func(c result.Controller) int { return *c.Workers }), "worker")
	}
	if len(t.Controllers) == 0 {
		count(len(t.Queues), "queue")
	} else if side < len(m.Reconciles) && m.Reconciles[side].Median != nil {
		counts = append(counts, quantity.Tabular.Amount(*m.Reconciles[side].Median, "reconcile"))
	}
	return source, strings.Join(counts, ", ") + "."
}

func (m Topologies) draw(p page, top vg.Length) vg.Length {
	graphs := lists.Map(m.Sides, newGraph)
	mostWork := lists.Max(graphs, func(g graph) float64 { return lists.Max(g.sinks, (*part).amount) })
	if len(graphs) == 2 {
		graphs[0].mark(graphs[1], removed)
	}
	width := (pageWidth-2*margin+mapGap)/vg.Length(min(2, len(graphs))) - mapGap
	bottom := top
	for side, g := range graphs {
		source, totals := m.notes(side)
		var footnotes []string
		if side > 0 {
			g.mark(graphs[side-1], added)
			footnotes = g.differences(graphs[side-1])
		}
		if side > 0 && side%2 == 0 {
			top = bottom - 18
		}
		left := margin + vg.Length(side%2)*(width+mapGap)
		p.box(p.ink(side), rect(left, top-3, left+width, top))
		y := p.wrapped(headingType(), left, top-6, alignLeft, width, 2, p.sides[side].Name)
		y = p.wrapped(noteType(), left, y, alignLeft, width, 2, source)
		y = p.wrapped(noteType(), left, y, alignLeft, width, 2, totals)
		for _, process := range g.processes() {
			y = mapView{p, side, mostWork}.drawProcess(g, process, left, width, y-5)
		}
		for _, note := range footnotes {
			y = p.wrapped(valueType(), left, y-2, alignLeft, width, 8, note)
		}
		bottom = min(bottom, y)
	}
	return bottom
}

// mapView draws a side's graph. mostWork is the work that fills a bar.
type mapView struct {
	page
	side     int
	mostWork float64
}

// drawProcess draws the parts of one process, within a border if it has a name.
func (v mapView) drawProcess(g graph, process string, left, width, top vg.Length) vg.Length {
	g = g.only(func(p *part) bool { return p.process == process })
	shown, y := slices.Concat(busiest(g.sources), busiest(g.sinks)), top
	if process != "" {
		y = v.wrapped(headingType(), left+nodeGap, top-3, alignLeft, width-2*nodeGap, 2, "Process "+process)
	}
	y = v.draw(g.only(func(p *part) bool { return slices.Contains(shown, p) }), left+nodeGap, width-2*nodeGap, y)
	if process != "" {
		v.outline(pen(color.Gray{Y: 0x22}, 1.2), rect(left, y, left+width, top))
	}
	if n := len(g.sources) + len(g.sinks) - len(shown); n > 0 {
		y = v.wrapped(valueType(), left, y-2, alignLeft, width, 2, "Not drawn: "+quantity.Tabular.Count(n, "less busy part")+", which topology.csv lists.")
	}
	return y
}

// draw gives each edge a lane. A node extends along the first run of its edges' lanes, so that those edges are straight,
// and any others bend to meet it.
func (v mapView) draw(g graph, left, width, top vg.Length) vg.Length {
	sourceWidth, sinkWidth, sources, handlers := 0.345*width, 0.39*width, "INFORMERS", "HANDLERS"
	if len(g.edges) == 0 {
		sourceWidth, sinkWidth, handlers = 0.42*width, 0.5*width, ""
	}
	from, to := left+sourceWidth, left+width-sinkWidth
	if g.Source == result.Observed {
		sources = "WATCHED RESOURCES"
	}
	v.text(detailType(), (left+from)/2, top-5, alignCenter, sources)
	v.cell(detailType(), (from+to)/2, top-5, alignCenter, to-from, handlers)
	v.text(detailType(), to+sinkWidth/2, top-5, alignCenter, "QUEUES, CONTROLLERS")
	edges := g.orderedEdges()
	// lanes[i] is the top of the lane of edge i. The lanes of a node's run together hold the node.
	lanes := []vg.Length{top - 12}
	for i, e := range edges {
		label, note := v.edgeText(e, to-from)
		height := 2*detailType().leading()*vg.Length(max(len(label), len(note))) + 2
		for node, width := range map[*part]vg.Length{e.from: sourceWidth, e.to: sinkWidth} {
			if start, end := firstRun(edges, node); node != nil && i < end {
				height = max(height, v.height(node, width)/vg.Length(end-start))
			}
		}
		lanes = append(lanes, lanes[i]-height-nodeGap)
	}
	bottom := min(v.drawNodes(g.sources, edges, lanes, left, sourceWidth), v.drawNodes(g.sinks, edges, lanes, to, sinkWidth))
	for i, e := range edges {
		y := (lanes[i] + lanes[i+1] + nodeGap) / 2
		target := y
		if _, end := firstRun(edges, e.to); e.to != nil && i >= end {
			target = lanes[end] + 2*nodeGap
		}
		v.drawEdge(e, vg.Point{X: from, Y: y}, vg.Point{X: to, Y: target})
	}
	return bottom
}

// firstRun returns the first range of edges that all meet a node. It is empty if none does.
func firstRun(edges []*part, node *part) (start, end int) {
	meets := func(e *part) bool { return e.from == node || e.to == node }
	start = max(0, slices.IndexFunc(edges, meets))
	for end = start; end < len(edges) && meets(edges[end]); {
		end++
	}
	return start, end
}

// drawNodes draws a column. Nodes without edges stack up below the lanes, so that none seems to belong to a neighbour.
func (v mapView) drawNodes(nodes, edges []*part, lanes []vg.Length, left, width vg.Length) vg.Length {
	bottom := lanes[len(edges)]
	for _, node := range nodes {
		if start, end := firstRun(edges, node); start < end {
			v.drawNode(node, rect(left, lanes[end]+nodeGap, left+width, lanes[start]))
		} else {
			top := bottom
			bottom -= v.height(node, width) + nodeGap
			v.drawNode(node, rect(left, bottom+nodeGap, left+width, top))
		}
	}
	return bottom
}

func (v mapView) edgeText(e *part, width vg.Length) (label, note []string) {
	return v.wrap(edgeType(), e.mark+e.name, width-8, 2), v.wrap(detailType(), e.details[0], width-12, 2)
}

func (v mapView) drawEdge(e *part, from, to vg.Point) {
	const head = 4.5
	line := pen(color.Gray{Y: 0x66}, 0.7)
	if e.mark != "" {
		line = pen(v.ink(v.side), 1.4)
	}
	v.StrokeLines(line, []vg.Point{from, {X: to.X - 2*head, Y: from.Y}, {X: to.X - 2*head, Y: to.Y}, {X: to.X - head, Y: to.Y}})
	if e.to == nil {
		v.dot(line.Color, vg.Point{X: to.X - head, Y: to.Y}, 2)
	} else {
		v.arrowhead(line.Color, to.X-head, to.X, to.Y)
	}
	label, note := v.edgeText(e, to.X-from.X)
	x := (from.X+to.X)/2 - 1
	v.lines(edgeType(), x, from.Y+1+detailType().leading()*vg.Length(len(label)), alignCenter, label)
	v.lines(detailType(), x, from.Y-1, alignCenter, note)
}

// drawNode fills r, which may be taller than the node needs.
func (v mapView) drawNode(node *part, r vg.Rectangle) {
	border := pen(color.Gray{Y: 0x88}, 0.6)
	if node.mark != "" {
		border = pen(v.ink(v.side), 1.3)
	}
	if node.dashed {
		border.Dashes = []vg.Length{3, 2}
	}
	if node.mark == added || node.mark == removed {
		v.box(tint(v.ink(v.side)), r)
	}
	v.outline(border, r)
	v.fill(node, r.Min.X, (r.Min.Y+r.Max.Y+v.height(node, r.Size().X))/2, r.Size().X)
}

// fill sets a node's text and the bar of its work, and returns where they end.
func (v mapView) fill(node *part, left, top, width vg.Length) vg.Length {
	x, room := left+nodePadding, width-2*nodePadding
	y := v.wrapped(findingType(), x, top-nodePadding, alignLeft, room, 5, node.mark+node.name)
	for _, detail := range node.details {
		y = v.wrapped(detailType(), x, y, alignLeft, room, 3, detail)
	}
	y = v.wrapped(valueType(), x, y, alignLeft, room, 1, node.count)
	if node.amount() > 0 {
		v.box(v.ink(v.side), rect(x, y-workBar, x+room*vg.Length(node.amount()/v.mostWork), y-0.5))
		y -= workBar
	}
	return y - nodePadding
}

// height lays a node out unseen.
func (v mapView) height(node *part, width vg.Length) vg.Length {
	v.Canvas = draw.NewCanvas(&recorder.Canvas{}, 0, 0)
	return -v.fill(node, 0, 0, width)
}
