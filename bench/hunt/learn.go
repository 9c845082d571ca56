package hunt

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
)

const (
	cleanRuns = 3
	// learningShare is the part of the budget after which no story is begun.
	learningShare = 0.4
)

// learned is what the clean runs agree on about a step.
type learned struct {
	// writes are those that every run stored, in the first one's order.
	writes []fault.Trigger
	// changed names the resources that the subject watches and that changed. own is the story's object's, if among them.
	changed []string
	own     string
	// fields are those that the step sets.
	fields []string
	// rollsOut is set if the step started Pods.
	rollsOut bool
	// busy is set if the subject did not go quiet.
	busy bool
	took time.Duration
	// unsteady holds the expectations that later runs without a fault have not met.
	unsteady map[history.Expectation]bool
}

// learn runs the stories clean: together where that works, and otherwise one by one.
func (h *hunter) learn(ctx context.Context) error {
	h.stories = storiesOf(h.Run)
	cutoff := time.Now().Add(time.Duration(learningShare * float64(time.Until(h.lab.deadline))))
	var groups [][]*story
	for _, alike := range lists.GroupBy(h.stories, func(s *story) [2]bool { return [2]bool{s.shares(), s.upgradeStep() < 0} }) {
		if alike[0].shares() {
			groups = slices.AppendSeq(groups, slices.Chunk(alike, mostPlans))
		} else {
			groups = append(groups, apart(alike)...)
		}
	}
	learning := 0
	err := h.work(ctx, func() job {
		for len(groups) > 0 {
			group := groups[0]
			if groups = groups[1:]; group[0] != h.stories[0] && time.Now().After(cutoff) && !result.RunManifest.In(h.cleanFolder(group, 0)) {
				for _, s := range group {
					s.clean, s.limit = nil, "the budget had no time to learn it"
				}
				continue
			}
			learning += len(group)
			return func(ctx context.Context) (func() error, error) {
				if group[0].shares() {
					again, note, err := h.learnTogether(ctx, group)
					return func() error {
						groups, learning, h.note = append(groups, again...), learning-len(group), note
						return nil
					}, err
				}
				runaway, err := h.learnAlone(ctx, group[0])
				return func() error {
					if learning--; runaway != nil {
						return h.keep(runaway)
					}
					return nil
				}, err
			}
		}
		return nil
	}, func() string { return fmt.Sprintf("learning %d of %d stories", learning, len(h.stories)) })
	if err != nil {
		return err
	}
	h.record.Stories = nil
	for _, s := range h.stories {
		told := result.Story{Object: s.object.String(), Operations: operations(s.steps), Searched: len(operations(s.steps[:len(s.clean)])), Limit: s.limit}
		told.StatusIgnored, told.Shared = s.limited && told.Searched > 0, s.shares()
		told.Unsettled = operations(lists.Filter(s.steps[:len(s.clean)], func(at step) bool { return s.clean[at.id].busy && len(s.expectations(at.id, at.id, -1)) == 0 }))
		h.record.Stories = append(h.record.Stories, told)
	}
	return nil
}

// apart gives each story a group of its own, and its own names back.
func apart(stories []*story) [][]*story {
	return lists.Map(stories, func(s *story) []*story {
		if s.shares() {
			s.steps, s.alone, s.limited, s.errors = s.alone, nil, false, nil
		}
		return []*story{s}
	})
}

// learnAlone returns a candidate if the subject runs away with no fault.
func (h *hunter) learnAlone(ctx context.Context, s *story) (*candidate, error) {
	group, clean := []*story{s}, cleanScenario(s, h.Run.Plan.Linger, h.Patience)
	first, err := h.lab.runOnce(ctx, clean, h.cleanFolder(group, 0))
	if err != nil {
		return nil, err
	}
	if runaway, err := h.lab.examineRunaway(ctx, clean, first); err != nil || runaway != nil {
		s.clean, s.limit = nil, "with no fault, the subject is in a hot loop"
		return runaway, err
	}
	if !s.conclude([]*observation{first}) {
		return nil, nil
	}
	clean.steps = s.steps[:len(s.clean)]
	for i, c := range s.clean {
		clean.wait[i] = waitFor(c.took)
	}
	runs, err := h.runClean(ctx, group, 1, func(int) runnable { return clean })
	if runs[0] = first; err == nil {
		s.conclude(runs)
	}
	return nil, err
}

// learnTogether returns the groups that must be learned again, because they were too large or cannot share a cluster.
// Each run has other tags, which shows what follows from a name.
func (h *hunter) learnTogether(ctx context.Context, group []*story) (again [][]*story, note string, err error) {
	linger := h.Run.Plan.Linger + time.Duration(len(group))*timePerPlan
	companies := make([]company, cleanRuns)
	for run := range companies {
		companies[run].still = linger + leastTimeout
		for i, s := range group {
			anchor := s.upgradeStep()
			if anchor < 0 {
				anchor = slices.IndexFunc(s.steps, func(at step) bool { return !at.setUp })
			}
			companies[run].add(cleanScenario(s, linger, h.Patience), run*mostPlans+i, anchor)
		}
	}
	runs, err := h.runClean(ctx, group, 0, func(run int) runnable { return companies[run] })
	if err != nil {
		return nil, "", err
	}
	failed := slices.ContainsFunc(runs, func(o *observation) bool { return o.trial.Invalid != "" || o.crashed() || o.runawayPhase() >= 0 })
	common, bySet := companies[0].commonWrite(runs), lists.GroupBy(group, func(s *story) string { return s.object.Create.Set })
	limited, behind := slices.ContainsFunc(runs, func(o *observation) bool { return o.limited }), slices.ContainsFunc(runs, (*observation).backlogged)
	switch {
	case limited && behind: // Its workers wait for the application, and so would hold up even a small group.
		return apart(group), "", nil
	case (failed || common != "" || limited) && len(bySet) > 1:
		return bySet, "", nil
	case failed:
		return apart(group), "", nil
	case common != "":
		return apart(group), fmt.Sprintf("Plans of %s cannot share a cluster, because the write “%s” belongs to no one object.", group[0].object.Create.Set, common), nil
	case len(group) > 1 && behind:
		return [][]*story{group[:len(group)/2], group[len(group)/2:]}, "", nil
	}
	parts := make([][]*observation, cleanRuns)
	for run, o := range runs {
		parts[run] = companies[run].split(o, anyTag)
	}
	for i, s := range group {
		own := lists.Map(parts, func(run []*observation) *observation { return run[i] })
		// What went wrong may be the doing of the tag, or of the company.
		if !s.conclude(own) || s.limit != "" || slices.ContainsFunc(own, func(o *observation) bool { return o.refusal != "" }) {
			again = append(again, apart(group[i:i+1])...)
		}
	}
	return again, "", nil
}

// runClean makes the runs from one on, at the same time.
func (h *hunter) runClean(ctx context.Context, group []*story, from int, plan func(run int) runnable) ([]*observation, error) {
	runs := make([]*observation, cleanRuns)
	trials, ctx := errgroup.WithContext(ctx)
	for run := from; run < cleanRuns; run++ {
		trials.Go(func() (err error) {
			runs[run], err = h.lab.runOnce(ctx, plan(run), h.cleanFolder(group, run))
			return err
		})
	}
	return runs, trials.Wait()
}

func (h *hunter) cleanFolder(group []*story, run int) string {
	name := fmt.Sprint("story", slices.Index(h.stories, group[0])+1)
	if group[0].shares() {
		name += fmt.Sprint("-group-of-", len(group))
	}
	return filepath.Join(h.Run.Out, "clean", fmt.Sprint(name, "-run", run+1))
}

// runOnce reads a trial that an earlier hunt has left in dir, or else runs it.
func (l *lab) runOnce(ctx context.Context, r runnable, dir string) (*observation, error) {
	if folder, err := result.Open(dir); err == nil && len(folder.Trials) == 1 && folder.Trials[0].SetUp > 0 {
		return observe(folder)
	}
	o, err := l.run(ctx, l.side, r, dir)
	if err != nil {
		_ = os.RemoveAll(dir)
	}
	return o, err
}

// conclude sets what the story's runs agree on, and reports whether that leaves anything to search.
func (s *story) conclude(runs []*observation) bool {
	steps := len(s.steps)
	s.clean, s.limit, s.kindOf = nil, "", runs[0].kindOf
	var states []*learn.Trial
	for _, o := range runs {
		states = append(states, o.states)
		s.limited, s.errors = s.limited || o.limited, append(s.errors, o.errors...)
		if passed, why := o.passed(); passed < steps {
			steps, s.limit = passed, fmt.Sprintf("with no fault, at %s, %s", s.steps[passed].name(), why)
		}
	}
	wrote := false
	for i := range steps {
		s.clean = append(s.clean, s.learnStep(runs, i))
		wrote = wrote || !s.steps[i].setUp && len(s.clean[i].writes) > 0
	}
	s.states = learn.NewClean(states, steps)
	for i := range steps {
		expected := s.expectations(i, i, -1)
		if !s.steps[i].is("create") {
			expected = lists.Without(expected, s.before(i))
		}
		for _, e := range lists.Filter(expected, func(e history.Expectation) bool { return e.Field != "" && e.Check != history.Unchanged }) {
			s.clean[i].fields = append(s.clean[i].fields, e.Kind+" "+e.Field)
		}
	}
	if !wrote && s.limit == "" {
		s.limit = "the subject writes nothing for it"
	}
	if !wrote {
		s.clean = nil
	}
	return wrote
}

// before is what holds as a step begins.
func (s *story) before(step int) []history.Expectation {
	if step == 0 {
		return nil
	}
	return s.expectations(step-1, step-1, -1)
}

// passed counts the phases before the first in which something went wrong, and says what.
func (o *observation) passed() (int, string) {
	if o.crashed() && !o.crash.Exited {
		return 0, "or later, the subject has a " + o.crash.Message
	}
	for i, p := range o.trial.Phases {
		if len(p.Violations) > 0 {
			v := p.Violations[0]
			return i, fmt.Sprintf("%s is %s (expected: %s)", v.Object, v.Kind, v.Expected)
		}
	}
	return len(o.trial.Phases), "the trial fails: " + o.trial.Invalid
}

func (s *story) learnStep(runs []*observation, i int) learned {
	l := learned{unsteady: map[history.Expectation]bool{}}
	var writes [][]history.Request
	for _, o := range runs {
		p := o.trial.Phases[i]
		writes = append(writes, o.phases[i].writes)
		l.busy, l.took = l.busy || p.Steady != nil || len(p.Outstanding) > 0, max(l.took, o.phases[i].took)
	}
	l.writes = steadyWrites(writes)
	first := runs[0]
	for _, kind := range slices.Sorted(slices.Values(first.phases[i].changed)) {
		l.rollsOut = l.rollsOut || !s.steps[i].is("delete") && slices.Contains([]string{"Pod", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job"}, kind)
		for _, watched := range slices.Sorted(slices.Values(first.watched)) {
			if first.kindOf(schema.ParseGroupResource(watched)) == kind && !slices.Contains(l.changed, watched) {
				if l.changed = append(l.changed, watched); kind == s.object.Kind().Kind {
					l.own = watched
				}
			}
		}
	}
	return l
}

// steadyWrites gives a trigger for each write that every run has. It names the object if they all call it the same.
func steadyWrites(runs [][]history.Request) []fault.Trigger {
	count := func(t fault.Trigger, writes []history.Request) int { return len(lists.Filter(writes, t.Matches)) }
	var triggers []fault.Trigger
	for i, q := range runs[0] {
		for _, name := range []string{q.Name, ""} {
			t := fault.Trigger{Verb: q.Verb, Resource: resourceOf(q), Name: name, Stored: true}
			t.Skip = count(t, runs[0][:i])
			if !slices.ContainsFunc(runs, func(writes []history.Request) bool { return count(t, writes) <= t.Skip }) {
				triggers = append(triggers, t)
				break
			}
		}
	}
	return triggers
}
