package hunt

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/workloads"
)

const (
	// tries is how often a candidate may run before it has repeated, and how often a finding's workload runs.
	tries = 3
	// shown is how many differences a finding gives, and how many expectations its workload has.
	shown = 3

	workloadFile = "workload.yaml"
	trialFolder  = "trial"
)

// examination confirms a candidate, and shrinks it.
type examination struct {
	lab *lab
	sighting
	// scenario ends where the candidate shows, and expects nothing else. Its time-out is the short one.
	scenario scenario
	// dir gets the finding's files.
	dir string
	// known is set if a finding is like it already.
	known bool

	// At most one of these three is set in the end. clean is a trial that shows the same with no fault, and recovery
	// the time in which the subject did reach the right state.
	clean    *observation
	recovery time.Duration
	finding  *result.HuntFinding
	onBase   bool
}

func newExamination(l *lab, c *candidate) *examination {
	s := c.scenario
	s.steps, s.expect, s.wait = s.story.steps[:c.step+1], map[int][]history.Expectation{c.step: c.unmet}, map[int]time.Duration{}
	s.points = slices.DeleteFunc(slices.Clone(s.points), func(p point) bool { return p.to > c.step })
	for step, clean := range s.story.clean[:c.step+1] {
		// The last too, or an expectation that holds from the start would end it before late work.
		s.wait[step] = clean.wait()
	}
	return &examination{lab: l, sighting: c.sighting, scenario: s, dir: l.newFolder()}
}

// patient gives a scenario the whole patience. A loop must outlast it.
func (e *examination) patient(s scenario) scenario {
	if s = s.within(e.lab.patience); e.Kind == looped {
		return e.waiting(s)
	}
	return s
}

// waiting has the last phase take its whole time-out, whatever the subject does.
func (e *examination) waiting(s scenario) scenario {
	s.wait = maps.Clone(s.wait)
	s.wait[e.step] = s.timeout
	return s
}

// seenIn returns the candidate as a trial shows it, or nil. A fault that never came is not to blame.
func (e *examination) seenIn(s scenario, o *observation) *sighting {
	for _, f := range s.sightings(o) {
		if f.Like(e.HuntFinding) && !o.notInjected && (f.step == e.step || e.Kind == panicked || e.Kind == looped && o.trial.Runaway != nil) {
			return &f
		}
	}
	return nil
}

func (e *examination) run(ctx context.Context) error {
	if e.known {
		o, _, err := e.confirm(ctx, e.scenario)
		if o != nil {
			e.finding = &e.HuntFinding
		}
		return err
	}
	if err := e.tryClean(ctx, e.scenario); err != nil || e.clean != nil {
		return err
	}
	o, runs, err := e.confirm(ctx, e.scenario)
	if err != nil || o == nil {
		return err
	}
	// A clean run may only have been slower to get to a state that the fault brought on early.
	again := []scenario{e.scenario, e.scenario}
	if len(e.unmet) > 0 && e.Kind != rebuilt {
		again[1] = e.waiting(e.scenario.within(e.lab.patience))
	}
	for _, s := range again {
		if err := e.tryClean(ctx, s); err != nil || e.clean != nil {
			return err
		}
	}
	seen := e.seenIn(e.scenario, o)
	e.scenario.expect = map[int][]history.Expectation{e.step: seen.unmet[:min(shown, len(seen.unmet))]}
	smallest, finished, err := e.shrink(ctx)
	if err != nil {
		return err
	}
	if smallest.size() < e.scenario.size() {
		small, smallRuns, err := e.confirm(ctx, smallest)
		if err != nil {
			return err
		}
		if e.recovery, finished = 0, finished && small != nil; small != nil {
			e.scenario, o, runs = smallest, small, smallRuns
		}
	}
	return e.conclude(ctx, o, runs, finished)
}

func (e *examination) tryClean(ctx context.Context, s scenario) error {
	s = s.withoutFaults()
	o, err := e.lab.try(ctx, s)
	if err == nil && e.seenIn(s, o) != nil {
		e.clean = o
	}
	return err
}

// confirm runs a scenario with the whole patience until it shows the candidate, and keeps that trial. It returns no
// trial if the subject proves only slow, or the candidate does not repeat.
func (e *examination) confirm(ctx context.Context, short scenario) (o *observation, runs int, err error) {
	s, dir := e.patient(short), e.lab.newFolder()
	defer os.RemoveAll(dir)
	for runs = 1; runs <= tries; runs++ {
		if o, err = e.lab.run(ctx, e.lab.side, s, dir); err != nil {
			return nil, 0, err
		}
		if e.seenIn(s, o) != nil {
			kept := filepath.Join(e.dir, trialFolder)
			if err := os.RemoveAll(kept); err != nil {
				return nil, 0, err
			}
			return o, runs, os.CopyFS(kept, os.DirFS(dir))
		}
		if last := len(s.phases()) - 1; len(o.trial.Phases) > last && (e.Kind == looped || o.phases[last].took > short.timeout) {
			e.recovery = max(o.phases[last].took, short.timeout)
			break
		}
	}
	return nil, 0, nil
}

// conclude counts how often the scenario shows the candidate, tries the base, and saves the workload.
func (e *examination) conclude(ctx context.Context, o *observation, runs int, shrunk bool) error {
	s := e.scenario
	f, seen := e.HuntFinding, e.seenIn(s, o)
	differences := seen.Differences
	if f.Signs = seen.Signs; e.Kind == "stale" && len(e.unmet) == 0 {
		// Only the first trial was held to the clean values too.
		differences = append(differences, slices.DeleteFunc(slices.Clone(e.Differences), func(d result.Difference) bool { return d.Actual == ruleIsFalse })...)
	}
	f.Differences, f.Repeats, f.Runs, f.Shrunk = differences[:min(shown, len(differences))], 1, runs, shrunk
	// client-go logs a very short watch whenever a fault ends one.
	telling := func(text string) bool {
		return !slices.Contains(s.story.errors, text) && !strings.HasPrefix(text, "very short watch")
	}
	if i := slices.IndexFunc(o.errors, telling); i >= 0 {
		f.Error = o.errors[i]
	}
	var faults []string
	for _, p := range s.points {
		f.Faults, faults = append(f.Faults, p.describe(s.story)), append(faults, p.begin().String())
	}
	f.Timeline = timeline(o.events, faults)
	for _, step := range s.steps {
		for _, op := range step.ops {
			f.Operations = append(f.Operations, nameOf(op)+" "+op.Name)
		}
	}
	for ; f.Runs < 2 || e.lab.hasTime() && (f.Runs < tries || f.Repeats < f.Runs && f.Runs < 2*tries); f.Runs++ {
		again, err := e.lab.try(ctx, e.patient(s))
		if err != nil {
			return err
		}
		if e.seenIn(s, again) != nil {
			f.Repeats++
		}
	}
	e.finding = &f
	if err := e.tryBase(ctx); err != nil {
		return err
	}
	failOn := map[string]result.Failure{panicked: result.FailPanic, looped: result.FailLoop}[e.Kind]
	if failOn == "" {
		failOn = result.FailViolation
	}
	plan, err := e.lab.planOf(e.patient(s).script(), workloads.Heading{
		Name: "hunt-" + e.Kind, FailOn: []string{string(failOn)},
		Question: fmt.Sprintf("Is this mended? %s: %s.", wording.HuntFaults(f.Faults), wording.HuntFinding(f)),
	})
	if err != nil {
		return err
	}
	return plan.Save(filepath.Join(e.dir, workloadFile))
}

// tryBase blames the base only if it needs the fault too. One that lacks a feature fails with or without.
func (e *examination) tryBase(ctx context.Context) error {
	if e.lab.side == 0 {
		return nil
	}
	shows := func(s scenario) (seen, tried bool, err error) {
		dir := e.lab.newFolder()
		defer os.RemoveAll(dir)
		o, err := e.lab.run(ctx, 0, s, dir)
		if err != nil {
			return false, false, fmt.Errorf("the base: %w", err)
		}
		seen = e.seenIn(s, o) != nil
		ran := o.trial.Invalid == "" && len(o.trial.Phases) == len(s.phases())
		return seen, seen || ran && !o.notInjected, nil
	}
	anyway, ran, err := shows(e.scenario.withoutFaults())
	e.onBase = anyway && len(e.scenario.points) == 0
	if e.finding.UntriedOnBase = !e.onBase; err != nil || anyway || !ran {
		return err
	}
	// The seldomer it shows, the more trials it takes to call it absent.
	for range tries * e.finding.Runs / e.finding.Repeats {
		e.onBase, ran, err = shows(e.patient(e.scenario))
		if e.finding.UntriedOnBase = e.finding.UntriedOnBase && !ran; err != nil || e.onBase {
			return err
		}
	}
	return nil
}
