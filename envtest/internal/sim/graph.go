package sim

import (
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// node is an object of any kind.
type node struct {
	metav1.Object
	kind *watchedKind
}

// finalizing reports whether an object's deletion waits on the finalizer.
func finalizing(obj metav1.Object, finalizer string) bool {
	return obj.GetDeletionTimestamp() != nil && slices.Contains(obj.GetFinalizers(), finalizer)
}

// graph records who owns whom, and wakes the objects for which the collector may have work.
type graph struct {
	wake func(types.UID)

	mu         sync.Mutex
	nodes      map[types.UID]node
	dependents map[types.UID]map[types.UID]struct{} // by owner, whether or not that exists
	removed    func(node)                           // may be nil
}

func newGraph(wake func(types.UID)) *graph {
	return &graph{wake: wake, nodes: map[types.UID]node{}, dependents: map[types.UID]map[types.UID]struct{}{}}
}

func (g *graph) set(n node) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.unlink(n.GetUID())
	g.nodes[n.GetUID()] = n
	suspect := n.GetDeletionTimestamp() != nil
	for _, ref := range n.GetOwnerReferences() {
		addTo(g.dependents, ref.UID, n.GetUID())
		owner, ok := g.owner(n, ref)
		suspect = suspect || !ok || owner.GetDeletionTimestamp() != nil
	}
	if suspect {
		g.wake(n.GetUID())
	}
}

func (g *graph) remove(n node) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.nodes[n.GetUID()].kind != n.kind {
		return // the mirror of another version of its CRD has taken over
	}
	g.unlink(n.GetUID())
	delete(g.nodes, n.GetUID())
	for dependent := range g.dependents[n.GetUID()] {
		g.wake(dependent)
	}
	if g.removed != nil {
		g.removed(n)
	}
}

// onRemoval sets the one function that is told of each object that goes.
func (g *graph) onRemoval(removed func(node)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.removed = removed
}

// unlink drops an object's references, which an owner that is being deleted may be waiting for.
func (g *graph) unlink(uid types.UID) {
	old, ok := g.nodes[uid]
	if !ok {
		return
	}
	for _, ref := range old.GetOwnerReferences() {
		removeFrom(g.dependents, ref.UID, uid)
		if owner, ok := g.nodes[ref.UID]; ok && owner.GetDeletionTimestamp() != nil {
			g.wake(ref.UID)
		}
	}
}

// owner resolves a reference. As in Kubernetes, it cannot reach into another namespace.
func (g *graph) owner(dependent node, ref metav1.OwnerReference) (node, bool) {
	owner, ok := g.nodes[ref.UID]
	return owner, ok && owner.GetName() == ref.Name && owner.kind.name == ref.Kind &&
		(!owner.kind.namespaced || owner.GetNamespace() == dependent.GetNamespace())
}

func (g *graph) get(uid types.UID) (node, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	n, ok := g.nodes[uid]
	return n, ok
}

func (g *graph) ownerOf(dependent node, ref metav1.OwnerReference) (node, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.owner(dependent, ref)
}

func (g *graph) dependentsOf(owner node) []node {
	g.mu.Lock()
	defer g.mu.Unlock()
	var found []node
	for uid := range g.dependents[owner.GetUID()] {
		if dependent := g.nodes[uid]; !owner.kind.namespaced || dependent.GetNamespace() == owner.GetNamespace() {
			found = append(found, dependent)
		}
	}
	return found
}
