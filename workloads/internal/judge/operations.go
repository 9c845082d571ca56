package judge

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// The outcomes of an operation.
const (
	Converged  = "converged"
	Superseded = "superseded"
	TimedOut   = "timed-out"
	NoEffect   = "no-effect"
)

// Operation is one of the plan's operations as it went.
type Operation struct {
	history.Operation
	Latency, Outlived time.Duration
	Outcome           string

	unseen  []history.Write
	began   time.Duration
	refused bool
}

// OwnVerb is what the operation did to the object itself, or empty.
func (op *Operation) OwnVerb() string {
	if op.Child != "" || op.refused {
		return ""
	}
	return op.Verb
}

// Fault is a fault, and when it came into force.
type Fault struct {
	At   time.Duration
	What string
}

// Report is what a phase came to.
type Report struct {
	Operations  []*Operation
	Violations  []Violation
	Faults      []Fault
	ObserverLag time.Duration
}

func (j *Judge) begin(begun *history.Operation) {
	p, op := j.parents[begun.Object], &Operation{Operation: *begun, began: j.event.At}
	if !op.Effect {
		op.Outcome = NoEffect
	}
	if verb := spec.Verb(op.Verb); op.Child == "" && verb != spec.Update {
		p.wanted = verb == spec.Create
	}
	p.sending, j.behind[p], j.report.Operations = op, struct{}{}, append(j.report.Operations, op)
}

// sent opens an operation, which cannot converge before its writes are seen. One that failed times out at the checkpoint.
func (j *Judge) sent(s *history.Sent) {
	p, now := j.parents[s.Object], observation{at: j.event.At}
	op := p.sending
	if s.Refused != "" {
		// The reason stays out of the report, since only the history conceals what it may quote.
		j.report.Faults = append(j.report.Faults, Fault{At: now.at, What: op.Kind + " " + op.Name + " was refused"})
		op.refused, op.Effect, op.Outcome, p.wanted = true, false, NoEffect, p.live != nil
	}
	if s.Failed || len(s.Writes) == 0 {
		j.applyHeld(p)
		if !s.Failed {
			p.open = append(p.open, op)
		}
		j.audit(p, now)
		return
	}
	op.unseen, p.open = slices.Clone(s.Writes), append(p.open, op)
	j.applyHeld(p)
	// A request that changed nothing brings no event.
	for _, object := range j.withChildren(p) {
		if now.Write = Stored(object); slices.ContainsFunc(op.unseen, now.includes) {
			j.observe(p, now)
		}
	}
}

func (j *Judge) applyHeld(p *parent) {
	for _, s := range p.held {
		j.advance(p, s)
	}
	p.sending, p.held = nil, nil
	include(j.behind, p, p.seen < len(p.open))
}

func (j *Judge) withChildren(p *parent) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	if p.live != nil {
		objects = append(objects, p.live)
	}
	for _, child := range p.Set.Children {
		for _, c := range j.childrenOf(p, child) {
			objects = append(objects, c.Unstructured)
		}
	}
	return objects
}

// checkpoint ends a phase. Operations that are still open time out.
func (j *Judge) checkpoint(c *history.Checkpoint) *Report {
	report, now := j.report, j.event.At
	j.report, report.ObserverLag = Report{}, c.ObserverLag
	clear(j.behind)
	for _, op := range report.Operations {
		p := j.parents[op.Object]
		p.end(len(p.open), TimedOut, observation{at: now, goneAt: p.goneAt})
		p.awaited = nil
		if op.Outcome == "" {
			op.Outcome, op.Latency = TimedOut, now-op.Planned
		}
	}
	slices.SortStableFunc(report.Operations, func(a, b *Operation) int {
		return cmp.Or(cmp.Compare(a.Planned, b.Planned), cmp.Compare(a.Object, b.Object))
	})
	if j.lineage != nil {
		j.timeByChanges(report.Operations)
	}
	for _, p := range j.parents {
		report.Violations = append(report.Violations, slices.Compact(slices.Clone(p.violations))...)
	}
	if j.state != nil {
		for _, u := range j.state.Unmet() {
			report.Violations = append(report.Violations, Violation{Kind: u.Violation, Object: u.Object(), Expected: u.Mismatch(), Resource: u.Kind, Field: u.Field, Found: u.Found})
		}
	}
	return &report
}
