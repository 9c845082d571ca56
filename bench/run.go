package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/envtest/tempdir"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/secret"
	"github.com/reconbench/reconbench/workloads"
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
	r := &runner{Options: o}
	defer r.close()
	err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	if r.folder, r.release, err = r.openFolder(); err != nil {
		return nil, err
	}
	return r.folder, r.run(ctx)
}

type runner struct {
	Options
	binaries envtest.Binaries
	// reference is the side that an upgrade starts from.
	reference Subject
	folder    *result.Folder
	// release, if set, lets other runs into the folder.
	release func()
	lanes   []*lane
	scratch *tempdir.Dir
	// digestKey is never stored.
	digestKey []byte
	// attribute is set if attribution trials are planned.
	attribute bool
	// timingsKnown is set while an adaptive run needs further rounds only for other figures.
	timingsKnown bool
	reviewer     analysis.Reviewer
	// inherited is how many slots were filled before the run was resumed.
	inherited int
	warned    []string

	// reporting guards what follows while trials run. note is for the next report.
	reporting sync.Mutex
	forecast  *forecast
	note      string
}

// open builds the sides of valid options, and opens the first lane. The caller must call close, even if it fails.
func (r *runner) open(ctx context.Context) (err error) {
	r.Sides, r.Trials, r.Log = withDistinctNames(r.Sides), r.rounds(), cmp.Or(r.Log, io.Discard)
	if r.Existing == nil {
		r.Controllers = cmp.Or(r.Controllers, envtest.Simulated)
	}
	if err := r.CheckScope(ctx); err != nil {
		return err
	}
	if r.sandbox, err = r.chooseSandbox(ctx); err != nil {
		return err
	}
	r.Binaries.Log = r.Log
	r.Binaries.ControllerManager = r.Controllers == envtest.Real || slices.ContainsFunc(programsOf(r.Sides...), func(s Subject) bool { return s.uses("ControllerManager") })
	if r.Existing == nil || r.Binaries.ControllerManager {
		if r.binaries, err = envtest.FindBinaries(ctx, r.Binaries); err != nil {
			return err
		}
	}
	if r.scratch, err = tempdir.New(os.TempDir(), "build"); err != nil {
		return err
	}
	for i, side := range r.Sides {
		if r.Sides[i], err = side.built(ctx, r.scratch.Path, r.binaries.ControllerManager, r.Log); err != nil {
			return errBuild(side.Name, err)
		}
	}
	if r.Existing != nil {
		if err := r.Existing.Sweep(ctx, r.Log); err != nil {
			return err
		}
	}
	r.readPublic(ctx)
	r.reference, r.digestKey, r.forecast = r.Sides[0], r.Options.digestKey(), newForecast(r.Plan)
	return r.openLanes(1)
}

func (r *runner) close() {
	r.closeLanes(0)
	if r.release != nil {
		r.release()
	}
	_ = r.scratch.Remove() // The next start clears what is left.
}

func (r *runner) run(ctx context.Context) error {
	r.attribute = r.folder.Run.Adaptive == nil && (!r.Quick || len(r.Profiles) > 0)
	// An interruption may have come before its untimed trials were checked.
	if err := cmp.Or(r.checkUntimed(), r.takeUp(ctx)); err != nil {
		return err
	}
	if err := r.endIfBroken(ctx); err != nil {
		return err
	}
	for more := r.folder.Run.Adaptive != nil; more; {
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

func phaseNames(plan *workloads.Plan) []string {
	return lists.Map(plan.Phases, func(phase workloads.Phase) string { return phase.Name })
}

func describeRun(o Options) result.Run {
	run := result.Run{
		Command: o.RecordedCommand(), Started: time.Now(), Seed: o.Plan.Seed, PlanHash: o.Plan.Hash(), Trials: o.Trials,
		Quick: o.Quick, Shard: o.Shard, Gate: o.Gate, Explores: o.Explores, VariesSeed: o.PlanWithSeed != nil,
		Sides: lists.Map(o.Sides, Subject.describe),
		Workload: result.Workload{
			Name: o.Plan.Workload, Params: maps.Clone(o.Plan.Params), Phases: phaseNames(o.Plan), Unchecked: o.Plan.Unchecked, Learned: o.Plan.Learned,
		},
		Environment: result.Environment{
			OS: runtime.GOOS, Arch: runtime.GOARCH, CPUs: runtime.NumCPU(), Controllers: o.describeControllers(), Sandbox: string(o.sandbox),
		},
	}
	run.Environment.Harness = Version()
	for _, name := range o.Plan.SecretParams {
		run.Workload.Params[name] = secret.Hidden
	}
	if limits := o.Adaptive; limits != nil {
		run.Adaptive = &result.Adaptive{MaxRounds: cmp.Or(limits.Rounds, DefaultMaxRounds), MaxSeconds: cmp.Or(limits.Time, DefaultMaxTime).Seconds()}
	}
	for _, name := range o.Plan.FailOn {
		run.Workload.FailOn = append(run.Workload.FailOn, result.Failure(name))
	}
	if slices.ContainsFunc(programsOf(o.Sides...), Subject.hasAccount) {
		run.Grants = lists.Map(o.Sides, Subject.grants)
	}
	return run
}
