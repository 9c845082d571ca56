package explore

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/reconbench/reconbench/internal/lists"

	"golang.org/x/sync/errgroup"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/internal/reach"
	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/workloads"
)

// lab runs plans, and adds up what they reach if it has programs, which are the builds with coverage. Its methods are safe for concurrent use.
type lab struct {
	rig     *bench.Rig
	scratch string
	turns   chan struct{}
	folders atomic.Int64

	// mu guards the programs' counters while trials run.
	mu       sync.Mutex
	programs []*reach.Program
}

func openLab(ctx context.Context, o bench.Options, scratch string, covered bool) (*lab, error) {
	o.Sides, o.Gate, o.Resume, o.Explores = slices.Clone(o.Sides), nil, true, false
	for i, side := range o.Sides {
		if covered {
			o.Sides[i] = side.WithCoverage()
		}
	}
	rig, err := bench.OpenRig(ctx, o)
	if err != nil {
		return nil, err
	}
	// Trials mostly wait, but each control plane takes half a gigabyte, and many seconds to start.
	const mostTrials = 8
	l := &lab{rig: rig, scratch: scratch, turns: make(chan struct{}, min(mostTrials, 2*runtime.GOMAXPROCS(0)))}
	if rig.Exclusive() != nil || o.Parallel == 1 {
		l.turns = make(chan struct{}, 1)
	}
	for side := 0; covered && side < len(o.Sides); side++ {
		program, err := rig.Program(ctx, side)
		if err != nil {
			rig.Close()
			return nil, err
		}
		l.programs = append(l.programs, program)
	}
	return l, nil
}

func (l *lab) head() *reach.Program { return l.programs[len(l.programs)-1] }

// runAll runs a plan some times on each side, counts what that reaches, and returns the trials by side.
func (l *lab) runAll(ctx context.Context, plan *workloads.Plan, times int) ([][]*observation, error) {
	group, ctx := errgroup.WithContext(ctx)
	seen := make([][]*observation, len(l.programs))
	for side := range seen {
		seen[side] = make([]*observation, times)
		for i := range times {
			group.Go(func() (err error) {
				seen[side][i], err = l.run(ctx, side, plan)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return seen, l.count(slices.Concat(seen...))
}

func (l *lab) run(ctx context.Context, side int, plan *workloads.Plan) (*observation, error) {
	l.turns <- struct{}{}
	defer func() { <-l.turns }()
	dir := filepath.Join(l.scratch, strconv.FormatInt(l.folders.Add(1), 10))
	defer os.RemoveAll(dir)
	// A trial that fails once the subject has started shows something too.
	var folder *result.Folder
	for attempt := 1; folder == nil || folder.Trials[0].SetUp == 0; attempt++ {
		var failure error
		if folder, failure = l.rig.Try(ctx, side, plan, filepath.Join(dir, strconv.Itoa(attempt)), 0); folder == nil {
			return nil, failure
		}
		if folder.Trials[0].SetUp == 0 && attempt == trial.MaxAttempts {
			return nil, fmt.Errorf("starting it: %s", folder.Trials[0].Invalid)
		}
	}
	o, err := observe(folder)
	if err != nil || l.programs == nil {
		return o, err
	}
	o.program = l.programs[side]
	o.profile, err = l.rig.Coverage(ctx, side, folder)
	return o, err
}

// count adds what some trials have reached to the programs.
func (l *lab) count(trials []*observation) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, o := range lists.Filter(trials, func(o *observation) bool { return o.program != nil }) {
		if err := o.program.Add(bytes.NewReader(o.profile)); err != nil {
			return err
		}
		if o.fatal != nil && o.fatal.Frame != "" {
			o.program.RanAt(o.fatal.Frame)
		}
	}
	return nil
}
