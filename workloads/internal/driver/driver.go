// Package driver sends a plan's requests at their planned times, whether or not the subject keeps up.
package driver

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/judge"
	"github.com/reconbench/reconbench/workloads/internal/kube"
	"github.com/reconbench/reconbench/workloads/internal/observer"
	"github.com/reconbench/reconbench/workloads/internal/plan"
)

// maxInFlight keeps an apiserver busy without making it shed load.
const maxInFlight = 32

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

	mu sync.Mutex // guards the objects' queues
}

// operation is a planned operation whose time has come.
type operation struct {
	*plan.Op
	planned time.Time
	lag     time.Duration
	// These order a namespace's operations with those in it, and are otherwise nil.
	after []chan struct{}
	done  chan struct{}
}

// object is what the driver knows of one of the plan's objects.
type object struct {
	queue []*operation // the first is being sent
	// For a namespace, the dispatcher keeps the ends of its latest operation and of those in it since.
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
	host    Host
	timeout time.Duration
	abort   context.CancelCauseFunc
	tasks   sync.WaitGroup
	slots   chan struct{}

	// unblocked is when the dispatcher last got a slot that it had to wait for. Until then the delay was the apiserver's.
	unblocked time.Time
	lastFault chan struct{} // closed when the latest fault is in force
}

// Drive returns when the phase's last entry is done.
func (d *Driver) Drive(ctx context.Context, phase plan.Phase, host Host) error {
	r := &run{Driver: d, host: host, timeout: phase.Timeout, slots: make(chan struct{}, maxInFlight)}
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
			r.dispatch(ctx, &operation{Op: entry.Op, planned: planned})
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

// dispatch hands an operation to the goroutine that sends for its object, and starts one if there is none.
func (r *run) dispatch(ctx context.Context, op *operation) {
	o := &r.objects[op.Object.ID]
	op.lag = min(time.Since(op.planned), time.Since(r.unblocked))
	r.order(op)
	r.mu.Lock()
	o.queue = append(o.queue, op)
	busy := len(o.queue) > 1
	r.mu.Unlock()
	if busy {
		return
	}
	select {
	case r.slots <- struct{}{}:
	default:
		r.slots <- struct{}{} // Every sender ends with ctx.
		r.unblocked = time.Now()
	}
	handedOver := time.Now()
	r.tasks.Go(func() {
		defer func() { <-r.slots }()
		for next := op; next != nil; next, handedOver = r.next(o), time.Now() {
			if r.waitForTurn(next) {
				handedOver = time.Now()
			}
			next.lag += time.Since(handedOver)
			r.check(r.send(ctx, o, next))
			if next.done != nil {
				close(next.done)
			}
		}
	})
}

func (r *run) next(o *object) *operation {
	r.mu.Lock()
	defer r.mu.Unlock()
	if o.queue = o.queue[1:]; len(o.queue) == 0 {
		o.queue = nil
		return nil
	}
	return o.queue[0]
}

// waitInPhase waits for at most the phase's time-out. It gives up its slot meanwhile, so that other objects' requests go on.
func (r *run) waitInPhase(ctx context.Context, wait func(context.Context) error) (inTime bool, err error) {
	<-r.slots
	defer func() { r.slots <- struct{}{} }()
	limit, cancel := context.WithTimeout(ctx, r.timeout)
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
