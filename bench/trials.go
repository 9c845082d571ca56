package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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
			err = r.fallBack(why, func(result.Trial) bool { return false })
		} else if r.givesNoTimings(batch[0]) {
			err = r.runTogether(ctx, pending) // No later slot gives timings either.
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
	var last result.Trial
	for range trial.MaxAttempts {
		attempts, err := r.attempt(ctx, []slot{s}, last.Invalid)
		if err != nil {
			return err
		}
		a := attempts[0]
		err = errors.Join(a.err, a.leftover)
		if last = a.trial; err != nil || last.Conclusive() {
			return err
		}
	}
	return errGaveUp(r.Sides[s.side].Name, last)
}

func errGaveUp(side string, last result.Trial) error {
	remedy := "Each attempt's subject.log may say more"
	if last.Lagged {
		remedy = "If the machine is busy, free it, lighten the workload or raise --max-lag"
	}
	return fmt.Errorf("%s: %w %d times in a row: %s. %s", side, ErrInvalid, trial.MaxAttempts, last.Invalid, remedy)
}

// runTogether gives each slot one attempt, several at a time. What goes wrong may be the others' doing, so the run then
// falls back to one trial at a time. Only a subject that dies after it has started is an error.
func (r *runner) runTogether(ctx context.Context, batch []slot) error {
	timed := !r.givesNoTimings(batch[0])
	attempts, err := r.attempt(ctx, batch, "")
	if err != nil {
		return err
	}
	var why *result.Serial
	for _, a := range attempts {
		switch t := a.trial; {
		case t.Conclusive():
		case a.err != nil && t.SetUp > 0 && len(t.Exits) > 0:
			return a.err
		default:
			why = &result.Serial{Cause: result.SerialInvalid, Side: a.side}
		}
	}
	if timed {
		why = cmp.Or(why, r.disturbance())
	}
	if why != nil {
		err = r.fallBack(why, func(t result.Trial) bool {
			return timed && slices.ContainsFunc(batch, func(s slot) bool { return s.round == t.Round })
		})
	}
	return cmp.Or(err, r.checkUntimed())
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
