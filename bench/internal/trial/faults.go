package trial

import (
	"context"
	"fmt"
	"time"

	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads"
)

// relistTimeout is how long a subject may take to watch again after a 410. client-go takes up to 1.6 s the first time.
const relistTimeout = 10 * time.Second

// Inject implements workloads.Host.
func (t *trial) Inject(_ context.Context, f workloads.Fault) error {
	if fault.Trigger(f.When).OnRequest() {
		t.triggers.add(f)
		return nil
	}
	if f.Kind == workloads.ReleaseWatches || f.Kind == workloads.ExpireWatches {
		t.cancelTriggers(workloads.HoldWatches) // One that came after its end would never end.
	}
	return t.inject(f)
}

func (t *trial) injectTriggered(f workloads.Fault) {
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
	return fault.Kind(f.Kind)
}

// cancelTriggers ends a phase's waiting faults. One that never came must not read as one that was survived.
func (t *trial) cancelTriggers(kinds ...workloads.FaultKind) {
	for _, f := range t.triggers.cancel(kinds...) {
		t.history.Add(history.Event{Fault: f.String() + fault.NeverCame})
	}
}

func (t *trial) inject(f workloads.Fault) error {
	switch f.Kind {
	case workloads.StopSubject, workloads.KillSubject:
		t.webhooks.front.HoldAdmission(false)
	case workloads.StartSubject, workloads.RestartSubject, workloads.CrashSubject:
		t.webhooks.front.HoldAdmission(true)
	}
	switch f.Kind {
	case workloads.StopSubject:
		return t.stopSubject(stopGrace)
	case workloads.KillSubject:
		return t.stopSubject(0)
	case workloads.StartSubject:
		return t.startSubject()
	case workloads.RestartSubject:
		return t.restartSubject(stopGrace)
	case workloads.CrashSubject:
		return t.restartSubject(0)
	case workloads.SlowPods:
		t.cluster.SetPodRule(envtest.PodRule(f.Pods))
	case workloads.DisturbAPI:
		t.tap.SetFaults(envtest.TapFaults(f.API))
	case workloads.DropWatches:
		t.tap.DropWatches()
	case workloads.HoldWatches:
		t.tap.HoldWatches(f.Resource)
	case workloads.ReleaseWatches:
		t.tap.ReleaseWatches()
	case workloads.ExpireWatches:
		ctx, cancel := context.WithTimeout(t.ctx, relistTimeout)
		defer cancel()
		t.tap.ExpireWatches(ctx)
	default:
		return fmt.Errorf("the plan holds the unknown fault %q", f.Kind)
	}
	return nil
}
