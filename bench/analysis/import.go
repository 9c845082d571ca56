package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/dumps"
	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/internal/scrape"
	"github.com/reconbench/reconbench/bench/result"
)

// ErrBadInput is wrapped by the errors of [Import] that its input caused.
var ErrBadInput = errors.New("bad input")

// importedPhase is the one phase of an imported run.
const importedPhase = "capture"

// Import writes a result folder in dir from profiles that were captured elsewhere. before and after are each a file,
// a folder that holds one sample, or a folder of such folders. Bad input leaves no folder. docs/compare.md has the formats.
func Import(before, after, dir string) (*result.Folder, error) {
	paths := []string{before, after}
	run := result.Run{
		Imported: true,
		Command:  []string{"reconbench", "diff", before, after},
		Workload: result.Workload{Phases: []string{importedPhase}, Unchecked: true},
	}
	var sides [2][]dumps.Sample
	for i, name := range sideNames(before, after) {
		var err error
		if sides[i], err = dumps.Load(paths[i]); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrBadInput, err)
		}
		run.Sides = append(run.Sides, describeSide(name, sides[i]))
		run.Trials = max(run.Trials, len(sides[i]))
	}
	if a, b := kinds(sides[0]), kinds(sides[1]); !slices.ContainsFunc(a, func(kind string) bool { return slices.Contains(b, kind) }) {
		return nil, fmt.Errorf("%w: %s holds a %s profile and %s a %s profile: compare two of one kind", ErrBadInput, before, a[0], after, b[0])
	}

	f, err := result.Create(dir, run)
	if err != nil {
		return nil, err
	}
	for round := range run.Trials {
		for i, samples := range sides {
			if round >= len(samples) {
				continue
			}
			trial := result.Trial{Side: run.Sides[i].Name, Round: round + 1, Position: i + 1, Attempt: 1}
			if err := addSample(f, trial, samples[round]); err != nil {
				return nil, err
			}
		}
	}
	return f, nil
}

// sideNames uses the names of two folders. Files are mostly named for their format, not for what they measured.
func sideNames(before, after string) []string {
	var names []string
	for _, path := range []string{before, after} {
		absolute, absErr := filepath.Abs(path)
		if info, err := os.Stat(path); err == nil && absErr == nil && info.IsDir() {
			names = append(names, filepath.Base(absolute))
		}
	}
	if len(names) < 2 || names[0] == names[1] {
		return []string{"before", "after"}
	}
	return names
}

func kinds(samples []dumps.Sample) []string {
	var kinds []string
	if slices.ContainsFunc(samples, func(s dumps.Sample) bool { return s.Goroutines != nil }) {
		kinds = append(kinds, "goroutine")
	}
	if slices.ContainsFunc(samples, func(s dumps.Sample) bool { return s.Heap != nil }) {
		kinds = append(kinds, "heap")
	}
	return kinds
}

func describeSide(name string, samples []dumps.Sample) result.Side {
	side := result.Side{Name: name}
	v := &side.Versions
	for _, sample := range samples {
		if metrics, err := scrape.Parse(sample.Metrics); err == nil {
			for _, series := range metrics["go_info"] {
				v.Go = cmp.Or(v.Go, series.Labels["version"])
			}
			procs, _ := metrics.Sum("go_sched_gomaxprocs_threads")
			gogc, _ := metrics.Sum("go_gc_gogc_percent")
			side.GOMAXPROCS, side.GOGC = cmp.Or(side.GOMAXPROCS, int(procs)), cmp.Or(side.GOGC, int(gogc))
		}
		for _, p := range []*profiles.Profile{sample.Goroutines, sample.Heap} {
			if p != nil {
				found := p.Versions()
				v.Go = cmp.Or(v.Go, found.Go)
				v.ControllerRuntime, v.ClientGo = cmp.Or(v.ControllerRuntime, found.ControllerRuntime), cmp.Or(v.ClientGo, found.ClientGo)
			}
		}
	}
	return side
}

func addSample(f *result.Folder, trial result.Trial, sample dumps.Sample) error {
	phase, captures := result.Phase{Name: importedPhase}, map[string][]byte{}
	var errs []error
	store := func(name string, p *profiles.Profile) string {
		if p == nil {
			return ""
		}
		data, err := p.Encode()
		captures[name], errs = data, append(errs, err)
		return name
	}
	phase.Goroutines, phase.Heap = store("goroutine.pb.gz", sample.Goroutines), store("heap.pb.gz", sample.Heap)
	if sample.Metrics != nil {
		phase.Spans = []result.Span{{Last: "metrics.txt"}}
		captures[phase.Spans[0].Last] = sample.Metrics
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	trial.Phases = []result.Phase{phase}
	return f.AddTrial(trial, captures)
}
