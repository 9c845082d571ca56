// Package measure turns a trial's raw captures into named values.
//
// Reading captures is the costly part of an analysis, so a [Trial] is measured once and can then be compared in any
// grouping. The catalog gives each metric's unit and the sizes of change that matter for it.
package measure

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
)

// Trial is the values of one trial.
type Trial struct {
	Record result.Trial
	// Queue is the implementation of its work queues, or empty if its goroutines show none.
	Queue string
	// Notes is what its imported profiles say about where they came from.
	Notes []string
	// HeapError is the sampling error of a live heap that had to be estimated from a profile, in bytes.
	HeapError float64
	// MostSeries is the size of its largest scrape.
	MostSeries int
	Inventory  Inventory

	phases map[string]*phase
	lines  map[caller]map[string]float64
}

// Part is a share of a metric: a class, package, function, caller, controller or kind of request.
type Part struct {
	By, Name string
	// Callee tells apart the calls that one caller makes. A line would not do, since any edit moves it.
	Callee string
	// Charged is the function that a caller's amount is charged to. It shows what only moved from one caller to another.
	Charged string
}

type phase struct {
	values map[string]float64
	parts  map[string]map[Part]float64
	paths  map[string][]profiles.Path
	// scrapeCost is the part of a value that went into serving the harness.
	scrapeCost map[string]float64
}

func newPhase() *phase {
	return &phase{values: map[string]float64{}, parts: map[string]map[Part]float64{}, paths: map[string][]profiles.Path{}, scrapeCost: map[string]float64{}}
}

// declare marks metrics as measured, even if nothing is added to them.
func (p *phase) declare(names ...string) {
	for _, name := range names {
		p.values[name] += 0
	}
}

func (p *phase) add(name string, amount float64, parts ...Part) {
	p.values[name] += amount
	p.explain(name, amount, parts...)
}

func (p *phase) explain(name string, amount float64, parts ...Part) {
	for _, part := range parts {
		if p.parts[name] == nil {
			p.parts[name] = map[Part]float64{}
		}
		p.parts[name][part] += amount
	}
}

func (p *phase) value(name string) (float64, bool) {
	if v, ok := p.values[name]; ok {
		return v, true
	}
	_, ok := p.values[FamilyOf(name).anchor]
	return 0, ok
}

// Value returns a metric at a phase, and whether it was measured.
func (t *Trial) Value(name, phase string) (float64, bool) {
	if p := t.phases[phase]; p != nil {
		return p.value(name)
	}
	return 0, false
}

// With returns a copy that has another value for a metric at a phase, to plant a change of a known size in real noise.
func (t *Trial) With(name, at string, value float64) *Trial {
	changed, own := *t, newPhase()
	if p := t.phases[at]; p != nil {
		maps.Copy(own.values, p.values)
		own.scrapeCost = p.scrapeCost
	}
	changed.phases = map[string]*phase{}
	maps.Copy(changed.phases, t.phases)
	own.values[name], changed.phases[at] = value, own
	return &changed
}

// Parts splits a metric at a phase, in one way or several. The caller must not change the map.
func (t *Trial) Parts(name, phase string) map[Part]float64 {
	if p := t.phases[phase]; p != nil {
		return p.parts[name]
	}
	return nil
}

// Paths splits a metric at a phase by call stack, and says whether a profile showed it.
func (t *Trial) Paths(name, phase string) (paths []profiles.Path, profiled bool) {
	if p := t.phases[phase]; p != nil {
		paths, profiled = p.paths[name]
	}
	return paths, profiled
}

// Samples returns a metric at a phase from each trial that measured it.
func Samples(trials []*Trial, name, phase string) []float64 {
	samples := make([]float64, 0, len(trials))
	for _, t := range trials {
		if v, ok := t.Value(name, phase); ok {
			samples = append(samples, v)
		}
	}
	return samples
}

// Trials measures trials of a folder.
func Trials(f *result.Folder, records []result.Trial) ([]*Trial, error) {
	return each(f, records, func(r *reader) error {
		for _, step := range []func() error{r.goroutines, r.memory, r.counters} {
			if err := step(); err != nil {
				return err
			}
		}
		if !f.Run.Imported {
			r.observed()
			r.sumPhases()
			r.latencies()
		}
		return nil
	})
}

// reader measures one trial.
type reader struct {
	*Trial
	folder *result.Folder
	module string
	// ambiguous holds the resources whose metrics are named with their group.
	ambiguous map[string]bool
}

func each(f *result.Folder, records []result.Trial, read func(*reader) error) ([]*Trial, error) {
	trials, errs := make([]*Trial, len(records)), make([]error, len(records))
	ambiguous := ambiguousResources(f.Trials)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, record := range records {
		trials[i] = &Trial{Record: record, phases: map[string]*phase{result.AllPhases: newPhase()}, lines: map[caller]map[string]float64{}}
		for _, p := range record.Phases {
			trials[i].phases[p.Name] = newPhase()
		}
		r := &reader{Trial: trials[i], folder: f, ambiguous: ambiguous}
		if side := slices.IndexFunc(f.Run.Sides, func(s result.Side) bool { return s.Name == record.Side }); side >= 0 {
			r.module = f.Run.Sides[side].Module
		}
		group.Go(func() error {
			errs[i] = read(r)
			return errs[i]
		})
	}
	if group.Wait() != nil {
		// The first in the order of the trials, so that the message does not depend on timing.
		return nil, errs[slices.IndexFunc(errs, func(err error) bool { return err != nil })]
	}
	return trials, nil
}

// load reads a capture, gzipped or not, and parses it.
func load[T any](r *reader, name string, parse func([]byte) (T, error)) (value T, err error) {
	data, err := r.folder.ReadCapture(r.Record, name)
	if err != nil {
		return value, err
	}
	if data, err = gunzip(data); err == nil {
		value, err = parse(data)
	}
	if err != nil {
		return value, fmt.Errorf("%s is damaged: %w", path.Join(r.folder.Dir, r.Record.Dir, name), err)
	}
	return value, nil
}

func gunzip(data []byte) ([]byte, error) {
	if !bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		return data, nil
	}
	z, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(z)
}

// sumPhases fills the phase "all" with each counter and tally that every phase measured.
func (r *reader) sumPhases() {
	all := r.phases[result.AllPhases]
	for _, name := range Names([]*Trial{r.Trial}) {
		unmeasured := func(p result.Phase) bool { _, ok := r.Value(name, p.Name); return !ok }
		if kind := FamilyOf(name).Kind; kind != Counter && kind != Tally || slices.ContainsFunc(r.Record.Phases, unmeasured) {
			continue
		}
		for _, p := range r.Record.Phases {
			value, _ := r.Value(name, p.Name)
			all.add(name, value)
			for part, amount := range r.Parts(name, p.Name) {
				all.explain(name, amount, part)
			}
		}
	}
}
