package measure

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/scrape"
	"github.com/reconbench/reconbench/bench/result"
)

// Existing returns, for each of the plan's objects that exists at the end of a phase, the operation that created it.
func Existing(t result.Trial, phase int) []result.Operation {
	created := map[string][]result.Operation{} // Objects of two kinds may share a name.
	for _, p := range t.Phases[:phase+1] {
		for _, o := range t.Operations {
			switch own := created[o.Object]; {
			case o.Phase != p.Name:
			case o.Verb == "create":
				created[o.Object] = append(own, o)
			case o.Verb == "delete" && len(own) > 0:
				created[o.Object] = own[:len(own)-1]
			}
		}
	}
	return slices.Concat(slices.Collect(maps.Values(created))...)
}

// orphanedSeries counts, for each metric of the last scrape, the deleted objects that a label still names. It is nil
// if there is no such scrape of a subject at rest.
func (r *reader) orphanedSeries(all scrapes) map[string]float64 {
	phases := r.Record.Phases
	if len(phases) == 0 {
		return nil
	}
	last := phases[len(phases)-1]
	if len(last.Spans) == 0 || last.Spans[len(last.Spans)-1].Last == "" || len(last.Outstanding) > 0 {
		return nil
	}
	nameOf := func(object string) string { return object[strings.LastIndex(object, "/")+1:] }
	deleted := map[string]bool{}
	for _, o := range r.Record.Operations {
		if o.Verb == "delete" {
			deleted[nameOf(o.Object)] = true
		}
	}
	for _, o := range Existing(r.Record, len(phases)-1) {
		delete(deleted, nameOf(o.Object))
	}
	counts := map[string]float64{}
	scraped := all[last.Spans[len(last.Spans)-1].Last]
	for family, series := range scraped {
		named := map[string]bool{}
		for _, s := range series {
			for _, value := range s.Labels {
				if deleted[nameOf(value)] {
					named[nameOf(value)] = true
				}
			}
		}
		if name := cmp.Or(histogramOf(scraped, family), family); len(named) > 0 {
			counts[name] = max(counts[name], float64(len(named)))
		}
	}
	return counts
}

// histogramOf returns the name of the histogram or summary that a family is the sum or the count of, if any.
func histogramOf(m scrape.Metrics, family string) string {
	name := strings.TrimSuffix(strings.TrimSuffix(family, "_sum"), "_count")
	if m[name+"_sum"] != nil && m[name+"_count"] != nil {
		return name
	}
	return ""
}
