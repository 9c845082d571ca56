package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
)

// relistTimeout is how long a subject may take to watch again after a 410. client-go takes up to 1.6 s the first time.
const relistTimeout = 10 * time.Second

// Inject implements workloads.Host.
func (t *trial) Inject(_ context.Context, f fault.Fault) error {
	if f.When.OnRequest() {
		t.triggers.add(f)
		return nil
	}
	// A hold or a cut that came after its end would never end.
	switch f.Kind {
	case fault.ReleaseWatches, fault.ExpireWatches:
		t.cancelTriggers(fault.HoldWatches)
	case fault.CrashSubject:
		t.awaitCuts()
		t.cancelTriggers(fault.CutWrite)
	}
	return t.inject(f)
}

// awaitCuts gives up once nothing has changed for a while, or at the phase's time-out.
func (t *trial) awaitCuts() {
	patience, changes, changed := cmp.Or(t.patience(), stallWindow), t.writer.Progress().Changes, time.Now()
	ctx, cancel := context.WithTimeout(t.ctx, t.Plan.Phases[t.phaseIndex].Timeout)
	defer cancel()
	for t.triggers.awaitsCut() && time.Since(changed) < patience && sleep(ctx, readyPoll) == nil {
		if now := t.writer.Progress().Changes; now != changes {
			changes, changed = now, time.Now()
		}
	}
}

func (t *trial) injectTriggered(f fault.Fault) {
	if err := t.inject(f); err != nil {
		t.abort(fmt.Errorf("%s: %w", f, err))
		return
	}
	t.history.Add(history.Event{Fault: f.String()})
}

// Sabotage implements the tap's listener.
func (in *instance) Sabotage(r history.Request) fault.Kind {
	if in.triggers.isCut(r) {
		return fault.RefuseWrite
	}
	f, due := in.triggers.takeForWrite(r)
	if due {
		in.history.Add(history.Event{Fault: f.String()})
	}
	return f.Kind
}

// cancelTriggers ends a phase's waiting faults. One that never came must not read as one that was survived.
func (t *trial) cancelTriggers(kinds ...fault.Kind) {
	for _, f := range t.triggers.cancel(kinds...) {
		t.history.Add(history.Event{Fault: f.String() + fault.NeverCame})
	}
}

func (t *trial) inject(f fault.Fault) error {
	switch {
	case strings.HasSuffix(string(f.Kind), "-subject"):
		return t.stopOrStart(f)
	case f.Kind == fault.CutWrite: // Its trigger has put it in force.
		return nil
	case f.Kind == fault.SlowPods:
		t.cluster.SetPodRule(f.Pods)
		return nil
	}
	ctx, cancel := context.WithTimeout(t.ctx, relistTimeout)
	defer cancel()
	var taps sync.WaitGroup
	defer taps.Wait()
	return each(t.instances, func(in *instance) error {
		switch f.Kind {
		case fault.DisturbAPI:
			in.tap.SetFaults(f.API)
		case fault.DropWatches:
			in.tap.DropWatches()
		case fault.HoldWatches:
			in.tap.HoldWatches(f.Resource)
		case fault.ReleaseWatches:
			in.tap.ReleaseWatches()
		case fault.ExpireWatches:
			taps.Go(func() { in.tap.ExpireWatches(ctx) })
		default:
			return fmt.Errorf("the plan holds the unknown fault %q", f.Kind)
		}
		return nil
	})
}

// targets returns the instances that a fault is for. The only process of a subject does the work of any name.
func (t *trial) targets(f fault.Fault) []*instance {
	return lists.Filter(t.instances, func(in *instance) bool {
		if f.Process == fault.Leader && len(in.replicas()) > 0 {
			return in.leads() || f.Kind == fault.StartSubject
		}
		return f.Process == "" || len(t.current) == 1 || f.Process == in.name || f.Process == in.of
	})
}

// stopOrStart holds mu throughout, so that no settle takes the gap of a restart for a quiet subject.
func (t *trial) stopOrStart(f fault.Fault) error {
	starts, grace := f.Kind != fault.StopSubject && f.Kind != fault.KillSubject, stopGrace
	if f.Kind == fault.KillSubject || f.Kind == fault.CrashSubject {
		grace = 0
	}
	t.webhooks.front.HoldAdmission(starts)
	t.mu.Lock()
	defer t.mu.Unlock()
	targets := t.targets(f)
	if len(targets) == 0 {
		return errors.New("no replica holds a lease: turn the subject's leader election on")
	}
	err := each(targets, func(in *instance) error {
		if in.subject == nil || f.Kind == fault.StartSubject {
			return nil
		}
		if err := in.endSpan(); err != nil {
			return err
		}
		return in.resign(grace, targets)
	})
	if t.triggers.endCuts(); err != nil || !starts {
		return err
	}
	if next := map[fault.Kind][]Version{fault.UpgradeSubject: t.Versions[len(t.Versions)-1], fault.RollbackSubject: t.Versions[0]}[f.Kind]; next != nil {
		if err := t.changeTo(next); err != nil {
			return err
		}
	}
	return each(targets, (*instance).startAgain)
}
