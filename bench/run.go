package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/envtest/tempdir"
)

// Run runs a comparison and returns its result folder. If it fails or ctx ends once the folder exists, it
// returns the folder too, with the trials that finished.
func Run(ctx context.Context, o Options) (*result.Folder, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	if err := result.CheckVacant(o.Out); err != nil && !o.Resume {
		return nil, err
	}
	builds, err := tempdir.New(os.TempDir(), "build")
	if err != nil {
		return nil, err
	}
	defer func() { _ = builds.Remove() }()
	r, err := newRunner(ctx, o, builds.Path)
	if err != nil {
		return nil, err
	}
	defer r.closeLanes(0)
	var release func()
	if r.folder, release, err = r.openFolder(); err != nil {
		return nil, err
	}
	defer release()
	return r.folder, r.run(ctx)
}

// newRunner builds the sides of valid options, and opens the first lane.
func newRunner(ctx context.Context, o Options, scratch string) (*runner, error) {
	o.Sides = withDistinctNames(o.Sides)
	if o.Existing == nil {
		o.Controllers = cmp.Or(o.Controllers, envtest.Simulated)
	}
	o.Trials = o.rounds()
	if o.Log == nil {
		o.Log = io.Discard
	}
	if err := o.CheckScope(ctx); err != nil {
		return nil, err
	}
	var err error
	if o.sandbox, err = o.chooseSandbox(ctx); err != nil {
		return nil, err
	}
	binaries, err := o.findBinaries(ctx)
	if err != nil {
		return nil, err
	}
	for i, side := range o.Sides {
		if side.Dir != "" {
			if side.Dir, err = realPath(side.Dir); err != nil {
				return nil, errBuild(side.Name, err)
			}
		}
		if o.Sides[i], err = side.built(ctx, scratch, binaries.ControllerManager, o.Log); err != nil {
			return nil, errBuild(side.Name, err)
		}
	}
	if o.Existing != nil {
		if err := o.Existing.Sweep(ctx, o.Log); err != nil {
			return nil, err
		}
	}
	o.readPublic(ctx)
	r := &runner{Options: o, binaries: binaries, scratch: scratch, digestKey: o.digestKey(), forecast: newForecast(len(o.Sides), o.Plan)}
	return r, r.openLanes(1)
}

type runner struct {
	Options
	binaries envtest.Binaries
	folder   *result.Folder
	lanes    []*lane
	scratch  string
	// digestKey is never stored.
	digestKey []byte
	// attribute is set if attribution trials are planned.
	attribute bool
	// inherited is how many slots were filled before the run was resumed.
	inherited int
	warned    []string

	// reporting guards what follows while trials run. note is for the next report.
	reporting sync.Mutex
	forecast  *forecast
	note      string
}

func (r *runner) run(ctx context.Context) error {
	r.attribute = r.folder.Run.Adaptive == nil && (!r.Quick || len(r.Profiles) > 0)
	if err := r.takeUp(ctx); err != nil {
		return err
	}
	for more := true; more; {
		err := r.fill(ctx, r.roundSlots())
		if err != nil {
			return err
		}
		if more, err = r.extend(); err != nil {
			return err
		}
	}
	return r.fill(ctx, r.slots())
}

// warn says each thing once a side.
func (r *runner) warn(side string, notes ...string) {
	for _, note := range notes {
		if line := fmt.Sprintf("Warning for %s: %s", side, note); !slices.Contains(r.warned, line) {
			r.warned = append(r.warned, line)
			fmt.Fprintln(r.Log, line)
		}
	}
}

func (o Options) findBinaries(ctx context.Context) (envtest.Binaries, error) {
	o.Binaries.Log = o.Log
	o.Binaries.ControllerManager = o.Controllers == envtest.Real ||
		slices.ContainsFunc(o.Sides, func(s Subject) bool { return s.uses("ControllerManager") })
	if o.Existing != nil && !o.Binaries.ControllerManager {
		return envtest.Binaries{}, nil
	}
	return envtest.FindBinaries(ctx, o.Binaries)
}

func describeRun(o Options) result.Run {
	run := result.Run{
		Command: o.RecordedCommand(), Started: time.Now(), Seed: o.Plan.Seed, PlanHash: o.Plan.Hash(), Trials: o.Trials,
		Quick: o.Quick, Shard: o.Shard, Gate: o.Gate, VariesSeed: o.PlanWithSeed != nil,
		Workload: result.Workload{Name: o.Plan.Workload, Params: o.recordedParams(), Unchecked: o.Plan.Unchecked, Learned: o.Plan.Learned},
		Environment: result.Environment{
			OS: runtime.GOOS, Arch: runtime.GOARCH, CPUs: runtime.NumCPU(), Controllers: o.describeControllers(), Sandbox: string(o.sandbox),
		},
	}
	run.Environment.Harness = Version()
	if limits := o.Adaptive; limits != nil {
		run.Adaptive = &result.Adaptive{MaxRounds: cmp.Or(limits.Rounds, DefaultMaxRounds), MaxSeconds: cmp.Or(limits.Time, DefaultMaxTime).Seconds()}
	}
	for _, name := range o.Plan.FailOn {
		run.Workload.FailOn = append(run.Workload.FailOn, result.Failure(name))
	}
	for _, phase := range o.Plan.Phases {
		run.Workload.Phases = append(run.Workload.Phases, phase.Name)
	}
	for _, side := range o.Sides {
		run.Sides = append(run.Sides, side.describe())
	}
	if slices.ContainsFunc(o.Sides, func(side Subject) bool { return side.account() != "" }) {
		for _, side := range o.Sides {
			run.Grants = append(run.Grants, side.grants())
		}
	}
	return run
}
