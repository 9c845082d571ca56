// Package hunt searches for the faults that break a controller.
//
// [Run] takes stories from the package cases, each a few operations on one object, and runs them clean to learn the subject's
// writes and the state after each operation. It then injects one fault at each point, and later two. Many such plans
// share a trial, each with objects of its own, and each is judged by its own part of the history. A plan that ends in
// another state is run again alone, with more patience and without its fault, and is then shrunk and saved as a
// workload. docs/check-and-hunt.md gives the rules.
package hunt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// Defaults of [Options].
const (
	DefaultBudget = 10 * time.Minute
	// DefaultPatience outlasts a Lease, and the common requeue of half a minute.
	DefaultPatience = 35 * time.Second
)

// leaseRetry is the longest that client-go waits between two tries for a lease.
const leaseRetry = 4400 * time.Millisecond

// Options describes a hunt.
type Options struct {
	// Run gives the side, the workload's plan, the cluster and the folder, and may set Resume, Parallel, Command and
	// Progress. With two sides the first is the base, and only what the second alone has is a finding.
	Run bench.Options
	// Budget is the time after which no plan is begun. What has been seen by then is still confirmed.
	Budget time.Duration
	// Patience is how long the subject may take to reach the right state after a fault.
	Patience time.Duration
	// Faults defaults to all kinds. NoPairs ends the hunt once each point has been tried alone.
	Faults  []result.FaultKind
	NoPairs bool
	// Shard tries only a part of the points, for [Merge] to join.
	Shard result.Shard
	// Rerun is recorded as the command that runs the side.
	Rerun []string
}

// Validate finds the mistakes that can be found without starting anything.
func (o Options) Validate() error {
	for _, kind := range o.Faults {
		if !slices.Contains(result.FaultKinds(), kind) {
			return yamlfile.Unknown("fault", string(kind), result.FaultNames())
		}
	}
	switch err := o.Run.Validate(); {
	case err != nil:
		return err
	case len(o.Run.Sides) > 2:
		return errors.New("a hunt takes one side, and perhaps its base")
	case slices.Contains(o.Faults, result.FaultFailover) && !o.Run.Sides[len(o.Run.Sides)-1].HasReplicas():
		return fmt.Errorf("the fault %s needs a subject with replicas", result.FaultFailover)
	case o.Budget < 0:
		return fmt.Errorf("the budget must be above zero, not %s", o.Budget)
	case o.Patience != 0 && (o.Patience < time.Second || o.Patience > time.Hour):
		return fmt.Errorf("the patience must be from 1s to 1h, not %s", o.Patience)
	case o.Shard != result.Shard{} && (o.Shard.Index < 1 || o.Shard.Index > o.Shard.Count):
		return fmt.Errorf("there is no shard %d/%d: they count from 1", o.Shard.Index, o.Shard.Count)
	case o.Run.Existing != nil && (len(o.Faults) == 0 || slices.Contains(o.Faults, result.FaultNeverReady)):
		return fmt.Errorf("a hunt %w with the fault %s, which touches the cluster's Pods: name the others with --faults", bench.ErrUnconfined, result.FaultNeverReady)
	case len(storiesOf(o.Run)) == 0:
		return fmt.Errorf("the workload %s creates no object of which anything is expected, so there is nothing to hunt in", o.Run.Plan.Workload)
	}
	return nil
}

// Run hunts, and keeps hunt.json up to date as it goes. If it fails or ctx ends once that exists, it returns the hunt too.
func Run(ctx context.Context, o Options) (*result.Hunt, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	if err := result.CheckVacant(o.Run.Out); err != nil && (!o.Run.Resume || !result.HuntManifest.In(o.Run.Out)) {
		return nil, err
	}
	o.Budget, o.Patience = cmp.Or(o.Budget, DefaultBudget), cmp.Or(o.Patience, DefaultPatience)
	if len(o.Faults) == 0 {
		o.Faults = result.FaultKinds()
	}
	o.Faults = lists.Filter(o.Faults, func(kind result.FaultKind) bool {
		return kind != result.FaultFailover || o.Run.Sides[len(o.Run.Sides)-1].HasReplicas()
	})
	rig, err := bench.OpenRig(ctx, o.Run)
	if err != nil {
		return nil, err
	}
	defer rig.Close()
	o.Run.Plan = rig.Plan
	record, err := openRecord(o, rig.Identity)
	if err != nil {
		return nil, err
	}
	scratch := filepath.Join(o.Run.Out, ".trials")
	if err := os.RemoveAll(scratch); err != nil { // of a hunt that was killed
		return nil, err
	}
	defer os.RemoveAll(scratch)
	began := time.Now().Add(-time.Duration(record.Seconds * float64(time.Second)))
	h := &hunter{
		Options: o, record: record, began: began, slowest: map[result.FaultKind]time.Duration{result.FaultFailover: leaseRetry},
		lab: &lab{rig: rig, plan: o.Run.Plan, side: len(o.Run.Sides) - 1, scratch: scratch, patience: o.Patience, deadline: began.Add(o.Budget)},
	}
	err = h.run(ctx)
	record.Finished = err == nil
	return record, errors.Join(err, h.save())
}

// openRecord starts hunt.json, or takes up the one that is there.
func openRecord(o Options, identity string) (*result.Hunt, error) {
	names := o.Run.SideNames()
	record := &result.Hunt{
		Command: o.Run.RecordedCommand(), Rerun: o.Rerun, Side: names[len(names)-1], Workload: o.Run.Plan.Workload, Seed: o.Run.Plan.Seed, Identity: identity,
		Shard: o.Shard, Patience: o.Patience.Seconds(), Points: map[result.FaultKind]int{},
		Findings: []result.HuntFinding{}, Stories: []result.Story{}, Attempts: []result.Attempt{},
	}
	if len(names) > 1 {
		record.Base = names[0]
		if revision := o.Run.Sides[0].Revision; revision != nil {
			record.Base = fmt.Sprintf("%.10s", revision)
		}
	}
	for _, kind := range o.Faults {
		record.Points[kind] = 0
	}
	stored, err := result.HuntManifest.Begin(o.Run.Out, record, o.Run.Resume, func(stored, wanted *result.Hunt) string {
		if stored.Shard != wanted.Shard || stored.Shards != nil {
			return "they are different shards"
		}
		return difference(stored, wanted)
	})
	if err != nil {
		return nil, err
	}
	record, stored.Command = stored, record.Command // A resumed one may have another budget.
	record.Budget, record.Finished = o.Budget.Seconds(), false
	return record, result.HuntManifest.Write(o.Run.Out, record)
}

// difference says why two hunts are not parts of one, or is empty.
func difference(a, b *result.Hunt) string {
	switch {
	case a.Identity != b.Identity:
		return "their programs, settings, workloads or seeds differ"
	case a.Patience != b.Patience:
		return "their patience differs"
	case !maps.EqualFunc(a.Points, b.Points, func(int, int) bool { return true }):
		return "their kinds of fault differ"
	}
	return ""
}

// hunter holds a hunt's state. Only the goroutine of [Run] touches it: trials run in jobs, which have the lab.
type hunter struct {
	Options
	lab    *lab
	record *result.Hunt
	began  time.Time
	// width is how many jobs may run at once, and searchWidth how many of them may try plans, as trying do now.
	width, searchWidth, trying int
	// note is for the next report of progress.
	note    string
	stories []*story

	queue   []*attempt
	waiting []*candidate
	// examined are the candidates that are being confirmed.
	examined []*candidate
	// slowest is the longest that the subject has taken to recover from each kind of fault.
	slowest map[result.FaultKind]time.Duration
}

func (h *hunter) run(ctx context.Context) error {
	// None is timed. Two trials of plans keep a core busy, and the trials that learn and confirm mostly wait.
	const most = 16
	h.width = max(1, h.Run.Parallel)
	if h.searchWidth = h.width; h.Run.Parallel == bench.AutoParallel {
		h.width = min(4*runtime.GOMAXPROCS(0), most)
		h.searchWidth = h.width / 2
	}
	h.report("starting")
	if err := h.lab.probe(ctx); err != nil {
		return err
	}
	if why := h.lab.rig.Exclusive(); why != nil && h.width > 1 {
		h.width, h.note = 1, fmt.Sprintf("Trials run one at a time, because %s.", wording.Serial(*why))
	}
	h.lab.turns = make(chan struct{}, h.width)
	if err := h.learn(ctx); err != nil {
		return err
	}
	return h.search(ctx)
}

func (h *hunter) save() error {
	h.record.Seconds = time.Since(h.began).Seconds()
	return result.HuntManifest.Write(h.Run.Out, h.record)
}

func (h *hunter) report(stage string) {
	if h.Run.Progress == nil {
		return
	}
	p := bench.Progress{Plans: true, Side: h.record.Side, Phase: stage, Left: max(0, time.Until(h.lab.deadline)), Note: h.note}
	if p.Trial, p.Trials = len(h.record.Attempts), h.record.Tally(h.Faults...).Points; p.Trial > p.Trials {
		p.Trials = max(p.Trial, p.Trials+h.record.Pairs)
	}
	h.note = ""
	h.Run.Progress(p)
}

// job runs trials, and returns what to do with their outcome once it is the hunter's turn.
type job func(context.Context) (apply func() error, err error)

// work runs the jobs that next gives, several at a time, until it gives none and none is running.
func (h *hunter) work(ctx context.Context, next func() job, stage func() string) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	done, running := make(chan func() error), 0
	for {
		for running < h.width && ctx.Err() == nil {
			j := next()
			if j == nil {
				break
			}
			running++
			go func() {
				apply, err := j(ctx)
				if err != nil {
					apply = func() error { return err }
				}
				done <- apply
			}()
		}
		if running == 0 {
			return context.Cause(ctx)
		}
		if ctx.Err() == nil {
			h.report(stage())
		}
		if err := cmp.Or((<-done)(), h.save()); err != nil {
			stop(err)
		}
		running--
	}
}
