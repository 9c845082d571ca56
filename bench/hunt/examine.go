package hunt

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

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

// candidate is something that was wrong in one trial of an attempt, and is yet to be confirmed and shrunk.
type candidate struct {
	sighting
	lab     *lab
	attempt *attempt
	// atEnd is set if it shows after the last step of its attempt.
	atEnd bool
	// scenario ends where the candidate shows, and expects nothing else. Its time-out is the short one.
	scenario scenario
	// dir gets the finding's files.
	dir string
	// known is set if a finding is like it already. It is then only confirmed.
	known bool

	// At most one of these three is set in the end. clean is a trial that shows the same with no fault, and recovery
	// the time in which the subject did reach the right state.
	clean    *observation
	recovery time.Duration
	finding  *result.HuntFinding
	onBase   bool
}

func newCandidate(l *lab, seen sighting, a *attempt, s scenario) *candidate {
	c := &candidate{sighting: seen, lab: l, attempt: a, atEnd: seen.step == len(s.steps)-1, dir: l.newFolder()}
	s.steps, s.expect, s.wait = s.story.steps[:c.step+1], map[int][]history.Expectation{c.step: c.unmet}, map[int]time.Duration{}
	s.points = slices.DeleteFunc(slices.Clone(s.points), func(p point) bool { return p.to > c.step })
	for step, clean := range s.story.clean[:c.step+1] {
		// The last too, or an expectation that holds from the start would end it before late work.
		s.wait[step] = waitFor(clean.took)
	}
	c.scenario = s
	return c
}

// patient gives a scenario the whole patience. A loop must outlast it.
func (c *candidate) patient(s scenario) scenario {
	if s = s.within(c.lab.patience); c.Kind == looped {
		return c.waiting(s)
	}
	return s
}

// waiting has the last phase take its whole time-out, whatever the subject does.
func (c *candidate) waiting(s scenario) scenario {
	s.wait = maps.Clone(s.wait)
	s.wait[c.step] = s.timeout
	return s
}

// seenIn returns the candidate as a trial shows it, or nil. A fault that never came is not to blame.
func (c *candidate) seenIn(s scenario, o *observation) *sighting {
	for _, f := range s.sightings(o) {
		if f.Like(c.HuntFinding) && !o.notInjected && (f.step == c.step || c.Kind == panicked || c.Kind == looped && o.trial.Runaway != nil) {
			return &f
		}
	}
	return nil
}

func (c *candidate) examine(ctx context.Context) error {
	if c.known {
		o, _, err := c.confirm(ctx, c.scenario)
		if o != nil {
			c.finding = &c.HuntFinding
		}
		return err
	}
	clean, err := c.tryClean(ctx, c.scenario)
	if err != nil || c.clean != nil {
		return err
	}
	if c.scenario.story.shares() { // Its clean runs had to wait for the other stories.
		for step, p := range clean.phases {
			c.scenario.wait[step] = waitFor(p.took)
		}
	}
	o, runs, err := c.blameFault(ctx)
	if err != nil || o == nil || c.clean != nil {
		return err
	}
	seen := c.seenIn(c.scenario, o)
	c.scenario.expect = map[int][]history.Expectation{c.step: seen.unmet[:min(shown, len(seen.unmet))]}
	smallest, finished, err := c.shrink(ctx)
	if err != nil {
		return err
	}
	if smallest.size() < c.scenario.size() {
		small, smallRuns, err := c.confirm(ctx, smallest)
		if err != nil {
			return err
		}
		if c.recovery, finished = 0, finished && small != nil; small != nil {
			c.scenario, o, runs = smallest, small, smallRuns
		}
	}
	return c.conclude(ctx, o, runs, finished)
}

// blameFault confirms the candidate, and meanwhile looks further for it with no fault. A clean run may only have been
// slower to get to a state that the fault brought on early.
func (c *candidate) blameFault(ctx context.Context) (o *observation, runs int, err error) {
	again := []scenario{c.scenario, c.scenario}
	if len(c.unmet) > 0 && c.Kind != rebuilt {
		again[1] = c.waiting(c.scenario.within(c.lab.patience))
	}
	cleanCtx, stop := context.WithCancel(ctx)
	defer stop()
	var cleans errgroup.Group
	cleans.Go(func() (err error) {
		for i := 0; i < len(again) && err == nil && c.clean == nil; i++ {
			_, err = c.tryClean(cleanCtx, again[i])
		}
		return err
	})
	if o, runs, err = c.confirm(ctx, c.scenario); o == nil {
		stop()
		_ = cleans.Wait() // There is nothing left for them to explain.
		return nil, 0, err
	}
	return o, runs, cmp.Or(err, cleans.Wait())
}

func (c *candidate) tryClean(ctx context.Context, s scenario) (*observation, error) {
	s = s.withoutFaults()
	o, err := c.lab.try(ctx, c.lab.side, s)
	if err == nil && c.seenIn(s, o) != nil {
		c.clean = o
	}
	return o, err
}

// confirm runs a scenario with the whole patience until it shows the candidate, and keeps that trial. It returns no
// trial if the subject proves only slow, or the candidate does not repeat.
func (c *candidate) confirm(ctx context.Context, short scenario) (o *observation, runs int, err error) {
	s, dir := c.patient(short), c.lab.newFolder()
	defer os.RemoveAll(dir)
	for runs = 1; runs <= tries; runs++ {
		if o, err = c.lab.run(ctx, c.lab.side, s, dir); err != nil {
			return nil, 0, err
		}
		if c.seenIn(s, o) != nil {
			kept := filepath.Join(c.dir, trialFolder)
			if err := os.RemoveAll(kept); err != nil {
				return nil, 0, err
			}
			return o, runs, os.CopyFS(kept, os.DirFS(dir))
		}
		if last := len(s.phases()) - 1; len(o.trial.Phases) > last && (c.Kind == looped || o.phases[last].took > short.timeout) {
			c.recovery = max(o.phases[last].took, short.timeout)
			break
		}
	}
	return nil, 0, nil
}

// conclude counts how often the scenario shows the candidate, tries the base, and saves the workload.
func (c *candidate) conclude(ctx context.Context, o *observation, runs int, shrunk bool) error {
	s := c.scenario
	f, seen := c.HuntFinding, c.seenIn(s, o)
	differences := seen.Differences
	if f.Signs = seen.Signs; c.Kind == "stale" && len(c.unmet) == 0 {
		// Only the first trial was held to the clean values too.
		differences = append(differences, slices.DeleteFunc(slices.Clone(c.Differences), func(d result.Difference) bool { return d.Actual == ruleIsFalse })...)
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
		f.Faults, faults = append(f.Faults, p.describe(s.story)), append(faults, p.begin("").String())
	}
	f.Timeline = timeline(o.events, faults)
	for _, step := range s.steps {
		for _, op := range step.ops {
			f.Operations = append(f.Operations, strings.TrimSpace(nameOf(op)+" "+retag(op.Name, "")))
		}
	}
	for ; f.Runs < 2 || c.lab.hasTime() && (f.Runs < tries || f.Repeats < f.Runs && f.Runs < 2*tries); f.Runs++ {
		again, err := c.lab.try(ctx, c.lab.side, c.patient(s))
		if err != nil {
			return err
		}
		if c.seenIn(s, again) != nil {
			f.Repeats++
		}
	}
	c.finding = &f
	if err := c.tryBase(ctx); err != nil {
		return err
	}
	failOn := cmp.Or(map[string]result.Failure{panicked: result.FailPanic, looped: result.FailLoop}[c.Kind], result.FailViolation)
	plan, err := c.lab.planOf(c.patient(s).script(), workloads.Heading{
		Name: "hunt-" + c.Kind, FailOn: []string{string(failOn)},
		Question: fmt.Sprintf("Is this fixed? %s: %s.", wording.HuntFaults(f.Faults), wording.HuntFinding(f)),
	})
	if err != nil {
		return err
	}
	return plan.Save(filepath.Join(c.dir, workloadFile))
}

// tryBase blames the base only if it needs the fault too. One that lacks a feature fails with or without.
func (c *candidate) tryBase(ctx context.Context) error {
	if c.lab.side == baseSide {
		return nil
	}
	shows := func(s scenario) (seen, tried bool, err error) {
		o, err := c.lab.try(ctx, baseSide, s)
		if err != nil {
			return false, false, fmt.Errorf("the base: %w", err)
		}
		seen = c.seenIn(s, o) != nil
		ran := o.trial.Invalid == "" && len(o.trial.Phases) == len(s.phases())
		return seen, seen || ran && !o.notInjected, nil
	}
	anyway, ran, err := shows(c.scenario.withoutFaults())
	c.onBase = anyway && len(c.scenario.points) == 0
	if c.finding.UntriedOnBase = !c.onBase; err != nil || anyway || !ran {
		return err
	}
	// The seldomer it shows, the more trials it takes to call it absent.
	for range tries * c.finding.Runs / c.finding.Repeats {
		c.onBase, ran, err = shows(c.patient(c.scenario))
		if c.finding.UntriedOnBase = c.finding.UntriedOnBase && !ran; err != nil || c.onBase {
			return err
		}
	}
	return nil
}
