package hunt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/workloads"
)

const baseSide = 0

// lab runs scenarios. Its methods are safe for concurrent use.
type lab struct {
	rig  *bench.Rig
	plan *workloads.Plan
	// side is the one that is hunted. If it is not the first, that is its base.
	side     int
	scratch  string
	patience time.Duration
	deadline time.Time
	folders  atomic.Int64
	// turns has a token for each trial that is running.
	turns chan struct{}
}

func (l *lab) hasTime() bool { return time.Now().Before(l.deadline) }

func (l *lab) newFolder() string {
	return filepath.Join(l.scratch, strconv.FormatInt(l.folders.Add(1), 10))
}

// probe starts the subject on an empty cluster, which shows whether it runs, and whether it has a fixed port.
func (l *lab) probe(ctx context.Context) error {
	plan, err := l.planOf(workloads.Script{{Name: "idle", Timeout: time.Second, Entries: []workloads.Entry{{}}}}, workloads.Heading{})
	if err != nil {
		return err
	}
	_, err = l.rig.Try(ctx, l.side, plan, l.newFolder(), 0)
	return err
}

func (l *lab) planOf(script workloads.Script, heading workloads.Heading) (*workloads.Plan, error) {
	plan, err := l.plan.With(script)
	if err != nil {
		return nil, fmt.Errorf("making a plan of a part of the workload: %w", err)
	}
	heading.Name = cmp.Or(heading.Name, l.plan.Workload)
	return plan.Under(heading)
}

// runnable is a scenario or a company.
type runnable interface{ script() workloads.Script }

// try runs a trial of a side, and keeps no file of it.
func (l *lab) try(ctx context.Context, side int, r runnable) (*observation, error) {
	dir := l.newFolder()
	defer os.RemoveAll(dir)
	return l.run(ctx, side, r, dir)
}

// run stores a trial in dir. It is an error if the cluster or the subject does not start, but not if the plan then fails.
func (l *lab) run(ctx context.Context, side int, r runnable, dir string) (*observation, error) {
	c, shared := r.(company)
	plan, err := l.planOf(r.script(), workloads.Heading{MayBeRefused: shared})
	if err != nil {
		return nil, err
	}
	l.turns <- struct{}{}
	defer func() { <-l.turns }()
	for attempt := 1; ; attempt++ {
		if err := os.RemoveAll(dir); err != nil {
			return nil, err
		}
		folder, failure := l.rig.Try(ctx, side, plan, dir, c.still)
		if folder == nil {
			return nil, failure
		}
		t := folder.Trials[0]
		switch started := t.SetUp > 0; {
		case started && (t.Conclusive() || failure != nil || attempt == trial.MaxAttempts):
			return observe(folder)
		case attempt == trial.MaxAttempts:
			return nil, cmp.Or(failure, errors.New(t.Invalid))
		}
	}
}
