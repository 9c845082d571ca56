package trial

import (
	"context"
	"fmt"
	"time"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
)

// relistTimeout is how long a subject may take to watch again after a 410. client-go takes up to 1.6 s the first time.
const relistTimeout = 10 * time.Second

// Inject implements workloads.Host.
func (t *trial) Inject(_ context.Context, f fault.Fault) error {
	if f.When.OnRequest() {
		t.triggers.add(f)
		return nil
	}
	if f.Kind == fault.ReleaseWatches || f.Kind == fault.ExpireWatches {
		t.cancelTriggers(fault.HoldWatches) // One that came after its end would never end.
	}
	return t.inject(f)
}

func (t *trial) injectTriggered(f fault.Fault) {
	if err := t.inject(f); err != nil {
		t.abort(fmt.Errorf("%s: %w", f, err))
		return
	}
	t.history.Add(history.Event{Fault: f.String()})
}

// Sabotage implements the tap's listener.
func (t *trial) Sabotage(r history.Request) fault.Kind {
	f, due := t.triggers.takeForWrite(r)
	if due {
		t.history.Add(history.Event{Fault: f.String()})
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
	switch f.Kind {
	case fault.StopSubject, fault.KillSubject:
		t.webhooks.front.HoldAdmission(false)
	case fault.StartSubject, fault.RestartSubject, fault.CrashSubject:
		t.webhooks.front.HoldAdmission(true)
	}
	switch f.Kind {
	case fault.StopSubject:
		return t.stopSubject(stopGrace)
	case fault.KillSubject:
		return t.stopSubject(0)
	case fault.StartSubject:
		return t.startSubject()
	case fault.RestartSubject:
		return t.restartSubject(stopGrace)
	case fault.CrashSubject:
		return t.restartSubject(0)
	case fault.SlowPods:
		t.cluster.SetPodRule(f.Pods)
	case fault.DisturbAPI:
		t.tap.SetFaults(f.API)
	case fault.DropWatches:
		t.tap.DropWatches()
	case fault.HoldWatches:
		t.tap.HoldWatches(f.Resource)
	case fault.ReleaseWatches:
		t.tap.ReleaseWatches()
	case fault.ExpireWatches:
		ctx, cancel := context.WithTimeout(t.ctx, relistTimeout)
		defer cancel()
		t.tap.ExpireWatches(ctx)
	default:
		return fmt.Errorf("the plan holds the unknown fault %q", f.Kind)
	}
	return nil
}
