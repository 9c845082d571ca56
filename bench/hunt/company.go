package hunt

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/reconbench/reconbench/bench/internal/detect"
	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads"
)

const (
	// mostPlans is how many share a trial. timePerPlan is what each adds to a wait that no evidence ends.
	mostPlans   = 24
	timePerPlan = 75 * time.Millisecond
	// latency delays the subject's first write of a phase until it has seen the operations of all members.
	latency = 500 * time.Millisecond
)

// company is some scenarios that run in one trial, each on objects whose names have its tag.
type company struct {
	members []member
	// still is how long nothing must change before a phase gives up on a member.
	still time.Duration
	// pause follows each operation while a fault lasts.
	pause time.Duration
}

type member struct {
	scenario
	tag string
	// anchor is its phase that comes at the same time as those of the others.
	anchor int
	// awaits is by step, as a scenario's expectations are.
	awaits map[int][]history.Expectation
}

func (c *company) add(s scenario, number, anchor int) {
	c.members = append(c.members, member{s, tagOf(number), anchor, s.awaited()})
}

// start is the trial's phase in which a member begins.
func (c company) start(m member) int {
	return lists.Max(c.members, func(m member) int { return m.anchor }) - m.anchor
}

// touchesAll is true of a fault of the whole subject or cluster. Every plan of a trial meets it.
func (p point) touchesAll() bool {
	return p.kind != result.FaultError && p.kind != result.FaultTimeout && p.kind != result.FaultRefusal
}

// classify puts attempts in one class if they have the same faults that touch all, the same number of phases apart.
func (a *attempt) classify() {
	phaseOf := func(p point) int {
		return p.to - len(lists.Filter(a.points, func(other point) bool { return other.skips() && other.to <= p.to }))
	}
	common := lists.Filter(a.points, point.touchesAll)
	a.room, a.anchor = mostPlans, phaseOf(append(common, a.points...)[0])
	a.class = fmt.Sprint(len(a.points), a.story.upgradeStep() < 0)
	for _, p := range common {
		a.class += fmt.Sprintln(p.kind, p.resource, p.write.OnRequest(), p.skips(), p.skips() && a.story.steps[p.to].is("create"), phaseOf(p)-a.anchor)
	}
	upgradesElsewhere := a.story.upgradeStep() >= 0 && a.story.upgradeStep() != a.anchor
	if !a.story.shares() || upgradesElsewhere || len(common) > 1 && phaseOf(common[0]) == phaseOf(common[1]) {
		a.room = 1
	}
}

// companyOf takes attempts of one class, and their scenarios.
func companyOf(attempts []*attempt, scenarios []scenario) (c company) {
	for i, a := range attempts {
		c.add(scenarios[i], i, a.anchor)
		c.still = max(c.still, scenarios[i].timeout)
		for _, p := range a.points {
			if !p.atWrite() {
				c.pause = max(c.pause, p.pause(a.story)+latency+time.Duration(len(attempts))*timePerPlan)
			}
		}
	}
	return c
}

// script runs the members' phases side by side. What several have, such as a fault that touches all, stands once.
func (c company) script() (script workloads.Script) {
	for _, m := range c.members {
		s := m.scenario
		s.pause, s.expect = c.pause, m.awaits
		for i, own := range s.scriptAs(m.tag) {
			for at := c.start(m) + i; len(script) <= at; {
				script = append(script, workloads.ScriptPhase{Name: fmt.Sprint("phase", len(script)+1), Timeout: s.patience + c.still})
			}
			phase := &script[c.start(m)+i]
			for _, e := range own.Entries {
				phase.Entries = append(phase.Entries, shared(e)...)
			}
		}
	}
	created := map[workloads.Op]bool{}
	for i, phase := range script {
		slices.SortStableFunc(phase.Entries, func(a, b workloads.Entry) int { return cmp.Or(cmp.Compare(a.At, b.At), turnOf(a)-turnOf(b)) })
		faults := map[string]bool{}
		script[i].Entries = slices.DeleteFunc(phase.Entries, func(e workloads.Entry) (repeated bool) {
			if e.Fault != nil && !e.Fault.When.OnRequest() {
				repeated, faults[e.Fault.String()] = faults[e.Fault.String()], true
			} else if e.Op != nil && !tagged.MatchString(e.Op.Name) {
				object := workloads.Op{Set: e.Op.Set, Namespace: e.Op.Namespace, Name: e.Op.Name}
				repeated, created[object] = created[object], true
			}
			return repeated
		})
	}
	return script
}

// shared gives what does for one member among others what an entry does for it alone.
func shared(e workloads.Entry) []workloads.Entry {
	const afterOperations = time.Millisecond
	switch f := e.Fault; {
	case f == nil || !f.When.OnRequest():
	case f.Kind == fault.CrashSubject:
		// Each member is cut off at its own write, and then one crash serves them all.
		cut, crash := workloads.Fault{Kind: fault.CutWrite, When: f.When}, workloads.Fault{Kind: f.Kind, Process: f.Process}
		return []workloads.Entry{{Fault: &cut}, {At: afterOperations, Fault: &crash}}
	case f.Kind == fault.HoldWatches:
		// The first write starts the hold for all.
		slow := workloads.Fault{Kind: fault.DisturbAPI, API: fault.API{Latency: latency}}
		return []workloads.Entry{e, {Fault: &slow}, {At: afterOperations, Fault: &workloads.Fault{Kind: fault.DisturbAPI}}}
	}
	return []workloads.Entry{e}
}

// turnOf orders the entries of one moment as a scenario does.
func turnOf(e workloads.Entry) int {
	return slices.Index([]bool{e.Fault != nil && e.Fault.When.OnRequest(), e.Fault != nil, e.Op != nil, true}, true)
}

// awaited is what a shared phase waits for. That is less than is judged afterwards, since it is checked at every event,
// and since a count of a whole kind says nothing of one member.
func (s scenario) awaited() map[int][]history.Expectation {
	awaited := map[int][]history.Expectation{}
	for _, steps := range s.phases() {
		last := steps[len(steps)-1]
		if len(s.expect[last.id]) == 0 {
			continue
		}
		before, after := s.story.before(steps[0].id), s.story.before(last.id+1)
		for _, e := range s.expect[last.id] {
			changes := e.Field != "" && !last.setUp && !last.is("create") && (last.changesChild() || !slices.Contains(before, e))
			if e.Check == history.AtLeast || inStatus(e.Field) || changes {
				awaited[last.id] = append(awaited[last.id], e)
			}
		}
		for _, e := range before {
			if e.Check == history.AtLeast && last.is("delete") && !slices.Contains(after, e) {
				awaited[last.id] = append(awaited[last.id], history.Expectation{Kind: e.Kind, Name: e.Name, Check: history.AtMost})
			}
		}
	}
	return awaited
}

// spoiler returns a panic or a loop, which names no member, or nil.
func (c company) spoiler(o *observation) *sighting {
	switch {
	case o.crashed():
		return new(crashing(o, 0))
	case o.trial.Runaway != nil:
		return new(runningAway(*o.trial.Runaway))
	}
	for i, p := range o.trial.Phases {
		// One object's loop is too slow for the rate that counts among many.
		if c.restsAt(i) && (o.phases[i].loop != nil || p.Steady != nil && !detect.Retries(p.Steady)) {
			return new(looping("it keeps working"))
		}
	}
	return nil
}

// restsAt reports whether the subject went quiet, in the clean runs, after every step of a phase of the trial.
func (c company) restsAt(phase int) bool {
	return !slices.ContainsFunc(c.members, func(m member) bool {
		own, phases := phase-c.start(m), m.phases()
		return own >= 0 && own < len(phases) && m.story.clean[phases[own][len(phases[own])-1].id].busy
	})
}

// stirs reports whether the subject was still at work when a phase gave up on some member. That may be another's loop.
func (c company) stirs(o *observation) bool {
	for i, p := range o.trial.Phases {
		if len(unsettled(p)) > 0 && c.restsAt(i) {
			return true
		}
	}
	return false
}

// unsettled leaves out the rules, which one member can break for all.
func unsettled(p result.Phase) []string {
	return lists.Without(p.Outstanding, []string{trial.RulesUnmet})
}

func (o *observation) backlogged() bool {
	return slices.ContainsFunc(o.trial.Phases, func(p result.Phase) bool { return p.Backlogged })
}
