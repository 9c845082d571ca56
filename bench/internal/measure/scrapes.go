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
	maxWorkers     = "controller_runtime_max_concurrent_reconciles"
	itemsHandled   = "workqueue_work_duration_seconds_count"
	// allocatedPerSeries is about what client_golang allocates to serve one series once.
	allocatedPerSeries = 400
)

// source is a Prometheus family that feeds a family of metrics.
type source struct {
	family string
	// label names the controller.
	label string
	// results, if any, are the values of the label "result" that count.
	results []string
}

func (s source) read(p page) map[string]float64 { return p.By(s.family, s.label, s.results...) }

// page is one scrape, with its size.
type page struct {
	scrape.Metrics
	series, bytes int
}

// scrapes is all that a trial scraped.
type scrapes struct {
	// pages is by file name. The empty name gives no series, as for a process that has just started.
	pages map[string]page
	// unwired is set if operations converged while the subject counted no reconcile, so its counters mean nothing.
	unwired bool
}

func lastScrape(p result.Phase) string {
	if len(p.Spans) == 0 {
		return ""
	}
	return p.Spans[len(p.Spans)-1].Last
}

func (r *reader) readScrapes() (s scrapes, err error) {
	s.pages = map[string]page{}
	for _, p := range slices.Concat(r.Record.ByProcess()...) {
		for _, span := range p.Spans {
			for _, name := range []string{span.First, span.Last} {
				if _, read := s.pages[name]; read || name == "" {
					continue
				}
				// Only the last is searched for series that outlive their objects.
				if s.pages[name], err = r.readPage(name, p.Name == r.Record.Phases[len(r.Record.Phases)-1].Name && name == span.Last); err != nil {
					return s, err
				}
			}
		}
	}
	from, served := s.best(FamilyOf(Reconciles).sources...)
	s.unwired = served && slices.ContainsFunc(r.Record.Operations, func(o result.Operation) bool { return o.Outcome == result.Converged })
	for _, p := range s.pages {
		reconciles, _ := p.Sum(from.family)
		s.unwired = s.unwired && reconciles <= 0
	}
	return s, nil
}

// readPage skips the subject's own families on a large page, unless all are wanted.
func (r *reader) readPage(name string, whole bool) (page, error) {
	return load(r, name, func(text []byte) (p page, err error) {
		p.series, p.bytes = scrape.CountSeries(text), len(text)
		if whole || p.series < scrape.ManySeries {
			p.Metrics, err = scrape.Parse(text)
		} else {
			p.Metrics, err = scrape.ParsePrefixed(text, "controller_runtime_", "workqueue_", "go_")
		}
		return p, err
	})
}

// best returns the first source that any scrape shows. In the other scrapes its labelled series have not appeared yet.
func (s scrapes) best(sources ...source) (source, bool) {
	for _, from := range sources {
		for _, p := range s.pages {
			if len(p.Metrics[from.family]) > 0 {
				return from, true
			}
		}
	}
	return source{}, false
}

// growth is how far each series rose in a phase. It is nil, for unknown, if a span has no last scrape or a series fell or vanished.
func (s scrapes) growth(from source, p result.Phase) map[string]float64 {
	if len(p.Spans) == 0 && !p.Down || slices.ContainsFunc(p.Spans, func(span result.Span) bool { return span.Last == "" }) {
		return nil
	}
	growth := map[string]float64{}
	for _, span := range p.Spans {
		start := span.First
		if from.label != "" { // Profiling causes no reconcile, so those between two phases are the subject's own.
			start = cmp.Or(span.Since, start)
		}
		first, last := from.read(s.pages[start]), from.read(s.pages[span.Last])
		for name, value := range first {
			if last[name] < value {
				return nil
			}
		}
		for name, value := range last {
			growth[name] += value - first[name]
		}
	}
	return growth
}

// counters measures the families that the catalog gives sources for.
func (r *reader) counters(p result.Phase, scraped scrapes) {
	for _, f := range catalog {
		from, served := scraped.best(f.sources...)
		growth := scraped.growth(from, p)
		switch {
		case !served || growth == nil:
		case from.label == "":
			r.add(f.names[0], growth[""])
		case !scraped.unwired:
			r.declare(f.total)
			for _, controller := range slices.Sorted(maps.Keys(growth)) {
				name := MemberName(controller)
				r.add(f.total, growth[controller], Part{By: "controller", Name: name})
				r.add(f.prefix+name, growth[controller])
			}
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

// scrapeCost estimates what a phase's scrapes cost the subject.
func (r *reader) scrapeCost(p result.Phase, scraped scrapes) {
	var series, seconds float64
	for _, span := range p.Spans {
		first, last := scraped.pages[cmp.Or(span.First, span.Last)].series, scraped.pages[span.Last].series
		series += float64(first+last) / float64(2*len(p.Spans))
		seconds += span.ScrapeSeconds
		r.MostSeries = max(r.MostSeries, first, last)
	}
	for _, phase := range []string{p.Name, result.AllPhases} {
		r.scrapeCosts[row{CPU, phase}] += seconds
		// Between the counter's first and last reading lies one scrape fewer than were made.
		r.scrapeCosts[row{Allocated, phase}] += allocatedPerSeries * series * float64(max(0, p.Scrapes-1))
	}
}
