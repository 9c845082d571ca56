package bench

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/workloads"
)

// Rig tries many short plans on sides that it builds once. Its trials record histories and logs, but no costs.
// Its methods are safe for concurrent use, and trials at the same time get a control plane each.
type Rig struct {
	// Identity is a digest of the sides' programs and settings, the options' plan, and the choice of cluster.
	Identity string
	// Plan is the options', with stand-ins for its secret values: a plan that is made from it can be saved as it ran.
	Plan *workloads.Plan

	// sides identifies each one's program and settings.
	sides []string

	// free has the lanes that no trial is using. starting has a token for each new one whose control plane is starting:
	// that takes so much CPU time that several at once would time out.
	free     chan *lane
	starting chan struct{}

	mu     sync.Mutex
	runner *runner
}

// OpenRig builds the sides, and keeps other runs out of the folder Out. The caller must close it.
func OpenRig(ctx context.Context, o Options) (*Rig, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	g := &Rig{runner: &runner{Options: o}, free: make(chan *lane, maxParallel), starting: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))}
	if err := g.open(ctx); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (g *Rig) open(ctx context.Context) error {
	r := g.runner
	if err := r.open(ctx); err != nil {
		return err
	}
	g.free <- r.lanes[0]
	if err := r.useStandIns(); err != nil {
		return err
	}
	digests, err := r.programDigests()
	if err != nil {
		return err
	}
	identity := sha256.New()
	fmt.Fprintln(identity, r.Plan.Hash(), r.describeControllers(), r.Binaries.Version, r.sandbox)
	for i, side := range r.Sides {
		g.sides = append(g.sides, digests[i]+" "+side.recipe())
		fmt.Fprintln(identity, g.sides[i])
	}
	g.Plan, g.Identity = r.Plan, fmt.Sprintf("%.12x", identity.Sum(nil))
	r.release, err = result.Lock(r.Out, r.Resume)
	return err
}

// Close stops the control planes. No trial may be running.
func (g *Rig) Close() { g.runner.close() }

// Exclusive says why only one trial can run at a time, or is nil.
func (g *Rig) Exclusive() *result.Serial { return g.runner.exclusiveUse() }

// Try runs one trial of a side, up to the first checkpoint at which its rules do not hold, and stores it as a new result
// folder. The plan must come from the rig's by [workloads.Plan.With]. If the trial fails, the folder is returned too.
//
// With a time for still, a part of the plan may go wrong while the rest goes on: the trial waits for the rules only until
// nothing has changed for that long, and then runs the next phase.
func (g *Rig) Try(ctx context.Context, side int, plan *workloads.Plan, dir string, still time.Duration) (*result.Folder, error) {
	l, started, err := g.take(ctx)
	if err != nil {
		return nil, err
	}
	defer started()
	r := &runner{Options: g.runner.Options, binaries: g.runner.binaries, reference: g.runner.reference, digestKey: g.runner.digestKey}
	defer func() { g.free <- l }()
	r.Sides, r.Plan, r.Out, r.Trials, r.Quick, r.Shard, r.Command = r.Sides[side:side+1], plan, dir, 1, true, result.Shard{}, nil
	if r.folder, err = result.Create(dir, describeRun(r.Options)); err != nil {
		return nil, err
	}
	s := slot{round: 1, position: 1}
	config, err := r.configure(s, l)
	if err != nil {
		return nil, err
	}
	// Every plan gets the namespaces of the whole, so that they can share a control plane.
	config.Cluster.Namespaces = g.runner.namespacesOf(g.runner.Sides...)
	config.Brief, config.MaxLag, config.OnCluster, config.OnPhase = true, time.Hour, started, func(string) {}
	config.Broken, config.Patience = still > 0, map[string]time.Duration{}
	for _, phase := range plan.Phases {
		config.Patience[phase.Name] = still
	}
	l.series.Fresh = r.FreshPlanes
	record, failure := trial.Run(ctx, config)
	if err := errors.Join(context.Cause(ctx), record.Leftover); err != nil {
		return nil, err
	}
	if err := r.store(s, l, record); err != nil {
		return nil, err
	}
	return r.folder, failure
}

// take waits for a free lane, or for its turn to open one. The caller says when the lane's cluster has started.
func (g *Rig) take(ctx context.Context) (l *lane, started func(), err error) {
	select {
	case l = <-g.free:
		return l, func() {}, nil
	default:
	}
	select {
	case l = <-g.free:
		return l, func() {}, nil
	case <-ctx.Done():
		return nil, nil, context.Cause(ctx)
	case g.starting <- struct{}{}:
	}
	started = sync.OnceFunc(func() { <-g.starting })
	g.mu.Lock()
	defer g.mu.Unlock()
	lanes := len(g.runner.lanes)
	if lanes == maxParallel {
		err = fmt.Errorf("at most %d trials can run at the same time", maxParallel)
	} else if err = g.runner.openLanes(lanes + 1); err == nil {
		return g.runner.lanes[lanes], started, nil
	}
	started()
	return nil, nil, err
}
