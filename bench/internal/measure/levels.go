package measure

import (
	"cmp"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
)

// levels measures what the subject held at a phase's checkpoint.
func (r *reader) levels(p result.Phase, scraped scrapes) error {
	if p.Down {
		return nil
	}
	last := scraped.pages[lastScrape(p)]
	for controller := range last.By(reconcileTotal, "controller") {
		r.add(Controllers, 1, Part{By: "controller", Name: controller})
	}
	if lastScrape(p) != "" && !r.folder.Run.Imported {
		r.add(series, float64(last.series))
		r.add(PageBytes, float64(last.bytes))
	}
	if p.API != nil {
		r.add(Watches, float64(p.API.OpenWatches))
	}
	if p.PeakRSS > 0 {
		r.add(PeakRSS, float64(p.PeakRSS))
	}
	return cmp.Or(r.goroutines(p), r.heap(p))
}

func (r *reader) goroutines(p result.Phase) error {
	if p.Goroutines == "" {
		return nil
	}
	profile, err := r.profile(p.Goroutines, profiles.Goroutines)
	if err != nil {
		return err
	}
	previous, roots := r.roots[p.Process], map[string]int64{}
	r.Queue, r.roots[p.Process] = cmp.Or(profile.Queue(), r.Queue), roots
	if previous == nil || r.Awaited != "" {
		r.Awaited = profile.Awaited()
	}
	for _, name := range FamilyOf(Goroutines).names {
		if name != Steady || previous != nil {
			r.declare(name)
		}
	}
	at := row{Goroutines, p.Name}
	r.paths[at], r.files[at] = slices.Clip(r.paths[at]), p.Goroutines
	keptAlive := !r.folder.Run.Imported && slices.ContainsFunc(p.Spans, func(s result.Span) bool { return s.Last != "" })
	for _, g := range profile.Groups(r.module, keptAlive) {
		r.paths[at] = append(r.paths[at], g.Path)
		count, class, function := float64(g.Count), Part{By: "class", Name: g.Class}, Part{By: "function", Name: g.Function}
		places := []Part{function}
		if call := g.Path.Call; call != (profiles.Call{}) {
			places = append(places, callerPart(call, g.Function))
			r.noteLine(Goroutines, call, count)
		}
		r.add(Goroutines, count, append(places, class)...)
		r.add("goroutines/"+g.Class, count, places...)
		for _, name := range g.Rows {
			r.add("rfc/"+name, count, function)
		}
		// The steady ones are those that the previous checkpoint had too, which leaves out those caught in passing.
		if kept := min(g.Count, previous[g.Root]-roots[g.Root]); kept > 0 {
			r.add(Steady, float64(kept), class, function)
		}
		roots[g.Root] += g.Count
	}
	return nil
}

func (r *reader) heap(p result.Phase) error {
	switch {
	case p.MemStats != "":
		live, err := load(r, p.MemStats, result.HeapAlloc)
		if err != nil {
			return err
		}
		r.add(LiveHeap, live)
	case p.Heap != "" && r.folder.Run.Imported:
		profile, err := r.profile(p.Heap, profiles.InuseSpace)
		if err != nil {
			return err
		}
		r.add(LiveHeap, profile.Total(profiles.InuseSpace))
		if profile.Has(profiles.AllocSpace) {
			r.add(Allocated, profile.Total(profiles.AllocSpace))
		}
		r.HeapError = profile.SamplingError()
	}
	return nil
}
