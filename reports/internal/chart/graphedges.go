package chart

import (
	"cmp"
	"slices"

	"gonum.org/v1/plot/vg"
)

// cluster is edges that hang together, with their nodes, each in the order in which they are drawn.
type cluster struct {
	sources, sinks []int
	edges          []Edge
}

// clusters splits the graph into its connected parts, so that no edge crosses one of another part.
func (g Graph) clusters() []cluster {
	var all []cluster
	for rest := slices.Clone(g.Edges); len(rest) > 0; {
		var c cluster
		joins := func(e Edge) bool { return slices.Contains(c.sources, e.From) || slices.Contains(c.sinks, e.To) }
		for next := 0; next >= 0; next = slices.IndexFunc(rest, joins) {
			e := rest[next]
			rest, c.edges = slices.Delete(rest, next, next+1), append(c.edges, e)
			if !slices.Contains(c.sources, e.From) {
				c.sources = append(c.sources, e.From)
			}
			if e.To != NoSink && !slices.Contains(c.sinks, e.To) {
				c.sinks = append(c.sinks, e.To)
			}
		}
		// A source that feeds several sinks goes between those that feed only one of them.
		meanSink := func(source int) (mean float64) {
			var n float64
			for _, e := range c.edges {
				if e.From == source {
					mean, n = mean+float64(slices.Index(c.sinks, e.To)), n+1
				}
			}
			return mean / n
		}
		slices.SortStableFunc(c.sources, func(a, b int) int { return cmp.Compare(meanSink(a), meanSink(b)) })
		slices.SortStableFunc(c.edges, func(a, b Edge) int {
			return cmp.Or(slices.Index(c.sources, a.From)-slices.Index(c.sources, b.From), slices.Index(c.sinks, a.To)-slices.Index(c.sinks, b.To))
		})
		all = append(all, c)
	}
	return all
}

// lane is the strip of a cluster that one edge and its labels take.
type lane struct {
	Edge
	label, note []string
	top, bottom vg.Length
}

func (l lane) middle() vg.Length { return (l.top + l.bottom) / 2 }

// lanes gives each edge a strip so tall that the strips of a node's edges together hold the node.
func (v graphView) lanes(c cluster, top vg.Length, sources, sinks map[int]nodeBox) []lane {
	_, between, _ := v.widths()
	out, in := map[int]vg.Length{}, map[int]vg.Length{}
	for _, e := range c.edges {
		out[e.From]++
		in[e.To]++
	}
	var lanes []lane
	for _, e := range c.edges {
		l := lane{Edge: e, top: top, note: v.p.wrap(detailType(), e.Note, between-12, 2)}
		l.label = v.p.wrap(edgeType(e.Mark), e.Mark.before(e.Label), between-8, 2)
		text := 2*detailType().leading()*vg.Length(max(len(l.label), len(l.note))) + 2
		l.bottom = top - max(text, sources[e.From].height/out[e.From], sinks[e.To].height/in[e.To])
		lanes, top = append(lanes, l), l.bottom-nodeGap
	}
	return lanes
}

// drawCluster extends each node along the lanes of its edges, so that these run straight. A source's lanes are
// always neighbours. Where a sink's are not, the sinks are stacked, and the edges bend to meet them.
func (v graphView) drawCluster(c cluster, top vg.Length) vg.Length {
	source, between, sink := v.widths()
	sources, sinks := map[int]nodeBox{}, map[int]nodeBox{}
	for _, i := range c.sources {
		sources[i] = v.p.newBox(v.Sources[i], source)
	}
	for _, i := range c.sinks {
		sinks[i] = v.p.newBox(v.Sinks[i], sink)
	}
	lanes := v.lanes(c, top, sources, sinks)
	bottom, from, to := lanes[len(lanes)-1].bottom, v.left+source, v.left+source+between
	for _, i := range c.sources {
		first, last, _ := extent(lanes, func(l lane) bool { return l.From == i })
		sources[i].draw(v.p, v.side, rect(v.left, last.bottom, from, first.top))
	}
	places := map[int]vg.Rectangle{}
	straight := true
	for _, i := range c.sinks {
		first, last, unbroken := extent(lanes, func(l lane) bool { return l.To == i })
		places[i], straight = rect(to, last.bottom, to+sink, first.top), straight && unbroken
	}
	for _, i := range c.sinks {
		if !straight {
			places[i] = rect(to, top-sinks[i].height, to+sink, top)
			top -= sinks[i].height + nodeGap
		}
		sinks[i].draw(v.p, v.side, places[i])
		bottom = min(bottom, places[i].Min.Y)
	}
	for _, l := range lanes {
		end := l.middle()
		if !straight && l.To != NoSink {
			end = (places[l.To].Min.Y + places[l.To].Max.Y) / 2
		}
		v.drawEdge(l, from, vg.Point{X: to, Y: end})
	}
	return bottom
}

// extent returns the first and last lanes that match, and whether all between them do.
func extent(lanes []lane, match func(lane) bool) (first, last lane, unbroken bool) {
	start := slices.IndexFunc(lanes, match)
	unbroken = true
	for i := start; i < len(lanes); i++ {
		if match(lanes[i]) {
			last, unbroken = lanes[i], unbroken && (i == start || match(lanes[i-1]))
		}
	}
	return lanes[start], last, unbroken
}

func (v graphView) drawEdge(l lane, from vg.Length, end vg.Point) {
	line, y := stroke(0x66, 0.7), l.middle()
	if l.Mark != "" {
		line.Color, line.Width = v.p.colors.of(v.side), 1.4
	}
	const head = 4.5
	v.p.StrokeLines(line, []vg.Point{{X: from, Y: y}, {X: end.X - 2*head, Y: y}, {X: end.X - head, Y: end.Y}})
	if l.To == NoSink {
		v.p.dot(line.Color, vg.Point{X: end.X - head, Y: y}, 2)
	} else {
		v.p.FillPolygon(line.Color, []vg.Point{end, {X: end.X - head, Y: end.Y + 2.4}, {X: end.X - head, Y: end.Y - 2.4}})
	}
	x, t := (from+end.X)/2-1, edgeType(l.Mark)
	v.p.lines(t, x, y+1+t.leading()*vg.Length(len(l.label)), alignCenter, l.label)
	v.p.lines(detailType(), x, y-1, alignCenter, l.note)
}
