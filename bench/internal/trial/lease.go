package trial

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/internal/history"
)

// leases are those that the subject has written.
type leases struct {
	mu      sync.Mutex
	written map[client.ObjectKey]bool
}

func (l *leases) add(r history.Request) {
	if r.Group == coordinationv1.GroupName && r.Changed && r.Status < http.StatusBadRequest && r.Name != "" {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.written[client.ObjectKey{Namespace: r.Namespace, Name: r.Name}] = true
	}
}

// releaseLeases frees the leader's lease of a subject that has been stopped. Its next process would otherwise spend
// the phase waiting for that to run out.
func (t *trial) releaseLeases() error {
	t.leases.mu.Lock()
	written := maps.Clone(t.leases.written)
	t.leases.mu.Unlock()
	var errs []error
	for key := range written {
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
