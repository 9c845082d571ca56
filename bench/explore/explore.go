// Package explore measures which of a subject's statements run, and searches for the inputs that reach more of them.
//
// [Run] builds the sides again with coverage, and runs the workload on them once. It then runs batches of cases, each
// aimed at the statements that have not run, and at the changed ones first. What a case shows is run again, shrunk to the
// smallest input, and saved as a workload. docs/cases.md gives the rules.
package explore

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/internal/reach"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest/tempdir"
	"github.com/reconbench/reconbench/internal/cachedir"
	"github.com/reconbench/reconbench/internal/lists"
)

// DefaultBudget is the time after which no batch of cases begins.
const DefaultBudget = 2 * time.Minute

// Run explores the one or two sides of a run that has ended, and adds what it finds to the run's folder. With a budget
// of zero it measures only what the workload reaches. It leaves alone a folder that has been explored, and any shard but
// the first.
func Run(ctx context.Context, o bench.Options, folder *result.Folder, budget time.Duration) error {
	if o.Shard.Index > 1 || result.ExplorationManifest.In(o.Out) {
		return nil
	}
	summary, err := analysis.Summarize(folder)
	if err != nil {
		return err
	}
	found := &result.Exploration{Findings: []result.CaseFinding{}, Unmeasured: whyNot(o, summary)}
	if len(summary.NewViolations) > 0 || len(summary.Crashes) > 0 {
		budget, found.Limit = 0, "the workload shows a fault already"
	}
	if found.Unmeasured == "" {
		err = explore(ctx, &search{options: o, found: found, workloadDiffers: len(summary.Behaviour) > 0, lags: lags(folder.Trials[0])}, budget)
	}
	if errors.Is(err, bench.ErrBuild) && ctx.Err() == nil {
		_, cause, _ := strings.Cut(err.Error(), bench.ErrBuild.Error()+": ")
		found.Unmeasured = "it does not build with coverage: " + strings.Join(strings.Fields(cause), " ")
	} else if err != nil {
		return fmt.Errorf("searching for cases: %w", err)
	}
	return result.ExplorationManifest.Write(o.Out, found)
}

// lags reports whether the subject was behind with its queue at most checkpoints.
func lags(t result.Trial) bool {
	return 2*len(lists.Filter(t.Phases, func(p result.Phase) bool { return p.Backlogged })) > len(t.Phases)
}

func whyNot(o bench.Options, summary *result.Summary) string {
	neverStarted := func(side string) bool { _, never := summary.NeverStarted(side); return never }
	switch {
	case slices.ContainsFunc(o.Sides, func(side bench.Subject) bool { return !side.CanCover() }):
		return "only a subject file with a package can be built with coverage"
	case o.Existing != nil:
		return "no made-up object is sent to an existing cluster"
	case slices.Contains(summary.Trials, 0) || slices.ContainsFunc(summary.Sides, neverStarted):
		return "it does not get through the workload"
	}
	return ""
}

func explore(ctx context.Context, s *search, budget time.Duration) error {
	o, found := s.options, s.found
	scratch, err := tempdir.New(os.TempDir(), "cases")
	if err != nil {
		return err
	}
	defer func() { _ = scratch.Remove() }()
	if err := os.RemoveAll(filepath.Join(o.Out, result.CasesDir)); err != nil { // of a search that was killed
		return err
	}
	l, err := openLab(ctx, o, scratch.Path)
	if err != nil {
		return err
	}
	defer l.rig.Close()
	if s.corpus, err = corpusFile(); err != nil {
		return fmt.Errorf("finding the cases of earlier runs: %w", err)
	}
	began := time.Now()
	s.lab, s.deadline = l, began.Add(budget)
	s.tried, s.aimed, s.known = map[string]bool{}, map[*reach.Statement]int{}, map[string]severity{}
	if len(l.programs) > 1 {
		s.changes = reach.Changes(l.programs[0], l.head())
	}
	if err := s.run(ctx, budget > 0 && !l.rig.Alike()); err != nil {
		return err
	}
	if found.Seconds = time.Since(began).Seconds(); !l.head().Measured() {
		found.Unmeasured = "its build with coverage wrote no counters"
		return nil
	}
	if found.Reach = l.head().Reach(); len(l.programs) > 1 {
		found.Reach.Changed = reach.Count(s.changes)
	}
	return os.WriteFile(filepath.Join(o.Out, result.ProfileFile), l.head().Write(), 0o644)
}

// corpusFile is where the runs in the current folder keep their cases.
func corpusFile() (string, error) {
	dir, err := cachedir.Expiring("cases")
	if err != nil {
		return "", err
	}
	project, err := os.Getwd()
	return filepath.Join(dir, fmt.Sprintf("%.8x.json", sha256.Sum256([]byte(project)))), err
}
