package hunt

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
)

// maxReruns bounds how often a plan is tried again, because an expectation proved unsteady or its time-out too short.
const maxReruns = 3

func (h *hunter) search(ctx context.Context) error {
	all, pruned := singles(h.stories, h.Faults, h.Run.Plan.Seed)
	own := lists.Filter(all, func(a *attempt) bool {
		// Each shard may let another story stand for the points that are alike, so the story must not decide.
		p := a.points[0]
		sort := attempt{id: fmt.Sprint(a.story.object.Create.Set, p.kind, p.write.Verb, p.write.Resource, p.resource)}
		return h.Shard.Count == 0 || int(sort.draw(0)%uint64(h.Shard.Count)) == h.Shard.Index-1
	})
	for kind := range h.record.Points {
		h.record.Points[kind] = len(lists.Filter(own, func(a *attempt) bool { return a.points[0].kind == kind }))
	}
	var paired []*attempt
	if !h.NoPairs {
		paired = pairs(own, h.Run.Plan.Seed)
	}
	h.record.Pruned, h.record.Pairs = pruned, len(paired)
	tried := map[string]result.AttemptOutcome{}
	for _, a := range h.record.Attempts {
		tried[a.ID] = a.Outcome
		// Since it was tried, another point may have come to stand for it.
		if len(a.Faults) == 1 && !slices.ContainsFunc(own, func(listed *attempt) bool { return listed.id == a.ID }) {
			h.record.Points[a.Faults[0].Kind]++
		}
	}
	// What an interruption left unconfirmed comes first, and needs no budget.
	var open, untried []*attempt
	for _, a := range slices.Concat(own, paired) {
		if a.outcome = tried[a.id]; slices.Contains(h.record.Open, a.id) {
			open = append(open, a)
		} else if a.outcome == "" {
			untried = append(untried, a)
		}
	}
	h.queue = slices.Concat(open, untried)
	err := h.work(ctx, h.next, h.stage)
	h.record.Pairs = len(slices.DeleteFunc(paired, func(a *attempt) bool { return a.outcome == "" && a.isFutile() }))
	return err
}

func (h *hunter) stage() string {
	stage := quantity.Tabular.Count(len(h.record.Findings), "finding")
	if len(h.examined) > 0 {
		stage += fmt.Sprintf(", confirming %d", len(h.examined))
	}
	return stage
}

// isFutile is true of a pair with a part that does not come, or that is enough by itself.
func (a *attempt) isFutile() bool {
	return slices.ContainsFunc(a.parts, func(part *attempt) bool {
		return part.open > 0 || slices.Contains([]result.AttemptOutcome{result.Broke, result.NotInjected, result.Unrunnable}, part.outcome)
	})
}

// next confirms before it tries more. A candidate waits while its like is being confirmed.
func (h *hunter) next() job {
	for i := 0; i < len(h.waiting); i++ {
		c := h.waiting[i]
		c.known = slices.ContainsFunc(h.record.Findings, c.Like)
		if slices.ContainsFunc(h.examined, func(other *candidate) bool {
			return other.Like(c.HuntFinding) && (!c.known || c.isCoveredBy(other.HuntFinding))
		}) {
			continue
		}
		h.waiting = slices.Delete(h.waiting, i, i+1)
		switch {
		case slices.ContainsFunc(h.record.Findings, c.isCoveredBy), c.known && (c.Kind == rebuilt || c.Kind == panicked):
			countToward(h.record.Findings, c.HuntFinding)
		case slices.ContainsFunc(h.record.OnBase, c.isCoveredBy):
			countToward(h.record.OnBase, c.HuntFinding)
		case h.isOutdated(c) && h.again(c.attempt):
			i--
			continue
		default:
			h.examined = append(h.examined, c)
			return func(ctx context.Context) (func() error, error) {
				return func() error { return h.conclude(c) }, c.examine(ctx)
			}
		}
		h.settle(c.attempt, result.Broke, wording.HuntFinding(c.HuntFinding))
		i--
	}
	for h.trying < h.searchWidth {
		batch := h.gather()
		if len(batch) == 0 {
			break
		}
		if batch = slices.DeleteFunc(batch, (*attempt).isFutile); len(batch) > 0 {
			return h.try(batch)
		}
	}
	return nil
}

// gather takes the first attempt that may run, and the next ones that can share its trial.
func (h *hunter) gather() (batch []*attempt) {
	hasTime := h.lab.hasTime()
	h.queue = slices.DeleteFunc(h.queue, func(a *attempt) bool {
		fits := (hasTime || slices.Contains(h.record.Open, a.id)) &&
			(batch == nil || len(batch) < a.room && a.room == batch[0].room && a.class == batch[0].class)
		if fits && (batch == nil || !a.isFutile()) {
			batch = append(batch, a)
		}
		return fits
	})
	return batch
}

// isOutdated reports whether the hunt has learned, since a candidate's trial, to wait longer or not to expect what it lacked.
func (h *hunter) isOutdated(c *candidate) bool {
	unsteady := c.attempt.story.clean[c.step].unsteady
	return h.firstTimeout(c.attempt) > c.scenario.timeout+leastTimeout ||
		len(c.unmet) > 0 && !slices.ContainsFunc(c.unmet, func(e history.Expectation) bool { return !unsteady[e] })
}

// isCoveredBy reports whether a finding is like the candidate, and has been confirmed for its kinds of fault. After
// another kind the subject may only be backing off.
func (c *candidate) isCoveredBy(f result.HuntFinding) bool {
	return c.Like(f) && !slices.ContainsFunc(c.ReachedBy, func(kind result.FaultKind) bool { return !slices.Contains(f.ReachedBy, kind) })
}

const leastTimeout = 2500 * time.Millisecond

// firstTimeout is short, since most plans that time out in it reach something that is known.
func (h *hunter) firstTimeout(a *attempt) time.Duration {
	took := lists.Max(a.story.clean, func(c learned) time.Duration { return c.took })
	if !a.story.shares() { // In company, the other stories have added a margin.
		took *= 2
	}
	timeout := leastTimeout + took
	for _, p := range a.points {
		timeout = max(timeout, h.slowest[p.kind]+leastTimeout)
	}
	return min(timeout.Truncate(100*time.Millisecond), h.Patience)
}

func (h *hunter) try(batch []*attempt) job {
	scenarios := lists.Map(batch, func(a *attempt) scenario { return a.scenario(h.firstTimeout(a), h.Patience) })
	h.trying++
	if len(batch) == 1 {
		return func(ctx context.Context) (func() error, error) {
			o, err := h.lab.try(ctx, h.lab.side, scenarios[0])
			return func() error {
				h.trying--
				h.judge(batch[0], scenarios[0], o)
				return nil
			}, err
		}
	}
	c := companyOf(batch, scenarios)
	return func(ctx context.Context) (func() error, error) {
		o, err := h.lab.try(ctx, h.lab.side, c)
		if err != nil {
			return nil, err
		}
		parts := c.split(o, "")
		return func() error {
			h.trying--
			for i, a := range slices.Backward(batch) {
				h.judgeShared(a, c, i, o, parts[i])
			}
			return nil
		}, nil
	}
}

// judgeShared judges a plan by its own part of a trial. If that cannot be trusted, the plan runs again among fewer.
func (h *hunter) judgeShared(a *attempt, c company, place int, whole, own *observation) {
	s := c.members[place].scenario
	// Another member may have met the limit, which then excuses nothing.
	newLimit := own.limited && !a.story.limited
	own.limited = own.limited && a.story.limited
	found := s.sightings(own)
	switch spoiler := c.spoiler(whole); {
	case spoiler != nil:
		// What is new is followed up whatever the budget.
		h.record.Open = lists.Without(h.record.Open, []string{a.id})
		if !slices.ContainsFunc(slices.Concat(h.record.Findings, h.record.OnBase), spoiler.Like) {
			h.record.Open = append(h.record.Open, a.id)
		}
		if !slices.ContainsFunc(h.record.SeenShared, spoiler.Like) {
			h.record.SeenShared = append(h.record.SeenShared, spoiler.HuntFinding)
		}
		fallthrough
	case whole.trial.Invalid != "", len(found) > 0 && own.backlogged(), len(found) == 0 && c.stirs(whole):
		a.room, h.queue = len(c.members)/2, slices.Insert(h.queue, 0, a)
	case own.refusal != "" && slices.ContainsFunc(a.points, func(p point) bool { return p.kind == result.FaultDowntime }):
		a.open = 1
		h.settle(a, result.Unrunnable, "an operation was refused: "+own.refusal)
	case own.notInjected, own.refusal != "", own.missed, len(found) > 0 && (!s.isFaulted(found[0].step) || newLimit):
		// Such plans cost most, and come after the others of as many faults.
		later := slices.IndexFunc(h.queue, func(other *attempt) bool { return len(other.points) > len(a.points) })
		if later < 0 {
			later = len(h.queue)
		}
		a.room, h.queue = max(1, len(c.members)/4), slices.Insert(h.queue, later, a)
	default:
		h.judge(a, s, own)
	}
}

func (h *hunter) judge(a *attempt, s scenario, o *observation) {
	found := s.sightings(o)
	if a.open, a.outcome = 1, result.Survived; a.detail != "" { // It is run again for having been slow.
		a.outcome = result.SurvivedLate
	}
	switch early := slices.IndexFunc(found, func(f sighting) bool { return !s.isFaulted(f.step) }); {
	case early >= 0 && h.distrust(a, s, o, s.points[0].from):
		return
	case early >= 0:
		h.settle(a, result.Unrunnable, "before the fault, "+wording.HuntDifference(found[early].Differences[0]))
	case !o.trial.Conclusive() && !o.crashed():
		h.settle(a, result.Unrunnable, o.trial.Invalid)
	case len(found) == 0 && o.notInjected:
		h.settle(a, result.NotInjected, "")
	case len(found) > 0 && o.limited && !a.story.limited:
		h.settle(a, result.Unrunnable, "after the fault, the subject reaches for an application, and this cluster runs none")
	default:
		for i, f := range found {
			if !slices.ContainsFunc(found[:i], func(earlier sighting) bool { return earlier.Like(f.HuntFinding) }) {
				f.Plans = 1
				for _, p := range a.points {
					f.ReachedBy = slices.Compact(append(f.ReachedBy, p.kind))
				}
				h.record.Open = lists.AppendNew(h.record.Open, a.id)
				a.open, h.waiting = a.open+1, append(h.waiting, newCandidate(h.lab, f, a, s))
			}
		}
		h.settle(a, result.Survived, "")
	}
}

// distrust drops the expectations that a trial did not meet before a step, where it had no fault. If there are any, it
// has the attempt tried again, and returns true.
func (h *hunter) distrust(a *attempt, s scenario, o *observation, before int) bool {
	dropped := false
	for i, steps := range s.phases()[:len(o.trial.Phases)] {
		for _, u := range o.phases[i].unmet {
			if step := steps[len(steps)-1].id; step < before {
				a.story.clean[step].unsteady[u.Expectation], dropped = true, true
			}
		}
	}
	return dropped && h.again(a)
}

// again has an attempt tried anew, unless it has another verdict or waits for one, and reports whether it does.
func (h *hunter) again(a *attempt) bool {
	if a.open > 1 || a.reruns == maxReruns || a.outcome == result.Broke {
		return false
	}
	a.open, a.outcome, a.reruns, h.queue = 0, "", a.reruns+1, slices.Insert(h.queue, 0, a)
	return true
}

// settle gives an attempt one more verdict, of which the worst counts. With the last, the attempt is recorded.
func (h *hunter) settle(a *attempt, outcome result.AttemptOutcome, detail string) {
	order := []result.AttemptOutcome{result.Survived, result.SurvivedLate, result.NotInjected, result.Unrunnable, result.Unconfirmed, result.Broke}
	if slices.Index(order, outcome) > slices.Index(order, a.outcome) {
		a.outcome, a.detail = outcome, detail
	}
	if a.open--; a.open == 0 {
		h.record.Open = slices.DeleteFunc(h.record.Open, func(id string) bool { return id == a.id })
		h.record.Attempts = append(h.record.Attempts, result.Attempt{ID: a.id, Faults: a.faults(), Outcome: a.outcome, Detail: a.detail})
	}
}

func (h *hunter) conclude(c *candidate) error {
	a, seen := c.attempt, wording.HuntDifference(c.Differences[0])
	h.examined = slices.DeleteFunc(h.examined, func(other *candidate) bool { return other == c })
	switch {
	case c.clean != nil:
		if !h.distrust(a, c.scenario.withoutFaults(), c.clean, len(a.story.steps)) {
			h.settle(a, result.Unconfirmed, "also with no fault, "+seen)
		}
	case c.recovery > 0:
		for _, p := range a.points {
			h.slowest[p.kind] = max(h.slowest[p.kind], c.recovery)
		}
		took := fmt.Sprintf("it took %s", c.recovery.Round(100*time.Millisecond))
		switch {
		case c.atEnd || c.Kind == looped:
			h.settle(a, result.SurvivedLate, took)
		case h.again(a): // Its later steps have not run.
			a.detail = took
		default:
			h.settle(a, result.Unconfirmed, seen)
		}
	case c.finding == nil && a.room > 1 && h.again(a): // The company may have cut its later steps short.
		a.room = 1
	case c.finding == nil:
		h.settle(a, result.Unconfirmed, seen)
	default:
		if err := h.keep(c); err != nil {
			return err
		}
		h.settle(a, result.Broke, wording.HuntFinding(*c.finding))
	}
	return os.RemoveAll(c.dir)
}

func (h *hunter) keep(c *candidate) error {
	if c.onBase {
		return addFinding(&h.record.OnBase, *c.finding, c.dir, h.Run.Out, baseFolder)
	}
	if !slices.ContainsFunc(h.record.Findings, c.finding.Like) {
		h.note = fmt.Sprintf("Finding %d: %s.", len(h.record.Findings)+1, wording.HuntFinding(*c.finding))
	}
	return addFinding(&h.record.Findings, *c.finding, c.dir, h.Run.Out, findingsFolder)
}
