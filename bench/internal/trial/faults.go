package trial

import (
	"context"
	"errors"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/client"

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
	case fault.StopSubject, fault.KillSubject, fault.StartSubject, fault.RestartSubject, fault.CrashSubject, fault.UpgradeSubject, fault.RollbackSubject:
		return t.stopOrStart(f.Kind)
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

// stopOrStart holds mu throughout, so that no settle takes the gap of a restart for a quiet subject.
func (t *trial) stopOrStart(kind fault.Kind) error {
	starts, grace := kind != fault.StopSubject && kind != fault.KillSubject, stopGrace
	if kind == fault.KillSubject || kind == fault.CrashSubject {
		grace = 0
	}
	next := map[fault.Kind]*Version{fault.UpgradeSubject: &t.Versions[len(t.Versions)-1], fault.RollbackSubject: &t.Versions[0]}[kind]
	t.webhooks.front.HoldAdmission(starts)
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.subject; s != nil && kind != fault.StartSubject {
		if err := t.endSpan(); err != nil {
			return err
		}
		t.stop(s, grace)
		close(s.stopped)
		t.subject = nil
		if err := t.releaseLeases(); err != nil {
			return err
		}
	}
	if t.subject != nil || !starts {
		return nil
	}
	if next != nil {
		if err := t.changeTo(next); err != nil {
			return err
		}
	}
	return t.startAgain()
}

// releaseLeases frees the leader's lease of a subject that has been stopped. Its next process would otherwise spend
// the phase waiting for that to run out.
func (t *trial) releaseLeases() error {
	_, written := t.seen.soFar()
	var errs []error
	for _, key := range written {
		var lease coordinationv1.Lease
		var older corev1.ConfigMap
		// One with an owner is a child of the workload's.
		if t.admin.Get(t.ctx, key, &lease) != nil || lease.Spec.LeaseDurationSeconds == nil || len(lease.OwnerReferences) > 0 {
			continue
		}
		errs = append(errs, t.admin.Patch(t.ctx, &lease, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"holderIdentity": ""}}`))))
		// Older libraries keep the same lock in a ConfigMap too. Deleting that would pass for the subject's doing.
		if t.admin.Get(t.ctx, key, &older) == nil && older.Annotations[resourcelock.LeaderElectionRecordAnnotationKey] != "" {
			older.Annotations[resourcelock.LeaderElectionRecordAnnotationKey] = `{"holderIdentity": ""}`
			errs = append(errs, t.admin.Patch(t.ctx, &older, client.Merge))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("releasing the subject's lease: %w", err)
	}
	return nil
}
