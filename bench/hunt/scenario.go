package hunt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads"
)

// scenario is some steps of a story, with faults and expectations. It becomes a plan with a phase for each step, or for
// the two steps that one fault spans.
type scenario struct {
	story  *story
	steps  []step
	points []point
	// expect and wait are by the last step of a phase. wait is how long the phase lasts at least after its operation or fault.
	expect map[int][]history.Expectation
	wait   map[int]time.Duration
	// timeout is for the phases from the first fault on, and patience for those before.
	timeout, patience time.Duration
	// pause, if set, takes the place of that of a fault.
	pause time.Duration
}

// cleanScenario waits after each step for work that the subject has put off.
func cleanScenario(s *story, linger, patience time.Duration) scenario {
	c := scenario{story: s, steps: s.steps, wait: map[int]time.Duration{}, patience: patience}
	for i := range s.steps {
		c.wait[i] = linger
	}
	return c
}

// waitFor is zero for work that follows so closely that a checkpoint waits for it anyway.
func waitFor(took time.Duration) time.Duration {
	const closely = 250 * time.Millisecond
	if took < closely {
		return 0
	}
	return took.Truncate(50 * time.Millisecond)
}

// scenario runs on to the next delete after the faults, which may show damage that they left unseen.
func (a *attempt) scenario(timeout, patience time.Duration) scenario {
	story, last := a.story, a.points[len(a.points)-1].to
	for last < len(story.clean)-1 && !story.steps[last].is("delete") {
		last++
	}
	s := scenario{story: story, steps: story.steps[:last+1], points: a.points, expect: map[int][]history.Expectation{}, timeout: timeout, patience: patience}
	skipped := -1
	for _, phase := range s.phases() {
		from, to := phase[0].id, phase[len(phase)-1].id
		if to > from && skipped < 0 {
			skipped = from
		}
		s.expect[to] = story.expectations(from, to, skipped)
	}
	return s
}

// expectations leaves out the status of a subject that met a limit of the cluster, since it may wait for its application,
// and the record of a leader, which changes with every restart.
func (s *story) expectations(from, to, skipped int) []history.Expectation {
	span := learn.Span{From: from, To: to, Skipped: skipped, Created: skipped >= 0 && s.steps[skipped].is("create") && !s.steps[to].is("delete")}
	var unseen []history.Expectation
	if span.Created {
		unseen = s.expectations(skipped, skipped, -1)
	}
	return slices.DeleteFunc(s.states.Expect(span), func(e history.Expectation) bool {
		// A subject that never saw the first spec has no update to tell of.
		ofUpdate := span.Created && strings.HasPrefix(e.Field, "status.conditions") &&
			!slices.ContainsFunc(unseen, func(first history.Expectation) bool { return first.Field == e.Field && first.Object() == e.Object() })
		return ofUpdate || s.clean[to].unsteady[retagExpectation(e, "")] || s.limited && inStatus(e.Field) || strings.Contains(e.Field, leaderRecord)
	})
}

func inStatus(path string) bool {
	return strings.HasPrefix(path, "status.") || strings.HasPrefix(path, "status[")
}

func (s scenario) withoutFaults() scenario {
	s.points, s.patience = nil, s.timeout
	return s
}

func (s scenario) within(timeout time.Duration) scenario {
	s.timeout = timeout
	return s
}

func (s scenario) phases() [][]step {
	var phases [][]step
	for i, next := range s.steps {
		if slices.ContainsFunc(s.points, func(p point) bool { return p.skips() && p.to == next.id }) {
			phases[len(phases)-1] = s.steps[i-1 : i+1]
		} else {
			phases = append(phases, s.steps[i:i+1])
		}
	}
	return phases
}

// isFaulted reports whether a step comes with or after the first fault.
func (s scenario) isFaulted(step int) bool { return len(s.points) > 0 && step >= s.points[0].from }

// script is for a trial of the scenario alone.
func (s scenario) script() workloads.Script { return s.scriptAs("") }

func (s scenario) scriptAs(tag string) workloads.Script {
	var script workloads.Script
	for i, steps := range s.phases() {
		last := steps[len(steps)-1]
		phase := workloads.ScriptPhase{Name: fmt.Sprintf("%d-%s", i+1, last.ops[0].Verb), Timeout: s.patience, Entries: s.entries(steps, tag)}
		if last.setUp {
			phase.Name = fmt.Sprintf("%d-set-up", i+1)
		}
		if s.isFaulted(last.id) {
			phase.Timeout = s.timeout
		}
		at := phase.Entries[len(phase.Entries)-1].At + s.wait[last.id]
		if s.wait[last.id] > 0 {
			phase.Entries = append(phase.Entries, workloads.Entry{At: at})
		}
		for _, e := range s.expect[last.id] {
			phase.Entries = append(phase.Entries, workloads.Entry{At: at, Expect: new(retagExpectation(e, tag))})
		}
		script = append(script, phase)
	}
	return script
}

// entries gives a phase's operations, inside its faults.
func (s scenario) entries(steps []step, tag string) []workloads.Entry {
	var entries []workloads.Entry
	var at, pause time.Duration
	var end *workloads.Fault
	last := steps[len(steps)-1]
	// Backward, so that a fault which waits for a write is armed before the subject is stopped.
	for _, p := range slices.Backward(s.points) {
		if p.from >= steps[0].id && p.to <= last.id {
			if entries = append(entries, workloads.Entry{Fault: new(p.begin(tag))}); !p.atWrite() {
				end, pause = new(p.end()), cmp.Or(s.pause, p.pause(s.story))
			}
		}
	}
	for _, step := range steps {
		for _, op := range step.ops {
			op.Name, op.Body = retag(op.Name, tag), retag(op.Body, tag)
			if entries = append(entries, workloads.Entry{At: at, Op: &op}); op.Verb == upgrade {
				entries[len(entries)-1] = workloads.Entry{At: at, Fault: &workloads.Fault{Kind: fault.UpgradeSubject}}
			}
		}
		at += pause
	}
	if end != nil {
		// A create waits until its predecessor is gone, which may take the subject.
		entries = append(entries, workloads.Entry{At: at, Fault: end, Meanwhile: len(steps) > 1 && last.is("create")})
	}
	return entries
}

func (p point) begin(tag string) workloads.Fault {
	if p.write.OnRequest() {
		p.write.Name, p.write.About = retag(p.write.Name, tag), tag
	}
	if p.kind == result.FaultFailover {
		return workloads.Fault{Kind: fault.CrashSubject, Process: fault.Leader, When: p.write}
	}
	kind := map[result.FaultKind]fault.Kind{
		result.FaultCrash: fault.CrashSubject, result.FaultError: fault.FailWrite, result.FaultTimeout: fault.TimeOutWrite,
		result.FaultRefusal: fault.RefuseWrite, result.FaultDowntime: fault.StopSubject, result.FaultRelist: fault.HoldWatches,
		result.FaultLag: fault.HoldWatches, result.FaultNeverReady: fault.SlowPods,
	}[p.kind]
	return workloads.Fault{Kind: kind, When: p.write, Resource: p.resource, Pods: fault.Pods{Never: kind == fault.SlowPods}}
}

func (p point) end() workloads.Fault {
	return workloads.Fault{Kind: map[result.FaultKind]fault.Kind{
		result.FaultDowntime: fault.StartSubject, result.FaultRelist: fault.ExpireWatches,
		result.FaultLag: fault.ReleaseWatches, result.FaultNeverReady: fault.SlowPods,
	}[p.kind]}
}

// pause follows each operation while the fault lasts. It is for the cluster's controllers, and for the subject if that
// sees the operation.
func (p point) pause(s *story) time.Duration {
	const cluster, least, most = 200 * time.Millisecond, 500 * time.Millisecond, 3 * time.Second
	if p.kind == result.FaultDowntime || p.kind == result.FaultRelist {
		return cluster
	}
	return min(least+s.clean[p.from].took.Truncate(100*time.Millisecond), most)
}
