// Package observer records a running trial and keeps a judge up to date with it.
//
// Watches and the driver add events to a log, where they are stamped as they arrive. One goroutine at a time takes them
// from there, and passes each to the judge and to the history's writer.
package observer

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/secret"
	"github.com/reconbench/reconbench/workloads/internal/judge"
	"github.com/reconbench/reconbench/workloads/internal/kube"
	"github.com/reconbench/reconbench/workloads/internal/plan"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

const (
	// lateChange is the age from which a change is dropped once the observer has been stopped.
	lateChange = time.Second
	// catchUpTime is how long a checkpoint waits to see the driver's own writes.
	catchUpTime = 10 * time.Second
)

// Observer holds the observed state of a plan's objects.
type Observer struct {
	ctx    context.Context // ends, with the cause, when the observer fails or is stopped
	fail   context.CancelCauseFunc
	tasks  sync.WaitGroup
	client *kube.Client
	log    *history.Log

	watchMu sync.Mutex // keeps a watch from starting after Stop
	watches sync.Map   // a *sync.Once by GroupResource: the watch's start, which later callers wait for

	mu      sync.Mutex
	judge   *judge.Judge
	writer  *history.Writer // nil if no history is kept
	changed chan struct{}   // closed at the next event; nil if nobody waits
	lags    []time.Duration // of this phase's changes
}

// Start returns once the observer has listed the kinds that the plan declares. It runs until Stop, or until ctx ends.
// The writer may be nil.
func Start(ctx context.Context, client *kube.Client, p *plan.Plan, log *history.Log, writer *history.Writer) (*Observer, error) {
	namespaced := map[*spec.Set]bool{}
	for _, set := range p.Spec.Sets {
		resource, err := client.Resource(set.Kind)
		if err != nil {
			return nil, set.Node.Errorf("%w", err)
		}
		namespaced[set] = resource.Namespaced
	}
	secrets := &secret.Set{}
	if writer != nil {
		secrets = &writer.Secrets().Set
		p.AddSecrets(secrets)
	}
	j, err := judge.New(p, namespaced, log.Started(), secrets)
	if err != nil {
		return nil, err
	}
	o := &Observer{client: client, log: log, writer: writer, judge: j}
	o.ctx, o.fail = context.WithCancelCause(ctx)
	o.apply(history.Event{Header: j.Header})
	if err := o.watchDeclared(p.Spec.Sets); err != nil {
		o.Stop()
		return nil, err
	}
	o.update()
	o.lags = nil
	o.tasks.Go(func() {
		for {
			select {
			case <-log.Ready():
				o.update()
			case <-o.ctx.Done():
				return
			}
		}
	})
	return o, nil
}

// Stop ends the watches, and writes the events that are left.
func (o *Observer) Stop() {
	o.watchMu.Lock()
	o.fail(context.Canceled)
	o.watchMu.Unlock()
	o.tasks.Wait()
	o.update()
}

// update takes the events under the lock, which keeps them in order.
func (o *Observer) update() {
	o.mu.Lock()
	defer o.mu.Unlock()
	events := o.log.Take()
	for _, e := range events {
		if e.Change != nil {
			lag := time.Since(o.log.Started()) - e.At
			// No checkpoint can follow, so a backlog would only hold up the end. A Secret's values must still be learned.
			if o.ctx.Err() != nil && lag > lateChange && e.Change.Kind != "Secret" {
				continue
			}
			o.lags = append(o.lags, lag)
		} else if c := e.Checkpoint; c != nil {
			c.ObserverLag, o.lags = cmp.Or(c.ObserverLag, judge.P99(o.lags)), nil
		}
		o.apply(e)
	}
	if err := o.judge.Err; err != nil {
		o.fail(err)
	}
	if len(events) > 0 && o.changed != nil {
		close(o.changed)
		o.changed = nil
	}
}

func (o *Observer) apply(e history.Event) {
	if o.writer == nil {
		o.judge.Apply(&e)
	} else if err := o.writer.Write(e, o.judge.Apply); err != nil {
		o.fail(fmt.Errorf("writing the history: %w", err))
	}
}

// Await returns when a condition holds. It checks it under the lock, with all events so far applied.
func (o *Observer) Await(ctx context.Context, condition func(*judge.Judge) bool) error {
	for o.update(); o.ctx.Err() == nil; {
		o.mu.Lock()
		if o.changed == nil {
			o.changed = make(chan struct{})
		}
		holds, changed := condition(o.judge), o.changed
		o.mu.Unlock()
		if holds {
			return nil
		}
		select {
		case <-changed:
		case <-o.ctx.Done():
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return context.Cause(o.ctx)
}

// Holds checks a condition once, with all events so far applied. None holds once the observer has failed.
func (o *Observer) Holds(condition func(*judge.Judge) bool) bool {
	o.update()
	o.mu.Lock()
	defer o.mu.Unlock()
	return condition(o.judge) && o.ctx.Err() == nil
}

// Name is what reports call an object.
func (o *Observer) Name(object *plan.Object) string { return o.judge.Name(object) }

// Checkpoint ends a phase.
func (o *Observer) Checkpoint(ctx context.Context) (judge.Report, error) {
	limit, cancel := context.WithTimeout(ctx, catchUpTime)
	defer cancel()
	checkpoint := &history.Checkpoint{} // Unless it has a lag, update gives it that of the phase.
	if o.Await(limit, (*judge.Judge).CaughtUp) != nil {
		checkpoint.ObserverLag = catchUpTime
	}
	if err := cmp.Or(context.Cause(ctx), context.Cause(o.ctx)); err != nil {
		return judge.Report{}, err
	}
	o.log.Add(history.Event{Checkpoint: checkpoint})
	o.update()

	o.mu.Lock()
	defer o.mu.Unlock()
	return o.judge.Report, context.Cause(o.ctx)
}
