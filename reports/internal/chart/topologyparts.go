package chart

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	dashed, queue            bool
	// count is a sink's work in words, and holds says what a source keeps of an object, if not all.
	count, holds string
	work         float64
	// from and to are the ends of an edge. One that feeds no controller has no to.
	from, to *part
}

func newGraph(t result.Topology) graph {
	g := graph{Topology: t}
	controllers := map[string]*part{}
	for _, c := range t.Controllers {
		queue := c.Queue + " queue, "
		if c.Queue == "" || c.Queue == result.UnknownQueue {
			queue = ""
		}
		p := newSink("controller", c.Name, c.Process, queue, c.Workers, c.Reconciles)
		p.queue, controllers[c.Name] = c.Queue != "", p
		g.sinks = append(g.sinks, p)
	}
	for _, q := range t.Queues {
		p := newSink("queue", q.Name, q.Process, "queue, ", q.Workers, q.Handled)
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
	where := namespaces(i, ", ")
	if i.MetadataOnly {
		p.holds = "metadata only"
	}
	if i.Transform != "" {
		p.holds = strings.TrimPrefix(p.holds+", transform "+i.Transform, ", ")
	}
	p.noun, p.id, p.setting = "informer", i.Kind+"\n"+i.Owner+"\n"+i.Selector, cmp.Or(p.holds, "whole objects")+", in "+where
	if n := len(i.Namespaces); n > 1 {
		p.name, where = fmt.Sprint(i.Kind, " × ", n), quantity.Tabular.Count(n, "namespace")
	}
	p.details = []string{i.Owner + ", in " + where, i.Selector}
	if i.Lazy {
		p.details = append(p.details, "starts at its first read")
	}
	if i.Owner != "manager" {
		p.dashed, p.title = true, i.Owner+" "+i.Kind
	}
	return p
}

func namespaces(i result.Informer, separator string) string {
	return strings.Join(lists.Map(i.Namespaces, func(name string) string { return cmp.Or(name, "(all)") }), separator)
}

func newSink(noun, name, process, queue string, workers *int, work *float64) *part {
	const mostDots = 20 // All the dots or none, since some would give the wrong number.
	p := &part{noun: noun, id: name, setting: queue + "workers unknown", title: name, name: name, process: process, queue: true, count: quantity.NotMeasured}
	dots := ""
	if workers != nil {
		p.setting = queue + quantity.Tabular.Count(*workers, "worker")
		if *workers <= mostDots {
			dots = " " + strings.Repeat("●", max(0, *workers))
		}
	}
	p.details = []string{p.setting + dots}
	if work != nil {
		p.work, p.count = *work, quantity.Tabular.Amount(*work, "reconcile")
		if noun == "queue" {
			p.count = quantity.Tabular.Amount(*work, "item") + " handled"
		}
	}
	return p
}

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
func (g graph) differences(before graph) []string {
	const mostNotes = 8
	gone := slices.DeleteFunc(before.parts(), func(p *part) bool { return len(g.like(p)) > 0 })
	switch {
	case g.Source == "":
		return nil
	case g.Source != before.Source:
		return []string{"Not compared with " + before.Side + ", whose map does not have the same source."}
	}
	var notes []string
	count := func(g graph) int { return max(1, len(lists.Without(g.processes(), []string{""}))) }
	if now, then := count(g), count(before); now != then {
		notes = append(notes, fmt.Sprintf("%sProcesses: %d, before: %d.", changed, now, then))
	} else if len(gone) == 0 && !slices.ContainsFunc(g.parts(), func(p *part) bool { return p.mark != "" }) {
		return []string{"The same parts as " + before.Side + "."}
	}
	// A handler is not listed when one of its ends is gone too.
	named := slices.DeleteFunc(slices.Clone(gone), func(p *part) bool { return slices.Contains(gone, p.from) || slices.Contains(gone, p.to) })
	for _, parts := range byNoun(named) {
		notes = append(notes, fmt.Sprintf("%sRemoved %ss: %s.", removed, parts[0].noun, titles(parts, 8)))
	}
	was := func(p *part) string { return before.like(p)[0].setting }
	for _, parts := range lists.GroupBy(slices.DeleteFunc(g.parts(), func(p *part) bool { return p.mark != changed }), was) {
		notes = append(notes, fmt.Sprintf("%s%s, before: %s.", changed, titles(parts, 3), was(parts[0])))
	}
	return lists.First(notes, mostNotes)
}

func byNoun(parts []*part) [][]*part {
	return lists.GroupBy(parts, func(p *part) string { return p.noun })
}

func titles(parts []*part, most int) string {
	all := lists.Map(lists.GroupBy(parts, func(p *part) string { return p.title }), func(alike []*part) string {
		if len(alike) == 1 {
			return alike[0].title
		}
		return fmt.Sprintf("%s (%d)", alike[0].title, len(alike))
	})
	if len(all) > most {
		all = append(all[:most], fmt.Sprintf("and %d more", len(all)-most))
	}
	return strings.Join(all, ", ")
}

// trimmed keeps what fits a picture of one process, and says what it leaves out.
func (g graph) trimmed(process string) (kept graph, note string) {
	const mostSources, mostSinks, mostEdges = 24, 20, 36
	own := func(parts []*part) []*part {
		return lists.Filter(parts, func(p *part) bool { return p.process == process })
	}
	kept = graph{Topology: g.Topology, sources: busiest(own(g.sources), mostSources), sinks: busiest(own(g.sinks), mostSinks)}
	kept.edges = busiest(slices.DeleteFunc(own(g.edges), func(e *part) bool {
		return !slices.Contains(kept.sources, e.from) || e.to != nil && !slices.Contains(kept.sinks, e.to)
	}), mostEdges)
	left := slices.DeleteFunc(own(g.parts()), func(p *part) bool { return slices.Contains(kept.parts(), p) })
	counts := lists.Map(byNoun(left), func(alike []*part) string { return quantity.Tabular.Count(len(alike), alike[0].noun) })
	if len(counts) > 0 {
		note = "Not drawn: " + strings.Join(counts, ", ") + ". The busiest are kept, and topology.csv lists them all."
	}
	return kept, note
}

// busiest keeps the n busiest parts, in their order. Among equals it prefers those that are marked.
func busiest(parts []*part, n int) []*part {
	ranked := slices.SortedStableFunc(slices.Values(parts), func(a, b *part) int {
		return cmp.Or(cmp.Compare(b.work, a.work), cmp.Compare(b.mark, a.mark))
	})
	return lists.Filter(parts, func(p *part) bool { return slices.Contains(lists.First(ranked, n), p) })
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
