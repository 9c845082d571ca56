package hunt

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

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
	// rollsOut is set if the step started Pods.
	rollsOut bool
	// busy is set if the subject did not go quiet.
	busy bool
	took time.Duration
	// unsteady holds the expectations that later runs without a fault have not met.
	unsteady map[history.Expectation]bool
}

// learn runs each story clean. The first run lingers after each step, which shows the others how long to wait.
func (h *hunter) learn(ctx context.Context) error {
	h.stories = storiesOf(h.Run)
	cutoff := time.Now().Add(time.Duration(learningShare * float64(time.Until(h.lab.deadline))))
	runs, begun, ended := make([][]*observation, len(h.stories)), 0, 0
	var repeats []job
	var cleanRun func(story, run int) job
	cleanRun = func(story, run int) job {
		s := cleanScenario(h.stories[story], runs[story], h.Run.Plan.Linger, h.Patience)
		return func(ctx context.Context) (func() error, error) {
			o, err := h.lab.runOnce(ctx, s, h.cleanFolder(story, run))
			var runaway *candidate
			if err == nil && run == 1 {
				runaway, err = h.lab.examineRunaway(ctx, s, o)
			}
			return func() error {
				if runaway != nil {
					h.stories[story].limit, ended = "with no fault, the subject is in a hot loop", ended+1
					return h.keep(runaway)
				}
				if runs[story] = append(runs[story], o); run == 1 && h.stories[story].conclude(runs[story]) {
					for run := 2; run <= cleanRuns; run++ {
						repeats = append(repeats, cleanRun(story, run))
					}
				} else if run == 1 || len(runs[story]) == cleanRuns {
					h.stories[story].conclude(runs[story])
					ended++
				}
				return nil
			}, err
		}
	}
	err := h.work(ctx, func() (next job) {
		if len(repeats) > 0 {
			next, repeats = repeats[0], repeats[1:]
			return next
		}
		for ; begun < len(h.stories) && next == nil; begun++ {
			if begun == 0 || time.Now().Before(cutoff) || result.RunManifest.In(h.cleanFolder(begun, 1)) {
				next = cleanRun(begun, 1)
			} else {
				h.stories[begun].limit = "the budget had no time to learn it"
			}
		}
		return next
	}, func() string {
		return fmt.Sprintf("learning story %d of %d", min(ended+1, len(h.stories)), len(h.stories))
	})
	if err != nil {
		return err
	}
	h.record.Stories = nil
	for _, s := range h.stories {
		searched := operations(s.steps[:len(s.clean)])
		h.record.Stories = append(h.record.Stories, result.Story{Object: s.object.String(), Operations: operations(s.steps), Searched: len(searched), Limit: s.limit})
	}
	return nil
}

func (h *hunter) cleanFolder(story, run int) string {
	return filepath.Join(h.Run.Out, "clean", fmt.Sprintf("story%d-run%d", story+1, run))
}

// runOnce reads a trial that an earlier hunt has left in dir, or else runs it.
func (l *lab) runOnce(ctx context.Context, s scenario, dir string) (*observation, error) {
	if folder, err := result.Open(dir); err == nil && len(folder.Trials) == 1 && folder.Trials[0].SetUp > 0 {
		return observe(folder)
	}
	o, err := l.run(ctx, l.side, s, dir)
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
	if !wrote && s.limit == "" {
		s.limit = "the subject writes nothing for it"
	}
	if !wrote {
		s.clean = nil
	}
	return wrote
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
