package sim

import (
	"context"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconbench/reconbench/envtest/internal/kube"
	"github.com/reconbench/reconbench/internal/lists"
)

// node is an object of any kind in the collector's graph, where it is filed under its owners' UIDs.
type node struct {
	metav1.Object
	store *store
}

func ownerKeys(n node) []string {
	return lists.Map(n.GetOwnerReferences(), func(ref metav1.OwnerReference) string { return string(ref.UID) })
}

func (gc *collector) node(uid types.UID) (node, bool) { return get[node](gc.graph, string(uid)) }

// ownerOf resolves a reference. As in Kubernetes, it cannot reach into another namespace.
func (gc *collector) ownerOf(dependent node, ref metav1.OwnerReference) (node, bool) {
	owner, ok := gc.node(ref.UID)
	return owner, ok && owner.GetName() == ref.Name && owner.store.kind.Kind == ref.Kind && canOwn(owner, dependent)
}

func (gc *collector) dependentsOf(owner node) []node {
	return lists.Filter(find[node](gc.graph, string(owner.GetUID())), func(dependent node) bool { return canOwn(owner, dependent) })
}

func canOwn(owner, dependent node) bool {
	return owner.GetNamespace() == "" || owner.GetNamespace() == dependent.GetNamespace()
}

// follow feeds a store into the graph.
func (gc *collector) follow(s *store) {
	s.handlers = append(s.handlers, func(old, now metav1.Object) {
		gc.mu.Lock()
		defer gc.mu.Unlock()
		if now != nil {
			gc.put(node{now, s})
		} else if n, ok := gc.node(old.GetUID()); ok && n.store == s { // or the store of another version of its CRD has taken over
			gc.forget(n)
		}
	})
	gc.kinds.Set(s.kind.GroupKind(), s)
}

// put wakes an object only if the collector may have work with it.
func (gc *collector) put(n node) {
	old, existed := gc.node(n.GetUID())
	gc.graph.Update(string(n.GetUID()), n)
	if existed {
		gc.wakeDeletedOwners(old)
	}
	inDoubt := func(ref metav1.OwnerReference) bool {
		owner, ok := gc.ownerOf(n, ref)
		return !ok || owner.GetDeletionTimestamp() != nil
	}
	if n.GetDeletionTimestamp() != nil || slices.ContainsFunc(n.GetOwnerReferences(), inDoubt) {
		gc.loop.add(n.GetUID())
	}
}

func (gc *collector) forget(n node) {
	gc.graph.Delete(string(n.GetUID()))
	gc.wakeDeletedOwners(n)
	for _, dependent := range gc.dependentsOf(n) {
		gc.loop.add(dependent.GetUID())
	}
	gc.removed(n)
}

// wakeDeletedOwners is for an object that has changed or gone, which they may have been waiting for.
func (gc *collector) wakeDeletedOwners(n node) {
	for _, ref := range n.GetOwnerReferences() {
		if owner, ok := gc.node(ref.UID); ok && owner.GetDeletionTimestamp() != nil {
			gc.loop.add(ref.UID)
		}
	}
}

// followBuiltIn follows the kinds of Kubernetes' own that have no mirror yet. As in Kubernetes, Events are left out.
func (gc *collector) followBuiltIn(ctx context.Context) error {
	kinds, _, err := gc.Served(ctx, "list", "watch", "delete")
	for _, k := range kinds {
		builtIn := scheme.Scheme.IsGroupRegistered(k.Group) || k.Group == apiextensionsv1.GroupName || k.Group == "apiregistration.k8s.io"
		if _, followed := gc.kinds.Get(k.GroupKind()); builtIn && !followed && k.Kind != "Event" {
			gc.followMetadata(k)
		}
	}
	return err
}

// followMetadata starts a mirror of the collector's own.
func (gc *collector) followMetadata(k kube.Kind) {
	m := gc.metadataMirror(k)
	gc.follow(m.store)
	ctx, stop := context.WithCancel(gc.tasks.life)
	gc.stops[k] = stop
	gc.tasks.Go(func() {
		m.run(ctx)
		_ = m.Replace(nil, "") // Its CRD is gone, perhaps before the watch told of the objects' end.
	})
}

func (gc *collector) observeCRD(old, now *apiextensionsv1.CustomResourceDefinition) {
	before, wasServed := kube.CustomKind(old)
	after, served := kube.CustomKind(now)
	if before == after {
		return
	}
	// A deleted CRD's kind stays known, so that its objects' dependents are still collected.
	if wasServed {
		defer gc.stops[before]()
	}
	if served {
		gc.followMetadata(after)
	} else if now != nil { // its objects still exist, though asking for one says otherwise
		gc.kinds.Take(before.GroupKind())
	}
}
