package bench

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/envtest/tempdir"
)

// fineHeapSampling samples an allocation every 512 bytes, in place of every 512 KiB.
const fineHeapSampling = "memprofilerate=512"

// ErrInvalid is wrapped by the error of a run that gave up on a trial that it could not trust.
var ErrInvalid = errors.New("a trial was invalid")

// Run runs a comparison and returns its result folder. If it fails or ctx ends once the folder exists, it
// returns the folder too, with the trials that finished.
func Run(ctx context.Context, o Options) (*result.Folder, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	o.Sides = withDistinctNames(o.Sides)
	if o.Existing == nil {
		o.Controllers = cmp.Or(o.Controllers, envtest.Simulated)
	}
	o.Trials = o.rounds()
	if o.Log == nil {
		o.Log = io.Discard
	}
	if err := result.CheckVacant(o.Out); err != nil && !o.Resume {
		return nil, err
	}

	if err := o.CheckScope(ctx); err != nil {
		return nil, err
	}

	binaries, err := o.findBinaries(ctx)
	if err != nil {
		return nil, err
	}
	builds, err := tempdir.New(os.TempDir(), "build")
	if err != nil {
		return nil, err
	}
	defer func() { _ = builds.Remove() }()
	for i, side := range o.Sides {
		if o.Sides[i], err = side.built(ctx, builds.Path, binaries.ControllerManager, o.Log); err != nil {
			return nil, fmt.Errorf("the side %s %w: %w", side.Name, ErrBuild, err)
		}
	}
	if o.Existing != nil {
		if err := o.Existing.Sweep(ctx, o.Log); err != nil {
			return nil, err
		}
	}
	front, hooks, err := o.pointWebhooks()
	if err != nil {
		return nil, err
	}
	defer front.Close()
	folder, release, err := o.openFolder()
	if err != nil {
		return nil, err
	}
	defer release()
	r := &runner{
		Options: o, binaries: binaries, hooks: hooks, folder: folder, forecast: newForecast(len(o.Sides), o.Plan),
		slots:       shardOf(schedule(len(o.Sides), o.Trials, !o.Quick || len(o.Profiles) > 0), o.Trials, o.Shard),
		historyFile: filepath.Join(builds.Path, result.HistoryFile), digestKey: []byte(rand.Text()),
	}
	if r.Series == nil {
		r.Series = &envtest.Series{}
		defer r.Series.Close() // all that it can leave is a folder, which the next start clears
	}
	r.Series.Fresh = o.FreshPlanes || !r.sidesSharePlane()
	if err := r.skipFinished(); err != nil {
		return folder, err
	}
	for i := range r.slots {
		if err := r.fill(ctx, i); err != nil {
			return folder, err
		}
	}
	return folder, nil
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
		Command: o.Command, Started: time.Now(), Seed: o.Plan.Seed, PlanHash: o.Plan.Hash(), Trials: o.Trials,
		Quick: o.Quick, Shard: o.Shard, Gate: o.Gate,
		Workload: result.Workload{Name: o.Plan.Workload, Params: o.Plan.Params, Unchecked: o.Plan.Unchecked, Learned: o.Plan.Learned},
		Environment: result.Environment{
			OS: runtime.GOOS, Arch: runtime.GOARCH, CPUs: runtime.NumCPU(), Controllers: o.describeControllers(),
		},
	}
	run.Environment.Harness = Version()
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

type runner struct {
	Options
	binaries envtest.Binaries
	// hooks has, by name, the sides that get a certificate.
	hooks    map[string]*webhook.Hooks
	folder   *result.Folder
	slots    []slot
	forecast *forecast
	warned   []string
	// historyFile takes each trial's history in turn. digestKey is never stored.
	historyFile string
	digestKey   []byte
}

// fill runs a slot's trial until it is valid. Every attempt is stored, so that the report can tell of it.
func (r *runner) fill(ctx context.Context, index int) error {
	slot := r.slots[index]
	name := r.Sides[slot.side].Name
	var last result.Trial
	for range trial.MaxAttempts {
		record, err := r.attempt(ctx, index, last.Invalid)
		r.warn(name, record.Notes...)
		if err != nil && ctx.Err() != nil {
			if record.Leftover != nil {
				r.warn(name, record.Leftover.Error())
			}
			return context.Cause(ctx)
		}
		if err != nil {
			return errors.Join(fmt.Errorf("%s: %w", name, err), r.store(slot, record), record.Leftover)
		}
		if err := errors.Join(r.store(slot, record), record.Leftover); err != nil {
			return err
		}
		if last = record.Trial; last.Invalid == "" {
			return nil
		}
	}
	return errGaveUp(name, last)
}

func errGaveUp(side string, last result.Trial) error {
	remedy := "Each attempt's subject.log may say more"
	if last.Lagged {
		remedy = "If the machine is busy, free it, lighten the workload or raise --max-lag"
	}
	return fmt.Errorf("%s: %w %d times in a row: %s. %s", side, ErrInvalid, trial.MaxAttempts, last.Invalid, remedy)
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

func (r *runner) attempt(ctx context.Context, index int, rerun string) (trial.Record, error) {
	slot := r.slots[index]
	config := r.configure(slot)

	stage, began := 0, time.Now()
	report := func(phase, rerun string) {
		if r.Progress != nil {
			r.Progress(Progress{
				Trial: index + 1, Trials: len(r.slots), Side: r.Sides[slot.side].Name, Attribution: slot.attribution(),
				Phase: phase, Left: r.forecast.left(r.slots[index:], stage), Rerun: rerun,
			})
		}
	}
	endStage := func() {
		r.forecast.record(slot.side, stage, time.Since(began))
		stage, began = stage+1, time.Now()
	}
	config.OnPhase = func(phase int) {
		endStage()
		report(r.Plan.Phases[phase].Name, "")
	}
	report("", rerun)
	record, err := trial.Run(ctx, config)
	endStage()
	return record, err
}

func (r *runner) configure(slot slot) trial.Config {
	side := r.Sides[slot.side]
	config := trial.Config{
		Plan: r.Plan, Cluster: r.clusterOf(side), Series: r.Series,
		Install:      r.installOf(side),
		ReadyTimeout: cmp.Or(side.ReadyTimeout, time.Minute),
		MaxLag:       cmp.Or(r.MaxLag, DefaultMaxLag),
		HistoryFile:  r.historyFile, DigestKey: r.digestKey,
	}
	if slot.attribution() || r.Trace {
		config.Trace = new(side.source(r.folder.Run.Sides[slot.side].Module))
	}
	var env map[string]string
	if slot.attribution() {
		var names []string
		for _, p := range r.Profiles {
			names = append(names, string(p))
		}
		env = map[string]string{"GODEBUG": fineHeapSampling, ProfileVariable: strings.Join(names, ",")}
		config.Attribution = true
		// Its timings are never used, so lag cannot spoil it.
		config.MaxLag = time.Hour
		config.Profiles = trial.Profiles{
			CPU:   slices.Contains(r.Profiles, CPUProfile),
			Block: slices.Contains(r.Profiles, BlockProfile),
			Mutex: slices.Contains(r.Profiles, MutexProfile),
		}
	}
	config.Launch = func(place trial.Place) (trial.Launch, error) { return side.launch(place, env) }
	return config
}

func (r *runner) store(slot slot, record trial.Record) error {
	if err := r.pinCluster(record.Versions); err != nil {
		return err
	}
	t := record.Trial
	t.Side, t.Round, t.Position, t.Attempt, t.Attribution = r.Sides[slot.side].Name, slot.round, slot.position, r.nextAttempt(slot), slot.attribution()
	if !record.HasHistory {
		return r.folder.AddTrial(t, record.Captures)
	}
	return r.folder.AddTrialWithHistory(t, record.Captures, r.historyFile)
}
