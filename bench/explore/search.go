package explore

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"
	"time"

	"github.com/reconbench/reconbench/bench/internal/learn"

	"golang.org/x/sync/errgroup"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/internal/cases"
	"github.com/reconbench/reconbench/bench/internal/reach"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/syncmap"
)

const (
	batchSize = 40
	// A changed statement gets this many cases, and one that was only missed that many.
	casesPerChange, casesPerMiss = 24, 3
)

// search is used by one goroutine. Its trials run in the lab.
type search struct {
	*lab
	options  bench.Options
	found    *result.Exploration
	deadline time.Time
	corpus   string
	changes  []reach.Change
	// workloadDiffers is set if the workload has shown a behaviour change, and lags if the subject could not keep up with it.
	workloadDiffers, lags bool

	generator *cases.Generator
	planner   *cases.Planner
	// tried holds the keys of the cases and the refusals so far, and aimed counts those for each statement.
	tried map[string]bool
	aimed map[*reach.Statement]int
	// kept are the cases of the batches that reached new code. exhausted is set once their mutations have reached none.
	kept      []cases.Case
	exhausted bool
	// earlier are the cases that the last run kept, and created those of this run whose stories ended at their creation.
	earlier, created []cases.Case
	// sound are those on which neither side failed, in the order in which they were tried.
	sound []cases.Case
	// refusals has why the apiserver refused a case, by its key, and failed those too on which a side failed. answers are the cases that follow from those.
	refusals syncmap.Map[string, string]
	failed   syncmap.Map[string, bool]
	answers  []iter.Seq[cases.Case]
	// unsettled counts the cases that lacked a state to compare at some step.
	unsettled atomic.Int64
	// lastTook is the time of the last trial, and pace that of each of its new objects.
	lastTook, pace atomic.Int64
	rounds         int

	// known has the worst that has been seen under each name, and candidates wait to be confirmed.
	known      map[string]severity
	candidates []candidate
	confirmed  bool
	saved      []cases.Case
}

func (s *search) compares() bool { return len(s.programs) > 1 }

// hasTime reports whether a trial that took as long as the last would end in time.
func (s *search) hasTime() bool { return time.Until(s.deadline) > time.Duration(s.lastTook.Load()) }

// run has the workload measured beside the first batch. What it reaches counts only after that, so that the search does
// not depend on which ends first.
func (s *search) run(ctx context.Context, searches bool) error {
	s.report("measuring reach")
	if searches {
		if err := s.prepare(ctx); err != nil {
			return err
		}
	}
	sides := []int{len(s.programs) - 1}
	if slices.ContainsFunc(s.changes, func(c reach.Change) bool { return c.Removed && !c.Replaced }) {
		sides = append(sides, 0)
	}
	workload := make([]*observation, len(sides))
	group, first := errgroup.WithContext(ctx)
	for i, side := range sides {
		group.Go(func() error {
			plan, err := s.rig.PlanOf(side)
			if err == nil {
				workload[i], err = s.lab.run(first, side, plan)
			}
			return err
		})
	}
	if s.generator != nil {
		group.Go(func() error { return s.round(first) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	err := s.count(workload)
	for err == nil && s.generator != nil && s.hasTime() && !s.isDone() {
		err = s.round(ctx)
	}
	if err == nil && s.mayConfirm() {
		err = s.confirm(ctx)
	}
	// A case that ran twice may have been counted twice.
	if s.found.Unsettled = min(s.found.Cases, int(s.unsettled.Load())); !s.hasFailed() {
		s.found.Unconfirmed = len(lists.Filter(s.candidates, candidate.isWrong))
	}
	if s.generator != nil {
		cases.Keep(s.corpus, slices.Concat(s.saved, s.kept, s.earlier))
	}
	return err
}

func (s *search) round(ctx context.Context) error {
	next, mutations := s.next()
	if s.exhausted = len(next) == 0; s.exhausted {
		return nil
	}
	s.report(quantity.Tabular.Count(len(s.found.Findings), "finding"))
	before := s.head().Reach().Reached
	parts := s.parts(batch{cases: next, times: 1, optional: true})
	if s.compares() && len(parts) > s.atOnce(1) {
		// A slow subject gets through few whole stories, and most changes show in a new object.
		whole, brief := parts[0], parts[0]
		brief.cases, brief.last = next[len(whole.cases):], result.StepCreate
		again := lists.First(s.created, len(whole.cases))
		whole.cases, s.created = slices.Concat(whole.cases, again), slices.Concat(s.created[len(again):], brief.cases)
		parts, next, s.found.Cases = []batch{whole, brief}, slices.Concat(next, again), s.found.Cases-len(again)
	}
	shown, err := s.spread(ctx, parts)
	if err != nil {
		return err
	}
	s.planner.Pace = cmp.Or(time.Duration(s.pace.Load()), s.planner.Pace)
	s.answer(next)
	if s.found.Cases += len(shown); s.head().Reach().Reached > before {
		s.kept = append(s.kept, next...)
	} else {
		s.exhausted = mutations
	}
	s.rounds++
	s.collect(next, shown)
	s.sound = append(s.sound, lists.Filter(next, func(c cases.Case) bool {
		signs, tried := shown[c.Key()]
		_, failed := s.failed.Get(c.Key())
		return tried && !failed && !slices.ContainsFunc(signs, func(sign learn.Sign) bool { return sign.Kind != "" })
	})...)
	// A comparison ends at its first violation, so that is confirmed at once.
	for err == nil && s.compares() && s.mayConfirm() && slices.ContainsFunc(s.candidates, candidate.isWrong) {
		err = s.confirm(ctx)
	}
	return err
}

// answer follows up each new refusal.
func (s *search) answer(tried []cases.Case) {
	for _, c := range tried {
		if refusal, refused := s.refusals.Get(c.Key()); refused && !s.tried[refusal] {
			s.tried[refusal], s.answers = true, append(s.answers, s.generator.Answers(c, refusal))
		}
	}
}

func (s *search) hasFailed() bool {
	return s.compares() && slices.ContainsFunc(s.found.Findings, func(f result.CaseFinding) bool {
		return f.Kind != "" && (!f.Acceptable() || !s.options.Gate.Accepts(f.Name))
	})
}

// isDone ends a comparison whose changed code has all run once that has shown an effect, or has had a second batch.
func (s *search) isDone() bool {
	allRan := len(s.changes) > 0 && !slices.ContainsFunc(s.changes, func(c reach.Change) bool { return !c.Ran() && !c.Replaced })
	return s.exhausted || s.hasFailed() || allRan && (s.rounds > 1 || len(s.candidates)+len(s.found.Findings) > 0)
}

// next fills a batch: for the changed code first, and then for the code that has not run and for the schema at large.
func (s *search) next() (next []cases.Case, mutations bool) {
	size := batchSize
	if s.compares() {
		size = min(size, 4*s.room())
	}
	take := func(upTo int, stream iter.Seq[cases.Case]) {
		for c := range stream {
			if len(next) >= upTo {
				break
			}
			if !s.tried[c.Key()] && !c.IsControl() {
				s.tried[c.Key()], next = true, append(next, s.generator.WithEvent(c))
			}
		}
	}
	var missed, ran []reach.Target
	for _, c := range s.changes {
		if c.Ran() || c.Replaced {
			ran = append(ran, c.Target)
		} else {
			missed = append(missed, c.Target)
		}
	}
	if s.compares() {
		ran = append(ran, reach.Affected(s.programs[0], s.head())...)
	}
	take(size*3/4, s.aim(missed, casesPerChange))
	take(len(next)+size/8, cases.InTurn(s.answers...))
	take(size*7/8, s.aim(ran, casesPerChange))
	take(min(size, len(next)+size/4), slices.Values(s.earlier))
	if len(s.changes) == 0 {
		take((len(next)+size)/2, s.aim(s.head().Frontier(), casesPerMiss))
	}
	take(min(size, len(next)+size/4), s.generator.Events())
	if take(size, s.generator.Broad()); len(next) < size {
		mutations = true
		take(size, s.generator.Mutations(slices.Concat(s.kept, s.earlier), 2*size))
	}
	return next, mutations
}

// aim gives new cases for some statements in turn, up to a share for each. Those that have had fewest come first.
func (s *search) aim(targets []reach.Target, share int) iter.Seq[cases.Case] {
	targets = lists.Filter(targets, func(t reach.Target) bool { return s.aimed[t.Statement] < share })
	slices.SortStableFunc(targets, func(a, b reach.Target) int { return s.aimed[a.Statement] - s.aimed[b.Statement] })
	return cases.InTurn(lists.Map(lists.First(targets, batchSize), func(t reach.Target) iter.Seq[cases.Case] {
		return func(yield func(cases.Case) bool) {
			for c := range s.generator.Aimed(t.In.Guards(t.Statement)) {
				if s.tried[c.Key()] {
					continue
				}
				if s.aimed[t.Statement]++; !yield(c) || s.aimed[t.Statement] == share {
					return
				}
			}
			s.aimed[t.Statement] = share
		}
	})...)
}

func (s *search) report(stage string) {
	if s.options.Progress != nil {
		s.options.Progress(bench.Progress{Search: fmt.Sprintf("%s, %s", quantity.Tabular.Count(s.found.Cases, "case"), stage), Left: max(0, time.Until(s.deadline))})
	}
}
