// Package measure turns a trial's raw captures into named values.
//
// Reading captures is the costly part of an analysis, so a [Trial] is measured once and can then be compared in any
// grouping. The catalog gives each metric's unit, its source, and the sizes of change that matter for it.
package measure

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/parallel"
)

// Trial is the values of one trial.
type Trial struct {
	Record result.Trial
	// Queue is the implementation of its work queues, or empty if its goroutines show none.
	Queue string
	// Awaited is what a goroutine waits for at every checkpoint that has a profile, or empty.
	Awaited result.BlockerCause
	// Notes is what its imported profiles say about where they came from.
	Notes []string
	// HeapError is the sampling error of a live heap that had to be estimated from a profile, in bytes.
	HeapError float64
	// MostSeries is the size of its largest scrape.
	MostSeries int
	// Workers is how many each controller had at the end of a phase, by phase. Only controller-runtime says.
	Workers   map[string]map[string]float64
	Inventory Inventory

	values, scrapeCosts map[row]float64
	parts               map[row]map[Part]float64
	paths               map[row][]profiles.Path
	// files names the profile that shows a row.
	files map[row]string
	// lines has the largest amount at each line of a caller.
	lines map[caller]map[string]float64
}

type row struct{ metric, phase string }

// Part is a share of a metric: a process, class, package, function, caller, controller or kind of request.
type Part struct {
	By, Name string
	// Callee tells apart the calls that one caller makes. A line would not do, since any edit moves it.
	Callee string
	// Charged is the function that a caller's amount is charged to. It shows what only moved from one caller to another.
	Charged string
}

// Value returns a metric at a phase, and whether it was measured.
func (t *Trial) Value(name, phase string) (float64, bool) {
	if v, ok := t.values[row{name, phase}]; ok {
		return v, true
	}
	_, ok := t.values[row{FamilyOf(name).total, phase}]
	return 0, ok
}

// With returns a copy that has another value for a metric at a phase, to plant a change of a known size in real noise.
func (t *Trial) With(name, phase string, value float64) *Trial {
	changed := *t
	changed.values = map[row]float64{}
	maps.Copy(changed.values, t.values)
	changed.values[row{name, phase}] = value
	return &changed
}

// Parts splits a metric at a phase, in one way or several. The caller must not change the map.
func (t *Trial) Parts(name, phase string) map[Part]float64 { return t.parts[row{name, phase}] }

// ScrapeCost estimates how much of a metric at a phase was spent on serving the harness.
func (t *Trial) ScrapeCost(name, phase string) float64 { return t.scrapeCosts[row{name, phase}] }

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

// Able returns the trials that count for a metric. An untimed one does not for a timing.
func Able(trials []*Trial, name string) []*Trial {
	timing := IsTiming(name)
	return lists.Filter(trials, func(t *Trial) bool { return !timing || !t.Record.Untimed })
}

// Trials measures trials of a folder.
func Trials(f *result.Folder, records []result.Trial) ([]*Trial, error) {
	return parallel.Map(records, func(_ int, record result.Trial) (*Trial, error) {
		r := newReader(f, record)
		return r.Trial, r.measure()
	})
}

// reader measures one trial, phase by phase.
type reader struct {
	*Trial
	folder *result.Folder
	module string
	// phase is the one that values are added to, and process the one that they come from, if the subject has several.
	phase, process string
	// roots counts the goroutines of each process's last profile by their root function.
	roots map[string]map[string]int64
}

func newReader(f *result.Folder, record result.Trial) *reader {
	r := &reader{folder: f, phase: result.AllPhases, roots: map[string]map[string]int64{}, Trial: &Trial{
		Record: record, Workers: map[string]map[string]float64{}, values: map[row]float64{}, scrapeCosts: map[row]float64{},
		parts: map[row]map[Part]float64{}, paths: map[row][]profiles.Path{}, files: map[row]string{}, lines: map[caller]map[string]float64{},
	}}
	if side := slices.IndexFunc(f.Run.Sides, func(s result.Side) bool { return s.Name == record.Side }); side >= 0 {
		r.module = f.Run.Sides[side].Module
	}
	return r
}

func (r *reader) measure() error {
	scraped, err := r.readScrapes()
	if err != nil {
		return err
	}
	// An imported trial has only levels: its counters cover a lifetime and a load that nobody knows.
	imported, ambiguous := r.folder.Run.Imported, ambiguousResources(r.folder.Trials)
	for _, p := range r.Record.Phases {
		r.phase, r.Workers[p.Name] = p.Name, map[string]float64{}
		for _, own := range p.ByProcess() {
			r.process = own.Process
			if err := r.levels(own, scraped); err != nil {
				return err
			}
			if !imported {
				maps.Copy(r.Workers[p.Name], scraped.pages[lastScrape(own)].By(maxWorkers, "controller"))
				r.counters(own, scraped)
				r.scrapeCost(own, scraped)
				r.spent(own, ambiguous)
			}
		}
		if r.process = ""; !imported {
			r.dropPartial(p)
			r.observed(p)
			r.latencies()
		}
	}
	if !imported {
		r.phase = result.AllPhases
		r.Inventory = takeInventory(r.Record, scraped)
		r.sumPhases()
		r.latencies()
	}
	if r.Record.Untimed {
		maps.DeleteFunc(r.values, func(at row, _ float64) bool { return IsTiming(at.metric) })
		maps.DeleteFunc(r.parts, func(at row, _ map[Part]float64) bool { return IsTiming(at.metric) })
	}
	return nil
}

// dropPartial leaves a sum unmeasured if a process lacks its part.
func (r *reader) dropPartial(p result.Phase) {
	for _, own := range p.Processes {
		unscraped := slices.ContainsFunc(own.Spans, func(span result.Span) bool { return span.Last == "" })
		maps.DeleteFunc(r.values, func(at row, _ float64) bool {
			f := FamilyOf(at.metric)
			return at.phase == p.Name && (unscraped && (f.sources != nil || at.metric == Controllers) ||
				!own.Down && own.Goroutines == "" && (f.Unit == "goroutines" || at.metric == LiveHeap))
		})
	}
}

// declare marks metrics as measured, even if nothing is added to them.
func (r *reader) declare(names ...string) {
	for _, name := range names {
		r.add(name, 0)
	}
}

func (r *reader) add(name string, amount float64, parts ...Part) {
	r.values[row{name, r.phase}] += amount
	// The times of controllers are read as being by controller alone.
	if r.process != "" && name != ReconcileTime && name != QueueWait {
		r.explain(row{name, r.phase}, Part{By: "process", Name: r.process}, amount)
	}
	for _, part := range parts {
		r.explain(row{name, r.phase}, part, amount)
	}
}

func (r *reader) explain(at row, part Part, amount float64) {
	if r.parts[at] == nil {
		r.parts[at] = map[Part]float64{}
	}
	r.parts[at][part] += amount
}

// sumPhases fills the phase "all" with each counter and tally that every phase measured.
func (r *reader) sumPhases() {
	for _, name := range Names([]*Trial{r.Trial}) {
		unmeasured := func(p result.Phase) bool { _, ok := r.Value(name, p.Name); return !ok }
		if kind := FamilyOf(name).Kind; kind != Counter && kind != Tally || slices.ContainsFunc(r.Record.Phases, unmeasured) {
			continue
		}
		for _, p := range r.Record.Phases {
			r.add(name, r.values[row{name, p.Name}])
			r.attribute(name, r.Parts(name, p.Name), 1, result.AllPhases)
		}
	}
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
