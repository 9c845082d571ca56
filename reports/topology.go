package reports

import (
	"slices"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/reports/internal/chart"
)

func (r report) topologyFigure() (chart.Figure, bool) {
	if len(r.Topologies) != len(r.Sides) {
		return chart.Figure{}, false
	}
	maps := make([]sideMap, len(r.Sides))
	busiest := 0.0
	for side, t := range r.Topologies {
		maps[side] = newSideMap(t)
		for _, sink := range maps[side].sinks {
			busiest = max(busiest, sink.work)
		}
	}
	body := chart.Graphs{Data: topologyRows(r.Topologies)}
	for side, m := range maps {
		var footnotes []string
		switch {
		case side > 0:
			footnotes = m.compare(maps[side-1], r.Sides[side-1])
		case len(maps) == 2:
			m.mark(maps[1], chart.Removed)
		}
		graph := m.graph(busiest)
		graph.Notes = append([]string{r.Sides[side]}, r.topologyNotes(side)...)
		graph.Footnotes = append(graph.Footnotes, footnotes...)
		body.Sides = append(body.Sides, graph)
	}
	return chart.Figure{
		Name: "topology", Title: "Topology: what each side watches, and what does the work", Caption: r.topologyCaption(), Sides: r.legend(), Body: body,
	}, true
}

func (r report) topologyCaption() string {
	caption := r.captionStart() + "Counts cover all phases"
	if slices.Max(r.Trials) > 1 {
		caption += " and are medians"
	}
	caption += "; their bars share one scale. Stripes are a queue, and dots are workers."
	if slices.ContainsFunc(r.Topologies, func(t result.Topology) bool { return t.Source == result.Registered }) {
		caption += " An arrow is a handler, named above the line, with its predicate below; one that ends in a dot feeds no controller." +
			" A dashed informer is outside the manager's cache."
	}
	switch {
	case len(r.Sides) == 2:
		caption += " Marks: + added, − removed, ~ changed."
	case len(r.Sides) > 2:
		caption += " Against the side before: + added, ~ changed; what is removed is listed."
	}
	return caption
}

// topologyNotes gives a map's source and its totals.
func (r report) topologyNotes(side int) []string {
	t := r.Topologies[side]
	var totals []string
	total := func(n int, noun string) {
		if n > 0 {
			totals = append(totals, quantity.Tabular.Count(n, noun))
		}
	}
	informers, handlers, workers := 0, 0, 0
	for _, i := range t.Informers {
		informers += len(i.Namespaces)
		handlers += len(i.Namespaces) * len(i.Handlers)
	}
	for _, c := range t.Controllers {
		if c.Workers == nil {
			workers = 0 // A part of the sum would pass for all of it.
			break
		}
		workers += *c.Workers
	}
	source := "From the wiring that the subject registered."
	switch t.Source {
	case result.Registered:
		total(informers, "informer")
		total(handlers, "handler")
	case result.Observed:
		source = "From its metrics and the tap, which do not show what feeds what."
		total(len(t.Informers), "watched resource")
	default:
		return []string{"Nothing is known of its structure."}
	}
	total(len(t.Controllers), "controller")
	if workers > 0 {
		totals[len(totals)-1] += " with " + quantity.Tabular.Count(workers, "worker")
	}
	if len(t.Controllers) == 0 {
		total(len(t.Queues), "queue")
	}
	if m, ok := r.Metric("reconciles/total", result.AllPhases); ok && m.Values[side].Median != nil && len(t.Controllers) > 0 {
		totals = append(totals, work(*m.Values[side].Median, "reconcile", "reconciles"))
	}
	return []string{source, strings.Join(totals, ", ") + "."}
}

// topologyRows lists every node and edge, whether or not the picture has room for it.
func topologyRows(all []result.Topology) [][]string {
	rows := [][]string{{"side", "source", "part", "name", "kind", "owner", "selector", "namespaces", "lazy", "predicate", "controller", "queue", "queues", "workers", "work"}}
	for _, t := range all {
		add := func(part, name string, cells map[string]string) {
			row := []string{t.Side, string(t.Source), part, name}
			for _, column := range rows[0][len(row):] {
				row = append(row, cells[column])
			}
			rows = append(rows, row)
		}
		for _, i := range t.Informers {
			if t.Source == result.Observed {
				add("resource", i.Kind, nil)
				continue
			}
			cells := map[string]string{
				"kind": i.Kind, "owner": i.Owner, "selector": i.Selector, "namespaces": strings.Join(namespaces(i), " "), "lazy": strconv.FormatBool(i.Lazy),
			}
			add("informer", i.Kind, cells)
			for _, h := range i.Handlers {
				cells["predicate"], cells["controller"] = h.Predicate, h.Controller
				add("handler", h.Name, cells)
			}
		}
		for _, c := range t.Controllers {
			add("controller", c.Name, map[string]string{"queue": c.Queue, "workers": known(c.Workers), "work": known(c.Reconciles)})
		}
		for _, q := range t.Queues {
			add("queue", q.Name, map[string]string{"queues": known(q.Count), "workers": known(q.Workers), "work": known(q.Handled)})
		}
	}
	return rows
}

// known leaves a cell empty for what was not measured.
func known[T int | float64](v *T) string {
	if v == nil {
		return ""
	}
	return strconv.FormatFloat(float64(*v), 'f', -1, 64)
}
