package measure

import (
	"cmp"
	"maps"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/scrape"
	"github.com/reconbench/reconbench/bench/result"
)

const (
	reconcileTotal = "controller_runtime_reconcile_total"
	itemsHandled   = "workqueue_work_duration_seconds_count"
)

// source is a Prometheus family that feeds a family of metrics.
type source struct {
	family string
	// label names the controller.
	label string
	// results, if any, are the values of the label "result" that count.
	results []string
}

// sources lists, for each family of metrics, where to read it, best first. A program that does not use
// controller-runtime has client-go's work queues alone, where an item handled is a reconcile.
var sources = map[string][]source{
	"reconciles":     {{reconcileTotal, "controller", nil}, {itemsHandled, "name", nil}},
	"errors":         {{"controller_runtime_reconcile_errors_total", "controller", nil}},
	"requeues":       {{reconcileTotal, "controller", []string{"requeue", "requeue_after"}}, {"workqueue_retries_total", "name", nil}},
	"reconcile-time": {{"controller_runtime_reconcile_time_seconds_sum", "controller", nil}, {"workqueue_work_duration_seconds_sum", "name", nil}},
	"queue-wait":     {{"workqueue_queue_duration_seconds_sum", "name", nil}},
}

func (s source) read(m scrape.Metrics) map[string]float64 {
	sums := map[string]float64{}
	for _, series := range m[s.family] {
		if s.results == nil || slices.Contains(s.results, series.Labels["result"]) {
			sums[series.Labels[s.label]] += series.Value
		}
	}
	return sums
}

// scrapes is a trial's scrapes by file name. The empty name gives no series, as for a process that has just started.
type scrapes map[string]scrape.Metrics

// have reports whether any scrape shows the family. In the others its labelled series have not appeared yet.
func (s scrapes) have(family string) bool {
	for _, m := range s {
		if len(m[family]) > 0 {
			return true
		}
	}
	return false
}

// growth is how far each series rose in a phase. It is unknown if a span has no last scrape or a series fell or vanished.
func (s scrapes) growth(from source, p result.Phase) (map[string]float64, bool) {
	growth := map[string]float64{}
	for _, span := range p.Spans {
		start := span.First
		if from.label != "" { // Profiling causes no reconcile, so those between two phases are the subject's own.
			start = cmp.Or(span.Since, start)
		}
		first, last := from.read(s[start]), from.read(s[span.Last])
		for name, value := range first {
			if last[name] < value {
				return nil, false
			}
		}
		if span.Last == "" {
			return nil, false
		}
		for name, value := range last {
			growth[name] += value - first[name]
		}
	}
	return growth, len(p.Spans) > 0 || p.Down
}

func (r *reader) counters() error {
	all, err := r.readScrapes()
	if err != nil {
		return err
	}
	r.controllers(all)
	if r.folder.Run.Imported {
		return nil // Its counters cover a lifetime and a load that nobody knows.
	}
	r.inventory(all)
	r.allocations(all)
	if r.silent(all) {
		return nil
	}
	for family := range sources {
		if from, ok := all.sourceOf(family); ok {
			r.byController(family, from, all)
		}
	}
	return nil
}

func (s scrapes) sourceOf(family string) (source, bool) {
	for _, from := range sources[family] {
		if s.have(from.family) {
			return from, true
		}
	}
	return source{}, false
}

// silent reports whether operations converged while the subject counted no reconcile, so its counters are not wired up.
func (r *reader) silent(all scrapes) bool {
	from, _ := all.sourceOf("reconciles")
	for _, m := range all {
		if sum, _ := m.Sum(from.family); sum > 0 {
			return false
		}
	}
	return from.family != "" &&
		slices.ContainsFunc(r.Record.Operations, func(o result.Operation) bool { return o.Outcome == result.Converged })
}

func (r *reader) byController(family string, from source, all scrapes) {
	for _, record := range r.Record.Phases {
		growth, ok := all.growth(from, record)
		if !ok {
			continue
		}
		p := r.phases[record.Name]
		p.declare(family + "/total")
		for _, controller := range slices.Sorted(maps.Keys(growth)) {
			name := MemberName(controller)
			p.add(family+"/total", growth[controller], Part{By: "controller", Name: name})
			p.add(family+"/"+name, growth[controller])
		}
	}
}

// MemberName is a controller's name inside a metric's, where it must not pass for the family's total.
func MemberName(controller string) string {
	if controller == "total" || controller == "" {
		return "(" + controller + ")"
	}
	return controller
}

func (r *reader) allocations(all scrapes) {
	from := source{family: "go_memstats_alloc_bytes_total"}
	for _, record := range r.Record.Phases {
		if growth, ok := all.growth(from, record); ok && all.have(from.family) {
			r.phases[record.Name].add(Allocated, growth[""])
		}
	}
}

func (r *reader) controllers(all scrapes) {
	for _, record := range r.Record.Phases {
		if record.Down || len(record.Spans) == 0 {
			continue
		}
		for controller := range all[record.Spans[len(record.Spans)-1].Last].By(reconcileTotal, "controller") {
			r.phases[record.Name].add(Controllers, 1, Part{By: "controller", Name: controller})
		}
	}
}

// Workers returns how many workers each controller had at the end of a phase. Only controller-runtime says.
func Workers(f *result.Folder, record result.Trial, p result.Phase) (map[string]float64, error) {
	if len(p.Spans) == 0 || p.Spans[len(p.Spans)-1].Last == "" {
		return nil, nil
	}
	m, err := load(&reader{Trial: &Trial{Record: record}, folder: f}, p.Spans[len(p.Spans)-1].Last, scrape.Parse)
	return m.By("controller_runtime_max_concurrent_reconciles", "controller"), err
}
