package measure

import (
	"cmp"

	"github.com/reconbench/reconbench/bench/internal/scrape"
	"github.com/reconbench/reconbench/bench/result"
)

// allocatedPerSeries is about what client_golang allocates to serve one series once.
const allocatedPerSeries = 400

// pageSize is the size of one scrape.
type pageSize struct{ series, bytes int }

// ScrapeCost estimates how much of a metric at a phase was spent on serving the harness.
func (t *Trial) ScrapeCost(name, phase string) float64 {
	if p := t.phases[phase]; p != nil {
		return p.scrapeCost[name]
	}
	return 0
}

// readScrapes parses every scrape of the trial, and measures the page and what reading it cost.
func (r *reader) readScrapes() (scrapes, error) {
	all, sizes := scrapes{}, map[string]pageSize{}
	for i, record := range r.Record.Phases {
		for _, span := range record.Spans {
			for _, name := range []string{span.First, span.Last} {
				if name == "" || all[name] != nil {
					continue
				}
				var err error
				all[name], err = load(r, name, func(text []byte) (scrape.Metrics, error) {
					sizes[name] = pageSize{scrape.CountSeries(text), len(text)}
					// Only the last is searched for series that outlive their objects.
					if last := i == len(r.Record.Phases)-1 && name == span.Last; sizes[name].series >= scrape.Dear && !last {
						return scrape.ParsePrefixed(text, "controller_runtime_", "workqueue_", "go_")
					}
					return scrape.Parse(text)
				})
				if err != nil {
					return nil, err
				}
			}
		}
		if !r.folder.Run.Imported && len(record.Spans) > 0 {
			r.measurePage(record, sizes)
		}
	}
	return all, nil
}

func (r *reader) measurePage(record result.Phase, sizes map[string]pageSize) {
	p, last := r.phases[record.Name], record.Spans[len(record.Spans)-1].Last
	if last != "" && !record.Down {
		p.add(Series, float64(sizes[last].series))
		p.add(PageBytes, float64(sizes[last].bytes))
	}
	var series float64
	for _, span := range record.Spans {
		first, last := sizes[cmp.Or(span.First, span.Last)].series, sizes[span.Last].series
		series += float64(first+last) / float64(2*len(record.Spans))
		r.MostSeries = max(r.MostSeries, first, last)
		p.scrapeCost[CPU] += span.ScrapeSeconds
	}
	// Between the counter's first and last reading lies one scrape fewer than were made.
	p.scrapeCost[Allocated] = allocatedPerSeries * series * float64(max(0, record.Scrapes-1))
	for name, cost := range p.scrapeCost {
		r.phases[result.AllPhases].scrapeCost[name] += cost
	}
}
