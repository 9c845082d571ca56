package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reconbench/reconbench/bench/internal/sandbox"
	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// fineHeapSampling samples an allocation every 512 bytes, in place of every 512 KiB.
const fineHeapSampling = "memprofilerate=512"

// ErrInvalid is wrapped by the error of a run that gave up on a trial that it could not trust.
var ErrInvalid = errors.New("a trial was invalid")

// fill runs trials until the folder has a valid one for each slot.
func (r *runner) fill(ctx context.Context, slots []slot) error {
	for pending := r.unfinished(slots); len(pending) > 0; pending = r.unfinished(slots) {
		var err error
		if batch := r.nextBatch(pending); len(batch) == 1 {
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
	name := r.Sides[s.side].Name
	var last result.Trial
	for range trial.MaxAttempts {
		attempts, err := r.attempt(ctx, []slot{s}, last.Invalid)
		if err != nil {
			return err
		}
		a := attempts[0]
		r.warn(name, a.Notes...)
		if a.err != nil && ctx.Err() != nil {
			if a.Leftover != nil {
				r.warn(name, a.Leftover.Error())
			}
			return context.Cause(ctx)
		}
		err = errors.Join(a.err, r.store(s, r.lanes[0], a.Record), a.Leftover)
		if last = a.Trial; err != nil || last.Conclusive() {
			return err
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

// runTogether gives each slot one attempt, at the same time. What goes wrong may be the others' doing, so the run then
// falls back to one trial at a time. Only a subject that dies after it has started is an error.
func (r *runner) runTogether(ctx context.Context, batch []slot) error {
	attempts, err := r.attempt(ctx, batch, "")
	if err != nil {
		return err
	}
	var why *result.Serial
	var died error
	for i, a := range attempts {
		t, side := &a.Trial, r.Sides[batch[i].side].Name
		switch t.Beside = len(batch) - 1; {
		case t.Conclusive():
		case a.cutShort:
			continue
		case a.err != nil && t.SetUp > 0 && len(t.Exits) > 0:
			died = a.err
		default:
			why = &result.Serial{Cause: result.SerialInvalid, Side: side}
		}
		if err := r.store(batch[i], r.lanes[i], a.Record); err != nil {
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
	trial.Record
	err error
	// cutShort is set if the batch had ended before the trial did.
	cutShort bool
}

// attempt runs a trial for each slot at the same time, and ends them all as soon as one is invalid.
func (r *runner) attempt(ctx context.Context, batch []slot, rerun string) ([]outcome, error) {
	if err := r.openLanes(len(batch)); err != nil {
		return nil, err
	}
	var configs []trial.Config
	for i, s := range batch {
		config, err := r.configure(s, r.lanes[i])
		if err != nil {
			return nil, err
		}
		config.Patience, config.Broken = patienceOf(r.folder.Trials), r.broken(s.side)
		configs = append(configs, config)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// A control plane that is starting takes so much CPU time that no other trial may be in its phases.
	var starting, running sync.WaitGroup
	starting.Add(len(batch))
	outcomes := make([]outcome, len(batch))
	for i, config := range configs {
		started := sync.OnceFunc(starting.Done)
		config.OnCluster = func() {
			started()
			starting.Wait()
		}
		config.OnPhase = r.track(batch, i, rerun)
		running.Go(func() {
			defer started()
			record, err := trial.Run(ctx, config)
			config.OnPhase("")
			if err != nil {
				err = fmt.Errorf("%s: %w", r.Sides[batch[i].side].Name, err)
			}
			if outcomes[i] = (outcome{record, err, ctx.Err() != nil}); !record.Trial.Conclusive() {
				cancel()
			}
		})
	}
	running.Wait()
	return outcomes, nil
}

func (r *runner) configure(s slot, l *lane) (trial.Config, error) {
	side := r.Sides[s.side]
	config := trial.Config{
		Plan: r.Plan, Series: l.series, Sandbox: sandbox.Options{Kind: r.sandbox, Reads: []string{r.binaries.ControllerManager}},
		EndsStalls:  side.covered,
		MaxLag:      cmp.Or(r.MaxLag, DefaultMaxLag),
		HistoryFile: l.historyFile, DigestKey: r.digestKey, Public: side.public,
	}
	if seed := r.seedOf(s); seed != r.Plan.Seed {
		var err error
		if config.Plan, err = r.PlanWithSeed(seed); err != nil {
			return config, fmt.Errorf("planning round %d, with seed %d: %w", s.round, seed, err)
		}
	}
	if s.attribution() || r.Trace {
		config.Trace = new(side.source(r.folder.Run.Sides[s.side].Module))
	}
	var env map[string]string
	if s.attribution() {
		config.Profiles = lists.Map(r.Profiles, func(p Profile) string { return string(p) })
		env = map[string]string{"GODEBUG": fineHeapSampling, ProfileVariable: strings.Join(config.Profiles, ",")}
		// Its timings are never used, so lag cannot spoil it.
		config.Attribution, config.MaxLag = true, time.Hour
	}
	versions := []Subject{side}
	if config.Plan.Upgrades() && side.Name != r.reference.Name {
		versions = []Subject{r.reference, side}
	}
	config.Cluster = r.clusterOf(versions[0], l)
	config.Cluster.Seed, config.Cluster.Namespaces = config.Plan.Seed, r.namespacesOf(versions...)
	for _, v := range versions {
		// The counters of two programs cannot be added up.
		v.uncounted = v.Name != side.Name
		var processes []trial.Version
		for _, p := range v.programs() {
			config.Sandbox.Reads, config.Sandbox.Ports = append(config.Sandbox.Reads, p.reads()...), append(config.Sandbox.Ports, p.LoopbackPorts...)
			for i, name := range v.replicaNames(p) {
				processes = append(processes, trial.Version{
					Name: name, Of: v.replicaNames(Subject{Name: p.Name})[0], Replica: i,
					Install: r.installOf(p, l.hooks[v.Name]), CRDs: r.clusterOf(v, l).CRDs, Dir: p.Dir, ReadyTimeout: cmp.Or(p.ReadyTimeout, time.Minute),
					Launch: func(place trial.Place) (trial.Launch, error) { return p.launch(place, env) },
				})
			}
		}
		config.Versions = append(config.Versions, processes)
	}
	config.Sandbox.Ports = slices.Compact(slices.Sorted(slices.Values(config.Sandbox.Ports)))
	var err error
	config.Plan, err = r.planFor(s.side, config.Plan)
	return config, err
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
