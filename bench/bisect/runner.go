package bisect

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/result"
)

// runner measures commits on a cluster. Each of its runs is an ordinary result folder.
type runner struct {
	Options
	target result.Target
	// ends is the comparison of the good commit with the bad one.
	ends *result.Folder
}

func (r *runner) short(commit int) string { return fmt.Sprintf("%.10s", r.Commits[commit].ID) }

// run makes or completes the run in a folder of the bisection's.
func (r *runner) run(ctx context.Context, o bench.Options, dir, title string, commits ...int) (*result.Folder, error) {
	o.Out, o.Resume, o.Sides, o.Follows = filepath.Join(r.Run.Out, dir), true, nil, r.ends
	for _, commit := range commits {
		side, err := r.Subject(ctx, r.Commits[commit].ID)
		if err != nil {
			return nil, fmt.Errorf("the commit %s %w: %w", r.short(commit), bench.ErrBuild, err)
		}
		side.Name = r.short(commit)
		o.Sides = append(o.Sides, side)
	}
	if o.Log != nil {
		fmt.Fprintln(o.Log, title)
	}
	folder, err := bench.Run(ctx, o)
	if err != nil {
		return folder, err
	}
	// Read back, so that a resumed bisection decides as this one did.
	return result.Open(o.Out)
}

func (r *runner) probe(ctx context.Context, commit, round int) (float64, error) {
	o := r.Run
	o.Quick, o.Trials, o.Gate, o.Profiles = true, 0, nil, nil
	dir := path.Join("commits", fmt.Sprintf("%s-%d", r.short(commit), round))
	folder, err := r.run(ctx, o, dir, fmt.Sprintf("commit %d of %d, %s", commit, len(r.Commits)-1, r.short(commit)), commit)
	switch {
	case err == nil:
	case ctx.Err() == nil && errors.Is(err, bench.ErrBuild):
		return 0, skipError("it does not build")
	case ctx.Err() == nil && subjectFailed(folder):
		reason, _, _ := strings.Cut(folder.Trials[len(folder.Trials)-1].Invalid, "\n")
		return 0, skipError("it does not run: " + reason)
	default:
		return 0, err
	}
	summary, err := analysis.Summarize(r.againstGood(folder, dir))
	if err != nil {
		return 0, err
	}
	// A controller that never ran costs nothing and breaks every rule, which says nothing of any other target.
	if f, idle := summary.NeverStarted(summary.Sides[1]); idle && r.target.Name != findingName(f) {
		return 0, skipError("its controller never starts")
	}
	if _, own := samples(summary, r.target); len(own) > 0 {
		return own[0], nil
	}
	return 0, skipError("it has no figure for " + r.target.Name)
}

// subjectFailed tells a side that cannot run from a cluster that did not start, and from a machine that is too busy.
func subjectFailed(f *result.Folder) bool {
	if f == nil || len(f.Trials) == 0 || f.Run.Sides[0].Versions.APIServer == "" {
		return false
	}
	last := slices.MaxFunc(f.Trials, func(a, b result.Trial) int { return a.Started.Compare(b.Started) })
	return last.Invalid != "" && !last.Lagged
}

func (r *runner) compare(ctx context.Context, earlier, later int) (comparison, error) {
	c, folder := comparison{dir: result.BisectEnds}, r.ends
	if earlier > 0 || later < len(r.Commits)-1 {
		c.dir = path.Join("comparisons", r.short(earlier)+"-"+r.short(later))
		var err error
		if folder, err = r.run(ctx, r.Run, c.dir, r.short(later)+" against "+r.short(earlier), earlier, later); ctx.Err() == nil && err != nil && subjectFailed(folder) {
			return c, skipError("one of them does not always run")
		} else if err != nil {
			return c, err
		}
	}
	// Each is held to the good end, since what both of them show would not set them apart.
	for side, into := range []*[]float64{&c.earlier, &c.later} {
		alone := *folder
		alone.Run.Sides = folder.Run.Sides[side : side+1]
		summary, err := analysis.Summarize(r.againstGood(&alone, c.dir))
		if err != nil {
			return c, err
		}
		_, *into = samples(summary, r.target)
	}
	return c, nil
}

// againstGood sets the trials of a folder's first side against those of the good end, with no file copied.
func (r *runner) againstGood(f *result.Folder, dir string) *result.Folder {
	joined := &result.Folder{Dir: r.Run.Out, Run: r.ends.Run}
	joined.Run.Sides, joined.Run.Grants = nil, nil
	for i, part := range []struct {
		*result.Folder
		dir string
	}{{r.ends, result.BisectEnds}, {f, dir}} {
		side := part.Run.Sides[0]
		trials := slices.DeleteFunc(slices.Clone(part.Trials), func(t result.Trial) bool { return t.Side != side.Name || t.Attribution })
		side.Name = []string{"good", "commit"}[i]
		for _, t := range trials {
			t.Side, t.Dir = side.Name, path.Join(part.dir, t.Dir)
			joined.Trials = append(joined.Trials, t)
		}
		joined.Run.Sides = append(joined.Run.Sides, side)
	}
	return joined
}
