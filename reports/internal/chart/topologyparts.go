package chart

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
)

// The marks say how a part differs from another side's.
const (
	added   = "+ "
	removed = "− "
	changed = "~ "
)

// graph is a topology as the parts that are drawn and compared: edges lead from sources to sinks.
type graph struct {
	result.Topology
	sources, sinks, edges []*part
}

// part is a node or an edge.
type part struct {
	// noun and id find it on another side, where a different setting makes it changed. title names it in a sentence.
	noun, id, setting, title string
	name, mark, process      string
	details                  []string
	dashed                   bool
	// work is what a sink did, and count has that in words.
	work  *float64
	count string
	// from and to are the ends of an edge. One that feeds no controller has no to.
	from, to *part
}

func newGraph(t result.Topology) graph {
	g := graph{Topology: t}
	controllers := map[string]*part{}
	for _, c := range t.Controllers {
		controllers[c.Name] = newSink("controller", c.Name, c.Process, c.Queue, c.Workers, c.Reconciles, "reconcile")
		g.sinks = append(g.sinks, controllers[c.Name])
	}
	for _, q := range t.Queues {
		p := newSink("queue", q.Name, q.Process, "work", q.Workers, q.Handled, "handled item")
		if q.Count != nil && *q.Count > 1 {
			p.name += fmt.Sprint(" × ", *q.Count)
		}
		g.sinks = append(g.sinks, p)
	}
	for _, i := range t.Informers {
		source := newSource(i, t.Source)
		g.sources = append(g.sources, source)
		for _, h := range i.Handlers {
			target := cmp.Or(h.Controller, h.Name)
			g.edges = append(g.edges, &part{
				noun: "handler", id: source.id + "\n" + target, setting: h.Name + ", " + h.Predicate, title: i.Kind + " to " + target,
				name: h.Name, process: i.Process, details: []string{h.Predicate}, from: source, to: controllers[h.Controller],
			})
		}
	}
	return g
}

func newSource(i result.Informer, source result.TopologySource) *part {
	p := &part{noun: "resource", id: i.Kind, title: i.Kind, name: i.Kind, process: i.Process}
	if source == result.Observed {
		return p
	}
	holds, where := "whole objects", strings.Join(lists.Map(i.Namespaces, func(name string) string { return cmp.Or(name, "(all)") }), ", ")
	if n := len(i.Namespaces); n > 1 {
		p.name += fmt.Sprint(" × ", n)
	}
	if i.MetadataOnly {
		holds = "metadata only"
	}
	if i.Transform != "" {
		holds += ", transform " + i.Transform
	}
	if i.MetadataOnly || i.Transform != "" {
		p.name += " (" + holds + ")"
	}
	p.noun, p.id, p.setting = "informer", i.Kind+"\n"+i.Owner+"\n"+i.Selector, holds+", in "+where
	p.details = []string{i.Owner + ", in " + where, i.Selector}
	if i.Lazy {
		p.details = append(p.details, "starts at its first read")
	}
	if i.Owner != "manager" {
		p.dashed, p.title = true, i.Owner+" "+i.Kind
	}
	return p
}

func newSink(noun, name, process, queue string, workers *int, work *float64, unit string) *part {
	p := &part{noun: noun, id: name, setting: "workers unknown", title: name, name: name, process: process, work: work, count: quantity.NotMeasured}
	if workers != nil {
		p.setting = quantity.Tabular.Count(*workers, "worker")
	}
	if queue != "" && queue != result.UnknownQueue {
		p.setting = queue + " queue, " + p.setting
	}
	if work != nil {
		p.count = quantity.Tabular.Amount(*work, unit)
	}
	p.details = []string{p.setting}
	return p
}

func (p *part) amount() float64 { return ptr.Deref(p.work, 0) }

func (g graph) parts() []*part { return slices.Concat(g.sinks, g.sources, g.edges) }

// processes names them. An empty name stands for the parts that name none.
func (g graph) processes() (names []string) {
	for _, p := range g.parts() {
		names = lists.AppendNew(names, p.process)
	}
	return names
}

// like returns the parts of the graph that stand for a part of another.
func (g graph) like(p *part) []*part {
	return lists.Filter(g.parts(), func(own *part) bool { return own.noun == p.noun && own.id == p.id })
}

// mark marks the parts that another graph lacks, or has with other settings. Graphs from different sources show
// different things, so what one lacks means nothing.
func (g graph) mark(other graph, onlyHere string) {
	for _, p := range g.parts() {
		switch theirs := other.like(p); {
		case g.Source != other.Source:
		case len(theirs) == 0:
			p.mark = onlyHere
		case !slices.ContainsFunc(theirs, func(their *part) bool { return their.setting == p.setting }):
			p.mark = changed
		}
	}
}

// differences says what the marks against an earlier side's graph cannot.
func (g graph) differences(before graph) (notes []string) {
	switch {
	case g.Source == "":
		return nil
	case g.Source != before.Source:
		return []string{"Not compared with " + before.Side + ", whose map does not have the same source."}
	}
	count := func(g graph) int { return max(1, len(lists.Without(g.processes(), []string{""}))) }
	if now, then := count(g), count(before); now != then {
		notes = append(notes, fmt.Sprintf("%sProcesses: %d, before: %d.", changed, now, then))
	}
	// A handler is not listed when one of its ends is gone too.
	stays := func(p *part) bool { return p == nil || len(g.like(p)) > 0 }
	gone := lists.Filter(before.parts(), func(p *part) bool { return !stays(p) && stays(p.from) && stays(p.to) })
	for _, parts := range lists.GroupBy(gone, func(p *part) string { return p.noun }) {
		notes = append(notes, fmt.Sprintf("%sRemoved %ss: %s.", removed, parts[0].noun, titles(parts)))
	}
	was := func(p *part) string { return before.like(p)[0].setting }
	for _, parts := range lists.GroupBy(lists.Filter(g.parts(), func(p *part) bool { return p.mark == changed }), was) {
		notes = append(notes, fmt.Sprintf("%s%s, before: %s.", changed, titles(parts), was(parts[0])))
	}
	if notes == nil && !slices.ContainsFunc(g.parts(), func(p *part) bool { return p.mark != "" }) {
		return []string{"The same parts as " + before.Side + "."}
	}
	return notes
}

func titles(parts []*part) string {
	return strings.Join(lists.Map(parts, func(p *part) string { return p.title }), ", ")
}

// only keeps the parts that keep accepts, and no edge that has lost an end.
func (g graph) only(keep func(*part) bool) graph {
	g.sources, g.sinks = lists.Filter(g.sources, keep), lists.Filter(g.sinks, keep)
	g.edges = lists.Filter(g.edges, func(e *part) bool { return keep(e.from) && (e.to == nil || keep(e.to)) })
	return g
}

// busiest returns as many nodes as a picture has room for. Among equals it prefers those that are marked.
func busiest(nodes []*part) []*part {
	const most = 24
	return lists.First(slices.SortedStableFunc(slices.Values(nodes), func(a, b *part) int {
		return cmp.Or(cmp.Compare(b.amount(), a.amount()), cmp.Compare(b.mark, a.mark))
	}), most)
}

// orderedEdges keeps each source's edges together, and each sink's where it can, so that few cross. They follow their
// sinks, so that like parts keep their order from side to side.
func (g graph) orderedEdges() []*part {
	sinks := append(slices.Clone(g.sinks), nil)
	bySink := func(a, b *part) int { return slices.Index(sinks, a.to) - slices.Index(sinks, b.to) }
	bySource := func() [][]*part {
		return lists.GroupBy(slices.SortedStableFunc(slices.Values(g.edges), bySink), func(e *part) *part { return e.from })
	}
	// The sinks that one source feeds become neighbours.
	sinks = lists.Map(slices.Concat(bySource()...), func(e *part) *part { return e.to })
	groups := bySource()
	slices.SortStableFunc(groups, func(a, b []*part) int { return slices.CompareFunc(a, b, bySink) })
	return slices.Concat(groups...)
}
