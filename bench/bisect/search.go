package bisect

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
)

// maxProbes is the most trials that a commit gets, one at a time, before the search gives up on placing it.
const maxProbes = 8

// measurer runs commits, which it knows by index.
type measurer interface {
	// probe runs a commit's next trial. The error is a [skipError] if the commit cannot be measured.
	probe(ctx context.Context, commit, round int) (float64, error)
	// compare runs two commits in alternating trials. It too may fail with a [skipError].
	compare(ctx context.Context, earlier, later int) (comparison, error)
}

type comparison struct {
	dir            string
	earlier, later []float64
}

// skipError says why a commit cannot be measured.
type skipError string

func (e skipError) Error() string { return string(e) }

type search struct {
	measurer
	rule
	commits []result.Commit
	steps   []result.BisectStep
}

// end is a commit, with the samples that stand for its level. They may be those of a commit that it is like.
type end struct {
	commit int
	level  []float64
}

func (s *search) run(ctx context.Context) error {
	last := len(s.commits) - 1
	err := s.between(ctx, end{0, s.commits[0].Samples}, end{last, s.commits[last].Samples})
	slices.SortFunc(s.steps, func(a, b result.BisectStep) int { return cmp.Compare(a.After, b.After) })
	return err
}

// between finds the steps between two commits that differ.
func (s *search) between(ctx context.Context, from, to end) error {
	low, high := from, to
	for {
		middle, found := s.middle(low.commit, high.commit)
		if !found {
			return s.confirm(ctx, from, to, low.commit, high.commit)
		}
		position, err := s.locate(ctx, middle, low.level, high.level)
		var skip skipError
		switch own := (end{middle, s.commits[middle].Samples}); {
		case errors.As(err, &skip):
			s.commits[middle].Skipped = skip.Error()
		case err != nil:
			return err
		case position == likeEarlier:
			low.commit = middle
		case position == likeLater:
			high.commit = middle
		case position == likeNeither:
			if err := s.between(ctx, low, own); err != nil {
				return err
			}
			return s.between(ctx, own, high)
		default:
			s.steps = append(s.steps, result.BisectStep{After: low.commit, By: high.commit})
			return nil
		}
	}
}

// middle returns the commit nearest the middle of those between two, that is not known to be broken.
func (s *search) middle(low, high int) (commit int, found bool) {
	distance := func(i int) int { return max(2*i-low-high, low+high-2*i) }
	for i := low + 1; i < high; i++ {
		if s.commits[i].Skipped == "" && (!found || distance(i) < distance(commit)) {
			commit, found = i, true
		}
	}
	return commit, found
}

// locate adds trials to a commit until it can be placed.
func (s *search) locate(ctx context.Context, commit int, earlier, later []float64) (position, error) {
	for c := &s.commits[commit]; ; {
		if len(c.Samples) > 0 {
			if position := s.place(c.Samples, earlier, later); position != unclear || len(c.Samples) >= maxProbes {
				return position, nil
			}
		}
		sample, err := s.probe(ctx, commit, len(c.Samples)+1)
		if err != nil {
			return unclear, err
		}
		c.Samples = append(c.Samples, sample)
	}
}

// confirm compares the two commits that the search ended at, in trials of their own. It then searches on wherever those
// leave a change unexplained, which finds a second culprit, and corrects a wrong turn.
func (s *search) confirm(ctx context.Context, from, to end, low, high int) error {
	c, err := s.compare(ctx, low, high)
	if errors.As(err, new(skipError)) {
		s.steps = append(s.steps, result.BisectStep{After: low, By: high})
		return nil
	} else if err != nil {
		return err
	}
	if last := len(s.commits) - 1; low > 0 || high < last { // Otherwise these are the ends' own samples.
		s.commits[low].Samples, s.commits[high].Samples = slices.Concat(s.commits[low].Samples, c.earlier), slices.Concat(s.commits[high].Samples, c.later)
	}
	steps := len(s.steps)
	if s.rose(c.earlier, c.later) {
		s.steps = append(s.steps, result.BisectStep{After: low, By: high, Comparison: c.dir})
	}
	for _, rest := range [][2]end{{from, {low, c.earlier}}, {{high, c.later}, to}} {
		if rest[0].commit < rest[1].commit && s.rose(rest[0].level, rest[1].level) {
			if err := s.between(ctx, rest[0], rest[1]); err != nil {
				return err
			}
		}
	}
	if len(s.steps) == steps {
		s.steps = append(s.steps, result.BisectStep{After: from.commit, By: to.commit})
	}
	return nil
}
