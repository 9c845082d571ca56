package observer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/internal/plan"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// The outcomes of an operation.
const (
	Converged  = "converged"
	Superseded = "superseded"
	TimedOut   = "timed-out"
	NoEffect   = "no-effect"
)

// catchUpTime is how long a checkpoint waits to see the driver's own writes.
const catchUpTime = 10 * time.Second

// Operation is one of the plan's operations as it went.
type Operation struct {
	Op                     *plan.Op
	Object                 string
	Planned                time.Time
	Lag, Latency, Outlived time.Duration
	Outcome                string

	unseen []Write
}

// Report is what a phase came to.
type Report struct {
	Operations []*Operation
	Violations []Violation
	Lags       []time.Duration // from each event's arrival until it was judged
}

// Begin comes before an operation's first request. Finish or Abandon must follow before the object's next Begin.
func (o *Observer) Begin(op *Operation) {
	o.mu.Lock()
	defer o.mu.Unlock()
	p := o.parents[op.Op.Object.ID]
	op.Object = p.String()
	if !op.Op.Effect {
		op.Outcome = NoEffect
	}
	if op.Op.Child == nil && op.Op.Verb != spec.Update {
		p.wanted = op.Op.Verb == spec.Create
	}
	p.writing, o.behind[p], o.operations = true, struct{}{}, append(o.operations, op)
}

// Finish says what an operation wrote. It cannot converge before those writes are seen.
func (o *Observer) Finish(op *Operation, writes []Write) {
	o.mu.Lock()
	defer o.mu.Unlock()
	p := o.parents[op.Op.Object.ID]
	op.unseen = writes
	if len(writes) == 0 {
		o.replay(p)
		p.open = append(p.open, op)
		o.judge(p, sighting{at: time.Now()})
		return
	}
	p.open = append(p.open, op)
	o.replay(p)
	// A request that changed nothing brings no event.
	for _, object := range o.known(p) {
		if current := Stored(object); slices.ContainsFunc(op.unseen, current.includes) {
			o.record(p, sighting{Write: current, at: time.Now()})
		}
	}
}

// Abandon says that an operation could not be sent. It times out at the checkpoint.
func (o *Observer) Abandon(op *Operation) {
	o.mu.Lock()
	defer o.mu.Unlock()
	p := o.parents[op.Op.Object.ID]
	o.replay(p)
	o.judge(p, sighting{at: time.Now()})
}

func (o *Observer) replay(p *parent) {
	for _, s := range p.history {
		o.advance(p, s)
	}
	p.writing, p.history = false, nil
	include(o.behind, p, p.seen < len(p.open))
	o.notify()
}

func (o *Observer) known(p *parent) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	if p.live != nil {
		objects = append(objects, p.live)
	}
	for _, child := range p.Set.Children {
		for _, c := range o.childrenOf(p, child) {
			objects = append(objects, c.Unstructured)
		}
	}
	return objects
}

// View is an object as the cluster holds it.
type View struct {
	Scope    *expr.Scope // nil if the object does not exist
	Children []*unstructured.Unstructured
	Label    string // "Deployment of default/fn-3"
}

// View returns an object with those of its children that an operation is about, once the earlier writes to it are seen.
func (o *Observer) View(ctx context.Context, op *plan.Op) (View, error) {
	p := o.parents[op.Object.ID]
	var view View
	err := o.await(ctx, func() bool {
		view = View{Label: p.describe(op.Child)}
		if p.live != nil {
			view.Scope = p.scope()
			for _, c := range o.childrenOf(p, op.Child) {
				if !c.orphaned(p) {
					view.Children = append(view.Children, c.Unstructured)
				}
			}
		}
		return p.seen == len(p.open)
	})
	return view, err
}

// IsChild reports whether the observer will see an object as a child of the given parent.
func (o *Observer) IsChild(of *plan.Object, object *unstructured.Unstructured) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, child := range of.Set.Children {
		if child.Kind != object.GroupVersionKind() || !child.Selector.Matches(labels.Set(object.GetLabels())) {
			continue
		}
		for key := range o.parentage(of.Set, child, object) {
			if o.parentOf(key) == o.parents[of.ID] {
				return true
			}
		}
	}
	return false
}

// Checkpoint ends a phase. Operations that are still open time out.
func (o *Observer) Checkpoint(ctx context.Context) (Report, error) {
	limit, cancel := context.WithTimeout(ctx, catchUpTime)
	defer cancel()
	caughtUp := o.await(limit, func() bool { return len(o.behind) == 0 }) == nil
	o.process()
	if err := cmp.Or(context.Cause(ctx), context.Cause(o.ctx)); err != nil {
		return Report{}, err
	}

	o.mu.Lock()
	defer o.mu.Unlock()
	report, now := Report{Operations: o.operations, Lags: o.lags}, time.Now()
	if !caughtUp {
		report.Lags = []time.Duration{catchUpTime}
	}
	o.operations, o.lags = nil, nil
	clear(o.behind)
	for _, op := range report.Operations {
		p := o.parents[op.Op.Object.ID]
		p.end(len(p.open), TimedOut, sighting{at: now, goneAt: p.goneAt})
		p.awaited = nil
		if op.Outcome == "" {
			op.Outcome, op.Latency = TimedOut, now.Sub(op.Planned)
		}
	}
	slices.SortStableFunc(report.Operations, func(a, b *Operation) int {
		return cmp.Or(a.Planned.Compare(b.Planned), cmp.Compare(a.Op.Object.ID, b.Op.Object.ID))
	})
	for _, p := range o.parents {
		report.Violations = append(report.Violations, slices.Compact(slices.Clone(p.violations))...)
	}
	return report, nil
}
