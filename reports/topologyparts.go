package reports

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/reports/internal/chart"
)

// sideMap is a topology as the parts that are drawn and compared.
type sideMap struct {
	result.Topology
	sources, sinks, edges []*mapPart
}

// mapPart is a node or an edge. An edge keeps its handler in Name and its predicate in Details.
type mapPart struct {
	chart.Node
	// noun and id find it on another side, where a different setting makes it changed.
	noun, id, setting string
	// title names it in a sentence, and was is the other side's setting if that differs.
	title, was string
	work       float64
	from, to   *mapPart
}

func newSideMap(t result.Topology) sideMap {
	m := sideMap{Topology: t}
	controllers := map[string]*mapPart{}
	for _, c := range t.Controllers {
		controllers[c.Name] = controllerPart(c)
		m.sinks = append(m.sinks, controllers[c.Name])
	}
	for _, q := range t.Queues {
		m.sinks = append(m.sinks, queuePart(q))
	}
	for _, i := range t.Informers {
		source := informerPart(i, t.Source)
		m.sources = append(m.sources, source)
		for _, h := range i.Handlers {
			m.edges = append(m.edges, &mapPart{
				Node: chart.Node{Name: h.Name, Details: []string{h.Predicate}}, from: source, to: controllers[h.Controller],
				noun: "handler", id: source.id + "\n" + cmp.Or(h.Controller, h.Name), setting: h.Name + ", " + h.Predicate,
				title: i.Kind + " to " + cmp.Or(h.Controller, h.Name),
			})
		}
	}
	// Edges follow their controllers, so that like parts keep their order from side to side.
	place := func(e *mapPart) int {
		if e.to == nil {
			return len(m.sinks)
		}
		return slices.Index(m.sinks, e.to)
	}
	slices.SortStableFunc(m.edges, func(a, b *mapPart) int { return place(a) - place(b) })
	return m
}

func informerPart(i result.Informer, source result.TopologySource) *mapPart {
	p := &mapPart{Node: chart.Node{Name: i.Kind}, noun: "resource", id: i.Kind, title: i.Kind}
	if source == result.Observed {
		return p
	}
	in := namespaces(i)
	p.noun, p.id, p.setting = "informer", strings.Join([]string{i.Kind, i.Owner, i.Selector}, "\n"), "in "+strings.Join(in, ", ")
	p.Dashed = i.Owner != "manager"
	where := strings.Join(in, ", ")
	if len(in) > 1 {
		p.Name += " × " + strconv.Itoa(len(in))
		where = quantity.Tabular.Count(len(in), "namespace")
	}
	p.Details = []string{i.Owner + ", in " + where, i.Selector}
	if i.Lazy {
		p.Details = append(p.Details, "starts at its first read")
	}
	if p.Dashed {
		p.title = i.Owner + " " + i.Kind
	}
	return p
}

func namespaces(i result.Informer) []string {
	var names []string
	for _, name := range i.Namespaces {
		names = append(names, cmp.Or(name, "(all)"))
	}
	return names
}

func controllerPart(c result.Controller) *mapPart {
	p := sinkPart("controller", c.Name, c.Workers, c.Reconciles, "reconcile", "reconciles")
	p.Queue = c.Queue != ""
	if p.Queue && c.Queue != result.UnknownQueue {
		p.Details[0] = c.Queue + " queue, " + p.Details[0]
	}
	p.setting = p.Details[0]
	return p
}

func queuePart(q result.Queue) *mapPart {
	p := sinkPart("queue", q.Name, q.Workers, q.Handled, "item handled", "items handled")
	p.Queue, p.setting = true, p.Details[0]
	p.Details[0] = "queue, " + p.Details[0]
	if q.Count != nil && *q.Count > 1 {
		p.Name += " × " + strconv.Itoa(*q.Count)
	}
	return p
}

func sinkPart(noun, name string, workers *int, done *float64, one, many string) *mapPart {
	p := &mapPart{
		Node: chart.Node{Name: name, Details: []string{"workers unknown"}, Count: quantity.NotMeasured},
		noun: noun, id: name, title: name,
	}
	if workers != nil {
		p.Workers, p.Details[0] = *workers, quantity.Tabular.Count(*workers, "worker")
	}
	if done != nil {
		p.work, p.Count = *done, work(*done, one, many)
	}
	return p
}

// work writes a median count, which may end in a half.
func work(n float64, one, many string) string {
	if n == 1 {
		many = one
	}
	return quantity.Tabular.Format(n, result.Unit(many)) + " " + many
}
