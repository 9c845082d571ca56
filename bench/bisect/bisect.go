// Package bisect finds the commits at which a metric, a fault or a behaviour changed.
//
// [Run] compares the two ends, and picks what to follow. It then halves the range, with as few trials a commit as the
// ends' noise allows, and confirms each culprit in a comparison with its parent. docs/statistics.md gives the rules.
package bisect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/internal/git"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/envtest/tempdir"
)

// Options describes a bisection.
type Options struct {
	// Commits runs from the good one to the bad one, as [Commits] lists them.
	Commits []result.Commit
	// Subject describes the side at a commit.
	Subject func(ctx context.Context, commit string) (bench.Subject, error)
	// Target names a metric, as NAME or NAME@PHASE, or a violation, finding or behaviour change. Empty is the worst thing
	// that sets the ends apart.
	Target string
	// Run is the pattern of each comparison. Its Sides are ignored, its Out is the bisection's folder, and its Log gets
	// a title for each run.
	Run bench.Options
}

// Commits lists the commits from good to bad, by first parents, of the repository around dir.
func Commits(ctx context.Context, dir, good, bad string) ([]result.Commit, error) {
	scratch, err := tempdir.New(os.TempDir(), "git")
	if err != nil {
		return nil, err
	}
	defer func() { _ = scratch.Remove() }()
	repo, err := git.Open(ctx, dir, scratch.Path)
	if err != nil {
		return nil, err
	}
	return repo.FirstParents(ctx, good, bad)
}

// Run bisects, and writes bisect.json. Every run that it makes is kept, so with Resume it repeats none.
func Run(ctx context.Context, o Options) (*result.Bisection, error) {
	if len(o.Commits) < 2 || o.Subject == nil {
		return nil, errors.New("a bisection needs two commits or more, and a subject")
	}
	if err := result.CheckVacant(o.Run.Out); err != nil && (!o.Run.Resume || !result.BisectionManifest.In(o.Run.Out)) {
		return nil, err
	}
	if o.Run.Series == nil {
		o.Run.Series = &envtest.Series{}
		defer o.Run.Series.Close() // all that it can leave is a folder, which the next start clears
	}
	r := &runner{Options: o}
	var err error
	if r.ends, err = r.run(ctx, o.Run, result.BisectEnds, "the two ends", 0, len(o.Commits)-1); err != nil {
		return nil, err
	}
	ends, err := analysis.Summarize(r.ends)
	if err != nil {
		return nil, err
	}
	b := &result.Bisection{Culprits: []string{}, Steps: []result.BisectStep{}, Commits: slices.Clone(o.Commits)}
	if b.Target, err = choose(ends, o.Target); err != nil {
		return nil, err
	}
	if b.Target == nil {
		return b, b.Save(o.Run.Out)
	}
	r.target = *b.Target
	b.Commits[0].Samples, b.Commits[len(b.Commits)-1].Samples = samples(ends, r.target)
	if s := (&search{measurer: r, rule: ruleFor(ends, r.target), commits: b.Commits}); s.rule != nil {
		if err := s.run(ctx); err != nil {
			return nil, fmt.Errorf("following %s: %w", r.target.Name, err)
		}
		b.Steps = s.steps
	}
	for _, step := range b.Steps {
		if step.IsCulprit() {
			b.Culprits = append(b.Culprits, b.Commits[step.By].ID)
		}
	}
	for i, c := range b.Commits {
		b.Commits[i].Median = stats.MedianOrNil(c.Samples)
	}
	return b, b.Save(o.Run.Out)
}
