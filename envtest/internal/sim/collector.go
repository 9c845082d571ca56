package sim

import (
	"context"
	"slices"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// collector deletes objects whose owners are gone, and carries out foreground and orphaning deletes.
type collector struct {
	*cluster
	graph *graph
	loop  *loop[types.UID]

	mu    sync.Mutex
	kinds map[schema.GroupKind]*watchedKind
}

// newCollector starts a mirror for the objects of each CRD, which runs until ctx ends.
func newCollector(ctx context.Context, c *cluster, t *tasks) *collector {
	gc := &collector{cluster: c, kinds: map[schema.GroupKind]*watchedKind{}}
	gc.loop = newLoop(t, gc.sync)
	gc.graph = newGraph(gc.loop.add)
	follow(gc, podKind, c.pods, nil)
	follow(gc, replicaSetKind, c.replicaSets, nil)
	follow(gc, deploymentKind, c.deployments, nil)
	follow(gc, statefulSetKind, c.statefulSets, nil)
	follow(gc, daemonSetKind, c.daemonSets, nil)
	follow(gc, revisionKind, c.revisions, nil)
	follow(gc, jobKind, c.jobs, nil)
	follow(gc, claimKind, c.claims, nil)
	follow(gc, serviceKind, c.services, nil)
	follow(gc, accountKind, c.accounts, nil)
	follow(gc, namespaceKind, c.namespaces, nil)
	follow(gc, nodeKind, c.nodes, nil)
	follow(gc, volumeKind, c.volumes, nil)
	follow(gc, priorityKind, c.priorities, nil)
	c.crds.handle(func(old, now *apiextensionsv1.CustomResourceDefinition) { gc.observeCRD(ctx, old, now) })
	return gc
}

func (gc *collector) sync(ctx context.Context, uid types.UID) (time.Duration, error) {
	n, ok := gc.graph.get(uid)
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
	for _, dependent := range gc.graph.dependentsOf(owner) {
		if err := gc.edit(ctx, dependent, disown(dependent, owner.GetUID())); err != nil {
			return err
		}
	}
	return gc.dropFinalizer(ctx, owner, metav1.FinalizerOrphanDependents)
}

func (gc *collector) deleteDependents(ctx context.Context, owner node) error {
	blocked := false
	for _, dependent := range gc.graph.dependentsOf(owner) {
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
		return gc.edit(ctx, n, metadataPatch{OwnerReferences: keeping})
	}
	policy := metav1.DeletePropagationBackground
	switch dependents := gc.graph.dependentsOf(n); {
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
	return gc.remove(ctx, n.kind.kind, n.kind.mirror, n, metav1.DeleteOptions{PropagationPolicy: &policy})
}

type ownerState int

const (
	ownerPresent    ownerState = iota
	ownerAbsent                // deleted, or in another namespace
	ownerWaiting               // in a foreground delete
	ownerUnknowable            // of a kind not followed, or namespaced while its dependent is not
)

func (gc *collector) ownerState(ctx context.Context, dependent node, ref metav1.OwnerReference) (ownerState, error) {
	k, ok := gc.kind(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind())
	if !ok || (k.namespaced && !dependent.kind.namespaced) {
		return ownerUnknowable, nil
	}
	owner, ok := gc.graph.ownerOf(dependent, ref)
	if !ok { // its mirror may merely be behind the dependent's
		namespace := ""
		if k.namespaced {
			namespace = dependent.GetNamespace()
		}
		live, err := gc.meta.Resource(k.resource).Namespace(namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err) || (err == nil && live.UID != ref.UID):
			return ownerAbsent, nil
		case err != nil:
			return ownerUnknowable, err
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
	return gc.edit(ctx, n, metadataPatch{OwnerReferences: refs})
}

func (gc *collector) dropFinalizer(ctx context.Context, n node, finalizer string) error {
	return gc.edit(ctx, n, metadataPatch{Finalizers: without(n.GetFinalizers(), func(f string) bool { return f == finalizer })})
}

func (gc *collector) edit(ctx context.Context, n node, patch metadataPatch) error {
	return gc.patch(ctx, n.kind.kind, n.kind.mirror, n, patch)
}
