package sim

import (
	"context"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/envtest/internal/kube"
	"github.com/reconbench/reconbench/internal/syncmap"
)

// collector deletes objects whose owners are gone, and carries out foreground and orphaning deletes.
type collector struct {
	*cluster
	loop    *loop[types.UID]
	graph   cache.ThreadSafeStore            // of nodes, by UID
	removed func(node)                       // is told of each object that goes
	stops   map[kube.Kind]context.CancelFunc // of its own mirrors

	kinds syncmap.Map[schema.GroupKind, *store] // those that are followed
	mu    sync.Mutex                            // held while the graph changes
}

// newCollector follows the mirrors that exist by now, and starts one for the objects of each CRD.
func newCollector(c *cluster) *collector {
	gc := &collector{cluster: c, graph: newIndex(ownerKeys), removed: func(node) {}, stops: map[kube.Kind]context.CancelFunc{}}
	gc.loop = newLoop(c.tasks, gc.sync)
	for _, s := range c.stores {
		gc.follow(s)
	}
	c.crds.handle(gc.observeCRD)
	return gc
}

// finalizing reports whether an object's deletion waits on the finalizer.
func finalizing(obj metav1.Object, finalizer string) bool {
	return obj.GetDeletionTimestamp() != nil && slices.Contains(obj.GetFinalizers(), finalizer)
}

func (gc *collector) sync(ctx context.Context, uid types.UID) (time.Duration, error) {
	n, ok := gc.node(uid)
	switch {
	case !ok:
		return 0, nil
	case n.GetDeletionTimestamp() == nil:
		return 0, gc.collect(ctx, n)
	case finalizing(n, metav1.FinalizerOrphanDependents):
		return 0, gc.orphanDependents(ctx, n)
	case finalizing(n, metav1.FinalizerDeleteDependents):
		return 0, gc.deleteDependents(ctx, n)
	}
	return 0, nil
}

func (gc *collector) orphanDependents(ctx context.Context, owner node) error {
	for _, dependent := range gc.dependentsOf(owner) {
		if err := dependent.store.patch(ctx, dependent, disown(dependent, owner.GetUID())); err != nil {
			return err
		}
	}
	return gc.dropFinalizer(ctx, owner, metav1.FinalizerOrphanDependents)
}

func (gc *collector) deleteDependents(ctx context.Context, owner node) error {
	blocked := false
	for _, dependent := range gc.dependentsOf(owner) {
		if dependent.GetDeletionTimestamp() == nil {
			gc.loop.add(dependent.GetUID())
		}
		blocked = blocked || slices.ContainsFunc(dependent.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
			return ref.UID == owner.GetUID() && blocks(ref)
		})
	}
	if blocked {
		return nil
	}
	return gc.dropFinalizer(ctx, owner, metav1.FinalizerDeleteDependents)
}

func blocks(ref metav1.OwnerReference) bool { return ptr.Deref(ref.BlockOwnerDeletion, false) }

// collect deletes an object that no owner keeps, or else drops its references to those that do not.
func (gc *collector) collect(ctx context.Context, n node) error {
	var keeping []metav1.OwnerReference
	awaited := false
	for _, ref := range n.GetOwnerReferences() {
		owners, followed := gc.kinds.Get(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind())
		if !followed || (owners.kind.Namespaced && n.GetNamespace() == "") {
			return nil // There is no telling whether this owner exists.
		}
		switch owner, err := gc.findOwner(ctx, owners, n, ref); {
		case err != nil:
			return err
		case owner == nil:
		case finalizing(owner, metav1.FinalizerDeleteDependents):
			awaited = true
		default:
			keeping = append(keeping, ref)
		}
	}
	if len(keeping) == len(n.GetOwnerReferences()) {
		return nil
	}
	if len(keeping) > 0 {
		return n.store.patch(ctx, n, metadataPatch{OwnerReferences: keeping})
	}
	policy := metav1.DeletePropagationBackground
	switch dependents := gc.dependentsOf(n); {
	case awaited && len(dependents) > 0:
		policy = metav1.DeletePropagationForeground
		// A dependent that is itself waiting may be waiting for this object, in a cycle.
		waiting := func(d node) bool { return finalizing(d, metav1.FinalizerDeleteDependents) }
		if slices.ContainsFunc(dependents, waiting) && slices.ContainsFunc(n.GetOwnerReferences(), blocks) {
			refs := slices.Clone(n.GetOwnerReferences())
			for i := range refs {
				refs[i].BlockOwnerDeletion = new(false)
			}
			return n.store.patch(ctx, n, metadataPatch{OwnerReferences: refs})
		}
	case slices.Contains(n.GetFinalizers(), metav1.FinalizerOrphanDependents):
		policy = metav1.DeletePropagationOrphan
	case slices.Contains(n.GetFinalizers(), metav1.FinalizerDeleteDependents):
		policy = metav1.DeletePropagationForeground
	}
	return n.store.removeWith(ctx, n, metav1.DeleteOptions{PropagationPolicy: &policy})
}

// findOwner returns nil for an owner that is deleted, or in another namespace.
func (gc *collector) findOwner(ctx context.Context, owners *store, dependent node, ref metav1.OwnerReference) (metav1.Object, error) {
	if owner, ok := gc.ownerOf(dependent, ref); ok {
		return owner, nil
	}
	return owners.live(ctx, dependent.GetNamespace(), ref.Name, ref.UID) // Its mirror may merely be behind the dependent's.
}

func (gc *collector) dropFinalizer(ctx context.Context, n node, finalizer string) error {
	return n.store.patch(ctx, n, metadataPatch{Finalizers: without(n.GetFinalizers(), func(f string) bool { return f == finalizer })})
}
