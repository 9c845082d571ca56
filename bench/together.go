package bench

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/bench/result"
)

// runTogether gives each slot one attempt, at the same time. What goes wrong may be the others' doing, so the run then
// falls back to one trial at a time. Only a subject that dies after it has started is an error.
func (r *runner) runTogether(ctx context.Context, batch []slot) error {
	attempts, err := r.attemptTogether(ctx, batch)
	if err != nil {
		return err
	}
	var why *result.Serial
	var died error
	for i, a := range attempts {
		t, side := &a.record.Trial, r.Sides[batch[i].side].Name
		switch t.Beside = len(batch) - 1; {
		case t.Conclusive():
		case a.cutShort:
			continue
		case a.err != nil && t.SetUp > 0 && len(t.Exits) > 0:
			died = fmt.Errorf("%s: %w", side, a.err)
		default:
			why = &result.Serial{Cause: result.SerialInvalid, Side: side}
		}
		if err := r.store(batch[i], r.lanes[i], a.record); err != nil {
			return err
		}
	}
	if err := cmp.Or(context.Cause(ctx), died); err != nil {
		return err
	}
	if why == nil && !batch[0].attribution() {
		why = r.disturbance()
	}
	if why == nil {
		return nil
	}
	return r.fallBack(why, batch)
}

type outcome struct {
	record trial.Record
	err    error
	// cutShort is set if the batch had ended before the trial did.
	cutShort bool
}

// attemptTogether ends all the trials as soon as one is invalid.
func (r *runner) attemptTogether(ctx context.Context, batch []slot) ([]outcome, error) {
	if err := r.openLanes(len(batch)); err != nil {
		return nil, err
	}
	configs, barrier := make([]trial.Config, len(batch)), newBarrier(len(batch))
	for i, s := range batch {
		var err error
		if configs[i], err = r.configure(s, r.lanes[i]); err != nil {
			return nil, err
		}
		configs[i].OnCluster = barrier
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var trials sync.WaitGroup
	outcomes := make([]outcome, len(batch))
	for i, progress := range r.track(batch) {
		trials.Go(func() {
			record, err := r.attempt(ctx, configs[i], progress, "")
			if outcomes[i] = (outcome{record, err, ctx.Err() != nil}); !record.Trial.Conclusive() {
				cancel()
			}
		})
	}
	trials.Wait()
	return outcomes, nil
}

// newBarrier returns a function that waits until that many have called it. A control plane that is starting takes so
// much CPU time that no other trial may be in its phases.
func newBarrier(count int) func(context.Context) error {
	var arrived atomic.Int64
	all := make(chan struct{})
	return func(ctx context.Context) error {
		if arrived.Add(1) == int64(count) {
			close(all)
		}
		select {
		case <-all:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
