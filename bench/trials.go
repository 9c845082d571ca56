package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/bench/result"
)

// fineHeapSampling samples an allocation every 512 bytes, in place of every 512 KiB.
const fineHeapSampling = "memprofilerate=512"

// ErrInvalid is wrapped by the error of a run that gave up on a trial that it could not trust.
var ErrInvalid = errors.New("a trial was invalid")

// fill runs trials until the folder has a valid one for each slot.
func (r *runner) fill(ctx context.Context, slots []slot) error {
	for pending := r.unfinished(slots); len(pending) > 0; pending = r.unfinished(slots) {
		var err error
		if batch := batchOf(pending, len(r.Sides), r.width(pending[0])); len(batch) == 1 {
			err = r.runAlone(ctx, batch[0])
		} else if why := r.exclusiveUse(); why != nil {
			err = r.fallBack(why, nil)
		} else {
			err = r.runTogether(ctx, batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// runAlone runs a slot's trial until it is valid. Every attempt is stored, so that the report can tell of it.
func (r *runner) runAlone(ctx context.Context, s slot) error {
	name, lane := r.Sides[s.side].Name, r.lanes[0]
	var last result.Trial
	for range trial.MaxAttempts {
		config, err := r.configure(s, lane)
		if err != nil {
			return err
		}
		record, err := r.attempt(ctx, config, r.track([]slot{s})[0], last.Invalid)
		r.warn(name, record.Notes...)
		if err != nil && ctx.Err() != nil {
			if record.Leftover != nil {
				r.warn(name, record.Leftover.Error())
			}
			return context.Cause(ctx)
		}
		if err != nil {
			return errors.Join(fmt.Errorf("%s: %w", name, err), r.store(s, lane, record), record.Leftover)
		}
		if err := errors.Join(r.store(s, lane, record), record.Leftover); err != nil {
			return err
		}
		if last = record.Trial; last.Conclusive() {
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

func (r *runner) attempt(ctx context.Context, config trial.Config, progress *tracker, rerun string) (trial.Record, error) {
	config.OnPhase = func(phase int) { progress.enter(config.Plan.Phases[phase].Name) }
	progress.begin(rerun)
	defer progress.endStage()
	return trial.Run(ctx, config)
}

func (r *runner) configure(s slot, l *lane) (trial.Config, error) {
	side := r.Sides[s.side]
	config := trial.Config{
		Plan: r.Plan, Cluster: r.clusterOf(side, l), Series: l.series,
		Install:      r.installOf(side, l),
		Sandbox:      trial.Confinement{Kind: r.sandbox, Reads: append(side.reads(), r.binaries.ControllerManager), Dir: side.Dir, Ports: side.LoopbackPorts},
		ReadyTimeout: cmp.Or(side.ReadyTimeout, time.Minute),
		MaxLag:       cmp.Or(r.MaxLag, DefaultMaxLag),
		HistoryFile:  l.historyFile, DigestKey: r.digestKey, Public: side.public,
	}
	if seed := r.seedOf(s); seed != r.Plan.Seed {
		var err error
		if config.Plan, err = r.PlanWithSeed(seed); err != nil {
			return config, fmt.Errorf("planning round %d, with seed %d: %w", s.round, seed, err)
		}
		config.Cluster.Seed = seed
	}
	if s.attribution() || r.Trace {
		config.Trace = new(side.source(r.folder.Run.Sides[s.side].Module))
	}
	var env map[string]string
	if s.attribution() {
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
	return config, nil
}

func (r *runner) seedOf(s slot) uint64 {
	if r.PlanWithSeed == nil || s.attribution() {
		return r.Plan.Seed
	}
	return r.Plan.Seed + uint64(s.round-1)
}

func (r *runner) store(s slot, l *lane, record trial.Record) error {
	if err := r.pinCluster(record.Versions); err != nil {
		return err
	}
	t := record.Trial
	t.Side, t.Round, t.Position, t.Attempt, t.Attribution = r.Sides[s.side].Name, s.round, s.position, r.nextAttempt(s), s.attribution()
	if r.PlanWithSeed != nil {
		t.Seed = r.seedOf(s)
	}
	if !record.HasHistory {
		return r.folder.AddTrial(t, record.Captures)
	}
	return r.folder.AddTrialWithHistory(t, record.Captures, l.historyFile)
}
