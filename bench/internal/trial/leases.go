package trial

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
)

// election is what the tap shows of the leader election among some replicas.
type election struct {
	leases []client.ObjectKey
	leader *subject
	// lost is when the leader was stopped, until another has the lease. took is how long that last was.
	lost time.Time
	took time.Duration
}

// elections has one for each name that replicas share.
type elections struct {
	mu  sync.Mutex
	all map[string]*election
}

// election lets a function use the instance's own.
func (in *instance) election(use func(*election)) {
	in.elections.mu.Lock()
	defer in.elections.mu.Unlock()
	in.elections.all[in.of] = cmp.Or(in.elections.all[in.of], &election{})
	use(in.elections.all[in.of])
}

func (in *instance) noteLease(r history.Request) {
	s := in.latest.Load()
	if r.Group != coordinationv1.GroupName || s == nil {
		return
	}
	if s.asksForLease.Store(true); !r.Changed || r.Status >= http.StatusBadRequest || r.Name == "" {
		return
	}
	in.election(func(e *election) {
		if !e.lost.IsZero() && e.leader != s {
			e.lost, e.took = time.Time{}, time.Since(e.lost)
		}
		e.leader, e.leases = s, lists.AppendNew(e.leases, client.ObjectKey{Namespace: r.Namespace, Name: r.Name})
	})
}

func (in *instance) leads() (leads bool) {
	in.election(func(e *election) { leads = in.subject != nil && e.leader == in.subject })
	return leads
}

// replicas returns the others of its name.
func (in *instance) replicas() []*instance {
	return lists.Filter(in.instances, func(other *instance) bool { return other != in && other.of == in.of })
}

// resign stops an instance. If a replica can take over, the time that it needs is measured. Otherwise, or if no time is
// measured, the lease is freed: the next process would spend the phase waiting for it to run out.
func (in *instance) resign(grace time.Duration, others []*instance) error {
	hasHeir := slices.ContainsFunc(in.replicas(), func(other *instance) bool { return other.subject != nil && !slices.Contains(others, other) })
	s, leads := in.subject, in.leads()
	var leases []client.ObjectKey
	in.election(func(e *election) {
		if leads && hasHeir {
			e.lost = time.Now()
		}
		if !hasHeir || leads && in.Brief {
			leases = slices.Clone(e.leases)
		}
	})
	in.stop(s, grace)
	close(s.stopped)
	in.subject = nil
	return in.releaseLeases(leases)
}

func (t *trial) releaseLeases(keys []client.ObjectKey) error {
	var errs []error
	for _, key := range keys {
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
