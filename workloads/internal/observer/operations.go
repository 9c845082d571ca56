package observer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/judge"
	"github.com/reconbench/reconbench/workloads/internal/plan"
)

// catchUpTime is how long a checkpoint waits to see the driver's own writes.
const catchUpTime = 10 * time.Second

// Begin comes before an operation's first request. Sent must follow before the object's next Begin.
func (o *Observer) Begin(op *plan.Op, planned time.Time, lag time.Duration) {
	begun := &history.Operation{
		Object: op.Object.ID, Name: o.Name(op.Object), Kind: op.Kind, Verb: string(op.Verb), Effect: op.Effect,
		Planned: planned.Sub(o.log.Started()), Lag: lag,
	}
	if op.Child != nil {
		begun.Child = op.Child.Name
	}
	o.log.Add(history.Event{Operation: begun})
}

// Sent says what an operation wrote, or that it failed.
func (o *Observer) Sent(op *plan.Op, writes []history.Write, failed bool) {
	o.log.Add(history.Event{Sent: &history.Sent{Object: op.Object.ID, Writes: writes, Failed: failed}})
}

// Refused takes the place of Sent for an operation that the apiserver refused, as its set allows.
func (o *Observer) Refused(op *plan.Op, reason string) {
	o.log.Add(history.Event{Sent: &history.Sent{Object: op.Object.ID, Failed: true, Refused: reason}})
}

// Fault says that a fault has come into force.
func (o *Observer) Fault(what string) { o.log.Add(history.Event{Fault: what}) }

// Name is what reports call an object.
func (o *Observer) Name(object *plan.Object) string { return o.judge.Name(object) }

// WaitGone returns when the delete of one incarnation of an object has been seen to finish.
func (o *Observer) WaitGone(ctx context.Context, object *plan.Object, uid types.UID) error {
	return o.await(ctx, func() bool { return o.judge.Gone(object, uid) })
}

// View returns an object with those of its children that an operation is about, once the earlier writes to it are seen.
func (o *Observer) View(ctx context.Context, op *plan.Op) (view judge.View, err error) {
	err = o.await(ctx, func() (current bool) {
		view, current = o.judge.View(op)
		return current
	})
	return view, err
}

// IsChild reports whether the observer will see an object as a child of the given parent.
func (o *Observer) IsChild(of *plan.Object, object *unstructured.Unstructured) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.judge.IsChild(of, object)
}

// Checkpoint ends a phase.
func (o *Observer) Checkpoint(ctx context.Context) (*judge.Report, error) {
	limit, cancel := context.WithTimeout(ctx, catchUpTime)
	defer cancel()
	caughtUp := o.await(limit, o.judge.CaughtUp) == nil
	if err := cmp.Or(context.Cause(ctx), context.Cause(o.ctx)); err != nil {
		return nil, err
	}

	o.mu.Lock()
	checkpoint := &history.Checkpoint{ObserverLag: P99(o.lags)}
	o.lags = nil
	o.mu.Unlock()
	if !caughtUp {
		checkpoint.ObserverLag = catchUpTime
	}
	o.log.Add(history.Event{Checkpoint: checkpoint})
	o.update()

	o.mu.Lock()
	defer o.mu.Unlock()
	return o.report, context.Cause(o.ctx)
}

// P99 sorts the values, and returns their 99th percentile.
func P99(values []time.Duration) time.Duration {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)*99+99)/100-1]
}

// Expect holds the cluster to an expectation until the phase ends.
func (o *Observer) Expect(e history.Expectation) { o.log.Add(history.Event{Expect: &e}) }
