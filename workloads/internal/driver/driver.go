// Package driver sends a plan's requests at their planned times, whether or not the subject keeps up.
package driver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/judge"
	"github.com/reconbench/reconbench/workloads/internal/kube"
	"github.com/reconbench/reconbench/workloads/internal/observer"
	"github.com/reconbench/reconbench/workloads/internal/plan"
)

const (
	// maxInFlight keeps an apiserver busy without making it shed load.
	maxInFlight = 32
	// maxPending limits the goroutines of the operations that are in flight or wait for earlier ones.
	maxPending = 20_000
)

// Host carries out the steps that are not requests. Its calls never overlap.
type Host interface {
	// Settle waits until the session is satisfied and the subject is quiet. A time-out is no error.
	Settle(ctx context.Context, timeout time.Duration) error
	// Inject returns once the fault is in force, or waits for its request. A subject that it starts need only be
	// launched, not ready.
	Inject(ctx context.Context, f fault.Fault) error
}

// Driver drives the phases of one trial, one at a time.
type Driver struct {
	client   *kube.Client
	observer *observer.Observer
	log      *history.Log
	objects  []object // by the plan's ID
	picking  sync.Mutex
	// Patience, if not zero, is a shorter limit than the phase's time-out for the waits of operations.
	Patience atomic.Int64
}

// object is what the driver knows of one of the plan's objects.
type object struct {
	// The dispatcher keeps the end of its latest operation and, for a namespace, the ends of those in it since.
	latest chan struct{}
	inside []chan struct{}
	// The rest belongs to whoever sends.
	uid     types.UID // of the last create that succeeded
	refused error     // why the last create was refused, as its set allows
	blocked bool      // the last create failed, because its predecessor would not go
}

// New returns a driver for a plan.
func New(client *kube.Client, o *observer.Observer, log *history.Log, p *plan.Plan) *Driver {
	return &Driver{client: client, observer: o, log: log, objects: make([]object, len(p.Objects))}
}

// run is one phase being driven.
type run struct {
	*Driver
	host           Host
	timeout        time.Duration
	abort          context.CancelCauseFunc
	tasks          sync.WaitGroup
	slots, pending chan struct{}

	// unblocked is when the dispatcher last got a slot that it had to wait for. Until then the delay was the apiserver's.
	unblocked time.Time
	lastFault chan struct{} // closed when the latest fault is in force
}

// Drive returns when the phase's last entry is done.
func (d *Driver) Drive(ctx context.Context, phase plan.Phase, host Host) error {
	r := &run{Driver: d, host: host, timeout: phase.Timeout, slots: make(chan struct{}, maxInFlight), pending: make(chan struct{}, maxPending)}
	ctx, r.abort = context.WithCancelCause(ctx)
	defer r.abort(nil)
	d.log.Add(history.Event{Phase: phase.Name})
	start := time.Now()
	for _, entry := range phase.Entries {
		planned := start.Add(entry.At)
		if sleep(ctx, time.Until(planned)) != nil {
			break
		}
		if entry.Barrier() {
			r.tasks.Wait()
		}
		switch {
		case ctx.Err() != nil:
		case entry.Op != nil:
			r.dispatch(ctx, entry.Op, planned)
		case entry.Fault != nil:
			r.inject(ctx, *entry.Fault)
		case entry.Expect != nil:
			r.log.Add(history.Event{Expect: entry.Expect})
		case entry.Settle:
			r.check(host.Settle(ctx, phase.Timeout))
		}
		if entry.Barrier() {
			r.tasks.Wait()
			start = time.Now().Add(-entry.At)
		}
	}
	r.tasks.Wait()
	return context.Cause(ctx)
}

func (r *run) check(err error) {
	if err != nil {
		r.abort(err)
	}
}

// inject keeps faults in order among themselves.
func (r *run) inject(ctx context.Context, f fault.Fault) {
	previous, done := r.lastFault, make(chan struct{})
	r.lastFault = done
	r.tasks.Go(func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		if ctx.Err() != nil {
			return
		}
		if err := r.host.Inject(ctx, f); err != nil {
			r.abort(fmt.Errorf("%s: %w", f, err))
			return
		}
		// The host tells of a fault that waits for a request, when that comes.
		if !f.When.OnRequest() {
			r.log.Add(history.Event{Fault: f.String()})
		}
	})
}

// dispatch sends an operation as soon as those that must come before it are done. They all end with ctx.
func (r *run) dispatch(ctx context.Context, op *plan.Op, planned time.Time) {
	lag, done := min(time.Since(planned), time.Since(r.unblocked)), make(chan struct{})
	earlier := r.order(op.Object, done)
	r.take(r.pending)
	if len(earlier) == 0 {
		r.take(r.slots)
	}
	handedOver := time.Now()
	r.tasks.Go(func() {
		if len(earlier) > 0 {
			for _, end := range earlier {
				<-end
			}
			r.slots <- struct{}{}
			handedOver = time.Now()
		}
		r.check(r.send(ctx, op, planned, lag+time.Since(handedOver)))
		close(done)
		<-r.slots
		<-r.pending
	})
}

// take holds up the dispatcher until there is room under a limit.
func (r *run) take(limit chan struct{}) {
	select {
	case limit <- struct{}{}:
	default:
		limit <- struct{}{}
		r.unblocked = time.Now()
	}
}

// order returns the ends of the unfinished operations that an object's next one must follow: its own, those in it if it
// is a namespace, and those on its namespace if the plan creates that.
func (r *run) order(of *plan.Object, done chan struct{}) []chan struct{} {
	o := &r.objects[of.ID]
	earlier := append([]chan struct{}{o.latest}, o.inside...)
	o.latest, o.inside = done, nil
	if of.Within != nil {
		ns := &r.objects[of.Within.ID]
		earlier, ns.inside = append(earlier, ns.latest), append(slices.DeleteFunc(ns.inside, finished), done)
	}
	return slices.DeleteFunc(earlier, finished)
}

func finished(end chan struct{}) bool {
	select {
	case <-end:
		return true
	default:
		return end == nil
	}
}

// waitInPhase waits for at most the phase's time-out. It gives up its slot meanwhile, so that other objects' requests go on.
func (r *run) waitInPhase(ctx context.Context, wait func(context.Context) error) (inTime bool, err error) {
	<-r.slots
	defer func() { r.slots <- struct{}{} }()
	limit, cancel := context.WithTimeout(ctx, min(r.timeout, cmp.Or(time.Duration(r.Patience.Load()), r.timeout)))
	defer cancel()
	if err = wait(limit); err != nil && limit.Err() != nil {
		return false, context.Cause(ctx)
	}
	return err == nil, err
}

// await is waitInPhase for a state of the cluster.
func (r *run) await(ctx context.Context, condition func(*judge.Judge) bool) (inTime bool, err error) {
	return r.waitInPhase(ctx, func(limit context.Context) error { return r.observer.Await(limit, condition) })
}

func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
