package bench

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/bench/result"
)

// outcome is how a stored trial ended.
type outcome struct {
	side          string
	trial         result.Trial
	err, leftover error
}

// batchRun gives some slots a trial each, on as many lanes as its width.
type batchRun struct {
	*runner
	width int
	rerun string
	// cancel ends all its trials.
	cancel context.CancelFunc
	// starting counts the lanes whose control plane is not up. Starting one takes so much CPU time that no trial may be in its phases.
	starting sync.WaitGroup
	// mu guards what follows, and the runner's folder.
	mu       sync.Mutex
	waiting  []slot
	running  int
	outcomes []outcome
}

// attempt runs a trial for each slot, as many at a time as the first allows, and stores each as it ends. It ends them
// all as soon as one is invalid, and leaves out those that were cut short.
func (r *runner) attempt(parent context.Context, slots []slot, rerun string) ([]outcome, error) {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	b := &batchRun{runner: r, width: min(len(slots), r.width(slots[0])), rerun: rerun, cancel: cancel, waiting: slots}
	if err := r.openLanes(b.width); err != nil {
		return nil, err
	}
	var lanes sync.WaitGroup
	errs := make([]error, b.width)
	b.starting.Add(b.width)
	for i, l := range r.lanes[:b.width] {
		lanes.Go(func() {
			if errs[i] = b.serve(ctx, l); errs[i] != nil {
				cancel()
			}
		})
	}
	lanes.Wait()
	return b.outcomes, cmp.Or(append(errs, context.Cause(parent))...)
}

// serve runs trials on a lane until no slot is waiting.
func (b *batchRun) serve(ctx context.Context, l *lane) error {
	started := sync.OnceFunc(b.starting.Done)
	defer started()
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.waiting) > 0 && ctx.Err() == nil {
		s := b.waiting[0]
		config, err := b.configure(s, l)
		if err != nil {
			return err
		}
		config.Patience, config.Broken, config.OnPhase = patienceOf(b.folder.Trials), b.broken(s.side), b.track(s, b.running, b.rerun)
		untimed := b.width > 1 && b.untimed(s)
		if untimed {
			config.MaxLag = max(config.MaxLag, untimedLag)
			for phase := range config.Patience {
				config.Patience[phase] *= time.Duration(b.width)
			}
		}
		config.OnCluster = func() {
			started()
			b.starting.Wait()
		}
		b.waiting, b.running = b.waiting[1:], b.running+1
		b.mu.Unlock()
		record, err := trial.Run(ctx, config)
		config.OnPhase("")
		b.mu.Lock()
		b.running--
		record.Trial.Beside, record.Trial.Untimed = b.width-1, untimed
		if err := b.finish(ctx, s, l, record, err); err != nil {
			return err
		}
	}
	return nil
}

func (b *batchRun) finish(ctx context.Context, s slot, l *lane, record trial.Record, failure error) error {
	side := b.Sides[s.side].Name
	b.warn(side, record.Notes...)
	if !record.Trial.Conclusive() {
		if ctx.Err() != nil {
			if record.Leftover != nil {
				b.warn(side, record.Leftover.Error())
			}
			return nil
		}
		b.cancel()
	}
	if failure != nil {
		failure = fmt.Errorf("%s: %w", side, failure)
	}
	b.outcomes = append(b.outcomes, outcome{side, record.Trial, failure, record.Leftover})
	return b.store(s, l, record)
}
