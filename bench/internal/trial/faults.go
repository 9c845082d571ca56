package trial

import (
	"context"
	"fmt"

	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads"
)

// Inject implements workloads.Host.
func (t *trial) Inject(_ context.Context, f workloads.Fault) error {
	if fault.Trigger(f.When).OnRequest() {
		t.triggers.add(f)
		return nil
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

// cancelTriggers ends a phase's waiting faults. One that never came must not read as one that was survived.
func (t *trial) cancelTriggers() {
	for _, f := range t.triggers.cancel() {
		t.history.Add(history.Event{Fault: f.String() + " (there was no such request)"})
	}
}

func (t *trial) inject(f workloads.Fault) error {
	switch f.Kind {
	case workloads.StopSubject, workloads.KillSubject:
		t.webhooks.front.HoldAdmission(false)
	case workloads.StartSubject, workloads.RestartSubject:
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
		if err := t.stopSubject(stopGrace); err != nil {
			return err
		}
		return t.startSubject()
	case workloads.SlowPods:
		t.cluster.SetPodRule(envtest.PodRule(f.Pods))
	case workloads.DisturbAPI:
		t.tap.SetFaults(envtest.TapFaults(f.API))
	case workloads.DropWatches:
		t.tap.DropWatches()
	default:
		return fmt.Errorf("the plan holds the unknown fault %q", f.Kind)
	}
	return nil
}
