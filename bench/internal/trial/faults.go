package trial

import (
	"context"
	"fmt"

	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/workloads"
)

// Inject implements workloads.Host.
func (t *trial) Inject(_ context.Context, f workloads.Fault) error {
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
