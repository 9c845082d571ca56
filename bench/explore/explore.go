// Package explore measures which of a subject's statements run, and searches for the inputs that reach more of them.
//
// [Run] builds the sides again with coverage, and runs the workload on them once. It then runs batches of cases, each
// aimed at the statements that have not run, and at the changed ones first. What a case shows is run again, shrunk to the
// smallest input, and saved as a workload. Last, the head takes over the base's objects.
// docs/correctness.md gives the rules.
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
// the first. If the run ended with a failure, it only compares the CRDs.
func Run(ctx context.Context, o bench.Options, folder *result.Folder, failure error, budget time.Duration) error {
	if o.Shard.Index > 1 || result.ExplorationManifest.In(o.Out) {
		return nil
	}
	summary, err := analysis.Summarize(folder)
	if err != nil {
		return err
	}
	through := failure == nil && getsThrough(summary)
	found := &result.Exploration{Findings: []result.CaseFinding{}, Unmeasured: whyNot(o, through)}
	s := &search{options: o, found: found, workloadDiffers: len(summary.Behaviour) > 0, lags: len(folder.Trials) > 0 && lags(folder.Trials[0])}
	if len(summary.NewViolations) > 0 || len(summary.Crashes) > 0 {
		budget, found.Limit = 0, "the workload shows a fault already"
	}
	var changes []result.CaseFinding
	if len(o.Sides) == 2 && !o.NoUpgrade {
		found.Upgrade = &result.Upgrade{Fields: []string{}, Limit: o.WhyNoUpgrade()}
		if !through || slices.ContainsFunc(summary.Crashes, func(c result.Crash) bool { return c.New }) {
			found.Upgrade.Limit = "a side does not get through the workload"
		}
		if changes, err = crdChanges(o); err != nil {
			return err
		}
	}
	// A run that has failed can be resumed, unless a CRD is why it failed.
	if failure != nil && !slices.ContainsFunc(changes, func(f result.CaseFinding) bool { return f.Kind != "" }) {
		return nil
	}
	if found.Unmeasured == "" {
		err = s.withLab(ctx, true, func(ctx context.Context) error { return s.explore(ctx, budget) })
	}
	if errors.Is(err, bench.ErrBuild) && ctx.Err() == nil {
		_, cause, _ := strings.Cut(err.Error(), bench.ErrBuild.Error()+": ")
		found.Unmeasured, err = "it does not build with coverage: "+strings.Join(strings.Fields(cause), " "), nil
	}
	if err == nil && s.lab == nil && s.upgrades() {
		err = s.withLab(ctx, false, s.tryUpgrade)
	}
	if err != nil {
		return fmt.Errorf("trying the cases and the upgrade: %w", err)
	}
	found.Findings = append(found.Findings, changes...)
	return result.ExplorationManifest.Write(o.Out, found)
}

func (s *search) upgrades() bool { return s.found.Upgrade != nil && s.found.Upgrade.Limit == "" }

func getsThrough(summary *result.Summary) bool {
	neverStarted := func(side string) bool { _, never := summary.NeverStarted(side); return never }
	headBroken := func(c result.Caveat) bool { return c.Kind == result.CaveatNeverConverges && c.Side != summary.Sides[0] }
	return !slices.Contains(summary.Trials, 0) && !slices.ContainsFunc(summary.Sides, neverStarted) && !slices.ContainsFunc(summary.Caveats, headBroken)
}

// lags reports whether the subject was behind with its queue at most checkpoints.
func lags(t result.Trial) bool {
	return 2*len(lists.Filter(t.Phases, func(p result.Phase) bool { return p.Backlogged })) > len(t.Phases)
}

func whyNot(o bench.Options, getsThrough bool) string {
	switch {
	case slices.ContainsFunc(o.Sides, func(side bench.Subject) bool { return !side.CanCover() }):
		return "only a subject file with a package can be built with coverage"
	case o.Existing != nil:
		return "no made-up object is sent to an existing cluster"
	case !getsThrough:
		return "it does not get through the workload"
	}
	return ""
}

func (s *search) withLab(ctx context.Context, covered bool, work func(context.Context) error) error {
	scratch, err := tempdir.New(os.TempDir(), "cases")
	if err != nil {
		return err
	}
	defer func() { _ = scratch.Remove() }()
	if err := os.RemoveAll(filepath.Join(s.options.Out, result.CasesDir)); err != nil { // of a search that was killed
		return err
	}
	if s.lab, err = openLab(ctx, s.options, scratch.Path, covered); err != nil {
		return err
	}
	defer s.rig.Close()
	return work(ctx)
}

func (s *search) explore(ctx context.Context, budget time.Duration) (err error) {
	o, l, found := s.options, s.lab, s.found
	if s.corpus, err = corpusFile(); err != nil {
		return fmt.Errorf("finding the cases of earlier runs: %w", err)
	}
	began := time.Now()
	s.deadline = began.Add(budget)
	s.tried, s.aimed, s.known = map[string]bool{}, map[*reach.Statement]int{}, map[string]severity{}
	if len(l.programs) > 1 {
		s.changes = reach.Changes(l.programs[0], l.head())
	}
	if err := s.run(ctx, budget > 0 && !l.rig.Alike()); err != nil {
		return err
	}
	if found.Seconds = time.Since(began).Seconds(); s.upgrades() {
		if err := s.tryUpgrade(ctx); err != nil {
			return err
		}
	}
	if !l.head().Measured() {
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
