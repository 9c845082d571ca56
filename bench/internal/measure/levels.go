package measure

import (
	"cmp"
	"errors"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
)

func (r *reader) profile(name, sampleType string) (*profiles.Profile, error) {
	p, err := load(r, name, func(data []byte) (*profiles.Profile, error) {
		p, err := profiles.Parse(data)
		if err == nil && !p.Has(sampleType) {
			err = errors.New("it has no samples of type " + sampleType)
		}
		return p, err
	})
	if err == nil && r.folder.Run.Imported {
		r.Notes = append(r.Notes, p.Comments...)
	}
	return p, err
}

func (r *reader) goroutines() error {
	var previous map[string]int64
	for _, record := range r.Record.Phases {
		if record.Down || record.Goroutines == "" {
			continue
		}
		profile, err := r.profile(record.Goroutines, profiles.Goroutines)
		if err != nil {
			return err
		}
		r.Queue = cmp.Or(profile.Queue(), r.Queue)
		scraped := slices.ContainsFunc(record.Spans, func(s result.Span) bool { return s.Last != "" })
		keptAlive := scraped && !r.folder.Run.Imported
		groups := profile.Groups(r.module, keptAlive)
		p := r.phases[record.Name]
		p.paths[Goroutines] = profile.GoroutinePaths(keptAlive)
		p.countGoroutines(groups)
		previous = p.countSteady(groups, previous)
		for _, g := range groups {
			if g.Call != (profiles.Call{}) {
				r.noteLine(profiles.Goroutines, g.Call, float64(g.Count))
				part := callerPart(g.Call, g.Function)
				p.explain(Goroutines, float64(g.Count), part)
				p.explain("goroutines/"+g.Class, float64(g.Count), part)
			}
		}
	}
	return nil
}

func (p *phase) countGoroutines(groups []profiles.Group) {
	for _, name := range FamilyOf(Goroutines).names {
		if name != Steady {
			p.declare(name)
		}
	}
	for _, g := range groups {
		count, function := float64(g.Count), Part{By: "function", Name: g.Function}
		p.add(Goroutines, count, Part{By: "class", Name: g.Class}, function)
		p.add("goroutines/"+g.Class, count, function)
		for _, row := range g.Rows {
			p.add("rfc/"+row, count, function)
		}
	}
}

// countSteady counts the goroutines that the previous checkpoint had too, which leaves out those caught in passing.
// It returns this checkpoint's goroutines by root function.
func (p *phase) countSteady(groups []profiles.Group, previous map[string]int64) map[string]int64 {
	roots := map[string]int64{}
	if previous != nil {
		p.declare(Steady)
	}
	for _, g := range groups {
		if kept := min(g.Count, previous[g.Root]-roots[g.Root]); kept > 0 {
			p.add(Steady, float64(kept), Part{By: "class", Name: g.Class}, Part{By: "function", Name: g.Function})
		}
		roots[g.Root] += g.Count
	}
	return roots
}

func (r *reader) memory() error {
	for _, record := range r.Record.Phases {
		p := r.phases[record.Name]
		switch {
		case record.Down:
			continue
		case record.MemStats != "":
			live, err := load(r, record.MemStats, profiles.HeapAlloc)
			if err != nil {
				return err
			}
			p.add(LiveHeap, live)
		case record.Heap != "" && r.folder.Run.Imported:
			profile, err := r.profile(record.Heap, profiles.InuseSpace)
			if err != nil {
				return err
			}
			p.add(LiveHeap, profile.Total(profiles.InuseSpace))
			if profile.Has(profiles.AllocSpace) {
				p.add(Allocated, profile.Total(profiles.AllocSpace))
			}
			r.HeapError = profile.SamplingError()
		}
		if record.PeakRSS > 0 {
			p.add(PeakRSS, float64(record.PeakRSS))
		}
	}
	return nil
}
