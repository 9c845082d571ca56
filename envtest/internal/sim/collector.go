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
)

// collector deletes objects whose owners are gone, and carries out foreground and orphaning deletes.
type collector struct {
	*cluster
	loop    *loop[types.UID]
	graph   cache.ThreadSafeStore            // of nodes, by UID
	removed func(node)                       // is told of each object that goes
	stops   map[kube.Kind]context.CancelFunc // of its own mirrors

	mu    sync.Mutex // also held while the graph changes
	kinds map[schema.GroupKind]*store
}

// newCollector follows the mirrors that exist by now, and starts one for the objects of each CRD.
func newCollector(c *cluster) *collector {
	gc := &collector{
		cluster: c, graph: newIndex(ownerKeys), removed: func(node) {},
		stops: map[kube.Kind]context.CancelFunc{}, kinds: map[schema.GroupKind]*store{},
	}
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
		switch state, err := gc.ownerState(ctx, n, ref); {
		case err != nil:
			return err
		case state == ownerUnknowable:
			return nil
		case state == ownerPresent:
			keeping = append(keeping, ref)
		case state == ownerWaiting:
			awaited = true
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
			return gc.unblockOwners(ctx, n)
		}
	case slices.Contains(n.GetFinalizers(), metav1.FinalizerOrphanDependents):
		policy = metav1.DeletePropagationOrphan
	case slices.Contains(n.GetFinalizers(), metav1.FinalizerDeleteDependents):
		policy = metav1.DeletePropagationForeground
	}
	return n.store.removeWith(ctx, n, metav1.DeleteOptions{PropagationPolicy: &policy})
}

type ownerState int

const (
	ownerPresent    ownerState = iota
	ownerAbsent                // deleted, or in another namespace
	ownerWaiting               // in a foreground delete
	ownerUnknowable            // of a kind not followed, or namespaced while its dependent is not
)

func (gc *collector) ownerState(ctx context.Context, dependent node, ref metav1.OwnerReference) (ownerState, error) {
	owners := gc.storeOf(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind())
	if owners == nil || (owners.kind.Namespaced && dependent.GetNamespace() == "") {
		return ownerUnknowable, nil
	}
	owner, ok := gc.ownerOf(dependent, ref)
	if !ok { // its mirror may merely be behind the dependent's
		live, err := owners.live(ctx, dependent.GetNamespace(), ref.Name, ref.UID)
		if live == nil {
			return ownerAbsent, err
		}
		owner.Object = live
	}
	if finalizing(owner, metav1.FinalizerDeleteDependents) {
		return ownerWaiting, nil
	}
	return ownerPresent, nil
}

func (gc *collector) unblockOwners(ctx context.Context, n node) error {
	refs := slices.Clone(n.GetOwnerReferences())
	for i := range refs {
		refs[i].BlockOwnerDeletion = ptr.To(false)
	}
	return n.store.patch(ctx, n, metadataPatch{OwnerReferences: refs})
}

func (gc *collector) dropFinalizer(ctx context.Context, n node, finalizer string) error {
	return n.store.patch(ctx, n, metadataPatch{Finalizers: without(n.GetFinalizers(), func(f string) bool { return f == finalizer })})
}
