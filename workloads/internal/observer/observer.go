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

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/judge"
	"github.com/reconbench/reconbench/workloads/internal/kube"
	"github.com/reconbench/reconbench/workloads/internal/plan"
)

// lateChange is the age from which a change is dropped once the observer has been stopped.
const lateChange = time.Second

// Observer holds the observed state of a plan's objects.
type Observer struct {
	ctx    context.Context // ends, with the cause, when the observer fails or is stopped
	fail   context.CancelCauseFunc
	tasks  sync.WaitGroup
	client *kube.Client
	log    *history.Log

	watchMu sync.Mutex
	watches map[schema.GroupResource]*sync.Once // their starts, which later callers wait for

	mu      sync.Mutex
	judge   *judge.Judge
	writer  *history.Writer // nil if no history is kept
	changed chan struct{}   // closed at the next event; nil if nobody waits
	lags    []time.Duration // of this phase's changes
	report  *judge.Report   // of the last checkpoint
}

// Start returns once the observer has listed the kinds that the plan declares. It runs until Stop, or until ctx ends.
// The writer may be nil.
func Start(ctx context.Context, client *kube.Client, p *plan.Plan, log *history.Log, writer *history.Writer) (*Observer, error) {
	o := &Observer{client: client, log: log, writer: writer, watches: map[schema.GroupResource]*sync.Once{}}
	o.ctx, o.fail = context.WithCancelCause(ctx)
	rules, err := o.rulesOf(p)
	if err != nil {
		o.fail(err)
		return nil, err
	}
	o.judge = judge.New(rules)
	if writer != nil {
		AddPlannedSecrets(&writer.Secrets().Set, p)
		header := o.judge.Header(p.Spec.Values, writer.Secrets())
		header.Started = log.Started()
		o.apply(history.Event{Header: header})
	}
	if err := o.watchDeclared(p); err != nil {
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
	o.watchMu.Lock() // No watch starts from here on.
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
		}
		o.apply(e)
	}
	if err := o.judge.Err(); err != nil {
		o.fail(err)
	}
	if len(events) > 0 && o.changed != nil {
		close(o.changed)
		o.changed = nil
	}
}

func (o *Observer) apply(e history.Event) {
	apply := func(e *history.Event) { o.report = cmp.Or(o.judge.Apply(e), o.report) }
	if o.writer == nil {
		apply(&e)
	} else if err := o.writer.Write(e, apply); err != nil {
		o.fail(fmt.Errorf("writing the history: %w", err))
	}
}

// await returns when a condition holds. It checks it under the lock, with all events so far applied.
func (o *Observer) await(ctx context.Context, condition func() bool) error {
	for o.update(); o.ctx.Err() == nil; {
		o.mu.Lock()
		if o.changed == nil {
			o.changed = make(chan struct{})
		}
		holds, changed := condition(), o.changed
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

// Satisfied reports whether the driver's writes have all been seen, and every rule holds.
func (o *Observer) Satisfied() bool {
	o.update()
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.judge.Satisfied() && o.ctx.Err() == nil
}

// WaitSatisfied returns when Satisfied is true.
func (o *Observer) WaitSatisfied(ctx context.Context) error { return o.await(ctx, o.judge.Satisfied) }
