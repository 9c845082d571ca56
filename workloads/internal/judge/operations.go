package judge

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// operation is one of the plan's operations as it goes.
type operation struct {
	history.Operation
	Latency, Outlived time.Duration
	Outcome           string

	unseen  []history.Write
	began   time.Duration
	refused bool
	// wrote is set if the subject wrote something after it, and lastChange is the time of the last that others changed.
	wrote      bool
	lastChange time.Duration
}

func (j *Judge) begin(begun *history.Operation) {
	p, op := j.parents[begun.Object], &operation{Operation: *begun, began: j.event.At}
	if !op.Effect {
		op.Outcome = NoEffect
	}
	if verb := spec.Verb(op.Verb); op.Child == "" && verb != spec.Update {
		p.wanted = verb == spec.Create
	}
	p.sending, j.behind[p], j.operations = op, struct{}{}, append(j.operations, op)
}

// sent opens an operation, which cannot converge before its writes are seen. One that failed times out at the checkpoint.
func (j *Judge) sent(s *history.Sent) {
	p, now := j.parents[s.Object], observation{at: j.event.At}
	op := p.sending
	if s.Refused != "" {
		// The reason stays out of the report, since only the history conceals what it may quote.
		j.mark(op.Kind + " " + op.Name + " was refused")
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
