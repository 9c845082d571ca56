package explore

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/internal/cases"
	"github.com/reconbench/reconbench/bench/internal/reach"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
)

const (
	batchSize = 40
	// A changed statement gets this many cases, one that was only missed that many, and mostTargets share a batch.
	casesPerChange, casesPerMiss, mostTargets = 24, 3, 20
)

// search is used by one goroutine. Its trials run in the lab.
type search struct {
	*lab
	options  bench.Options
	found    *result.Exploration
	deadline time.Time
	changes  []reach.Change

	generator *cases.Generator
	planner   *cases.Planner
	// tried holds the keys of the cases so far, and aimed counts those for each statement.
	tried map[string]bool
	aimed map[*reach.Statement]int
	// kept are the cases of the batches that reached new code. exhausted is set once their mutations have reached none.
	kept      []cases.Case
	exhausted bool
	rounds    int

	// known has the worst that has been seen under each name, and candidates wait to be confirmed.
	known      map[string]severity
	candidates []candidate
	saved      int
}

func (s *search) compares() bool { return len(s.programs) > 1 }

func (s *search) hasTime() bool { return time.Now().Before(s.deadline) }

// run has the workload measured beside the first batch. What it reaches counts only after that, so that the search does
// not depend on which ends first.
func (s *search) run(ctx context.Context, searches bool) error {
	s.report("measuring reach")
	var workload [][]*observation
	group, first := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		workload, err = s.runUncounted(first, s.rig.Plan, 1)
		return err
	})
	group.Go(func() error {
		if !searches {
			return nil
		}
		if err := s.prepare(first); err != nil || s.generator == nil {
			return err
		}
		return s.round(first)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	err := s.count(workload)
	for err == nil && s.generator != nil && s.hasTime() && !s.isDone() {
		err = s.round(ctx)
	}
	if err != nil || s.hasFailed() {
		return err
	}
	return s.confirm(ctx)
}

// prepare runs each sample as it is. It leaves no generator if no sample can be the start of a case.
func (s *search) prepare(ctx context.Context) error {
	samples, err := cases.Samples(s.rig.Plan, s.rig.CRDs(len(s.programs)-1))
	if err != nil || len(samples) == 0 {
		s.found.Limit = "the workload has no custom resource of which there can be copies"
		return err
	}
	if s.planner, err = cases.NewPlanner(s.rig.Plan, samples, s.scratch); err != nil {
		return err
	}
	var controls []cases.Case
	for _, sample := range samples {
		controls = append(controls, cases.Case{Sample: sample})
	}
	plan, err := s.planner.Plan(controls, result.StepCreate, 0)
	if err != nil {
		return err
	}
	sides, err := s.runAll(ctx, plan, 1)
	if err != nil {
		return err
	}
	samples = nil
	var took time.Duration
	for i, c := range controls {
		name := cases.Name(c, i)
		children, written := sides[0][0].children[name]
		if written && !slices.ContainsFunc(slices.Concat(sides...), func(o *observation) bool { return o.fatal != nil || o.isSpoiledBy(name) }) {
			c.Sample.Workloads, c.Sample.PodLabel = children.workloads, children.podLabel
			samples, took = append(samples, c.Sample), max(took, children.took)
		}
	}
	if len(samples) == 0 {
		s.found.Limit = "the subject fails on the workload's own objects, or writes nothing for them"
		return nil
	}
	if s.planner, err = cases.NewPlanner(s.rig.Plan, samples, s.scratch); err != nil {
		return err
	}
	s.planner.Pace = took / time.Duration(len(samples))
	shown, err := examples(s.options.Sides[len(s.programs)-1].Dir, samples)
	if err != nil {
		return err
	}
	s.generator, err = cases.NewGenerator(samples, shown, s.head().Texts(), s.rig.Plan.Seed)
	return err
}

func (s *search) round(ctx context.Context) error {
	next, mutations := s.next()
	if s.exhausted = len(next) == 0; s.exhausted {
		return nil
	}
	s.report(quantity.Tabular.Count(len(s.found.Findings), "finding"))
	before := s.head().Reach().Reached
	shown, err := s.spread(ctx, batch{cases: next, times: 1, optional: true})
	if err != nil {
		return err
	}
	if s.found.Cases += len(shown); s.head().Reach().Reached > before {
		s.kept = append(s.kept, next...)
	} else {
		s.exhausted = mutations
	}
	s.rounds++
	s.collect(next, shown)
	// A comparison ends at its first violation, so that is confirmed at once.
	if s.compares() && slices.ContainsFunc(s.candidates, func(c candidate) bool { return severityOf(c.CaseFinding) >= violation }) {
		return s.confirm(ctx)
	}
	return nil
}

func (s *search) hasFailed() bool {
	return s.compares() && slices.ContainsFunc(s.found.Findings, func(f result.CaseFinding) bool {
		return f.Kind != "" && (!f.Acceptable() || !s.options.Gate.Accepts(f.Name))
	})
}

// isDone ends a comparison whose changed code has all run once that has shown an effect, or has had a second batch.
func (s *search) isDone() bool {
	allRan := len(s.changes) > 0 && !slices.ContainsFunc(s.changes, func(c reach.Change) bool { return !c.Ran() })
	return s.exhausted || s.hasFailed() || allRan && (s.rounds > 1 || len(s.candidates)+len(s.found.Findings) > 0)
}

// next fills a batch: for the changed code first, and then for the code that has not run and for the schema at large.
func (s *search) next() (next []cases.Case, mutations bool) {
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
	if s.rounds == 0 {
		take(batchSize/2, s.generator.Events())
	}
	var missed, ran, frontier []iter.Seq[cases.Case]
	for _, c := range s.changes {
		if c.Ran() {
			ran = s.aim(ran, c.In, c.Statement, casesPerChange)
		} else {
			missed = s.aim(missed, c.In, c.Statement, casesPerChange)
		}
	}
	if s.compares() {
		for _, statement := range reach.Affected(s.programs[0], s.head()) {
			ran = s.aim(ran, s.head(), statement, casesPerChange)
		}
	}
	take(batchSize*3/4, cases.InTurn(missed...))
	take(batchSize, cases.InTurn(ran...))
	if len(s.changes) == 0 {
		for _, statement := range s.head().Frontier() {
			frontier = s.aim(frontier, s.head(), statement, casesPerMiss)
		}
		take((len(next)+batchSize)/2, cases.InTurn(frontier...))
	}
	if take(batchSize, s.generator.Broad()); len(next) < batchSize {
		mutations = true
		take(batchSize, s.generator.Mutations(s.kept, 2*batchSize))
	}
	return next, mutations
}

// aim adds the stream of cases for a statement, unless that has had its share.
func (s *search) aim(streams []iter.Seq[cases.Case], in *reach.Program, statement *reach.Statement, share int) []iter.Seq[cases.Case] {
	if len(streams) == mostTargets || s.aimed[statement] >= share {
		return streams
	}
	return append(streams, func(yield func(cases.Case) bool) {
		for c := range s.generator.Aimed(in.Guards(statement)) {
			if s.tried[c.Key()] {
				continue
			}
			if s.aimed[statement] >= share || !yield(c) {
				return
			}
			s.aimed[statement]++
		}
		s.aimed[statement] = share
	})
}

func (s *search) report(stage string) {
	if s.options.Progress != nil {
		s.options.Progress(bench.Progress{Search: fmt.Sprintf("%s, %s", quantity.Tabular.Count(s.found.Cases, "case"), stage), Left: max(0, time.Until(s.deadline))})
	}
}
