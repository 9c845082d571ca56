package lineage

import (
	"slices"
	"sort"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	// deepestOwner ends a cycle of owners.
	deepestOwner = 6
	// An operation explains a request if no other object had one within isolation of it, and the request came within reach.
	isolation, reach = 200 * time.Millisecond, 5 * time.Second
)

func (t *Tracker) parentOf(n *Node, depth int) (int, Link) {
	if i := t.planned(n.Kind, n.Namespace, n.Name); i != None {
		return i, Itself
	}
	if i := t.byOwner(n, depth); i != None {
		return i, ByOwner
	}
	if i := t.byLabel(n); i != None {
		return i, ByLabel
	}
	if i := t.byName(n); i != None {
		return i, ByName
	}
	if n.madeFor != None {
		return n.madeFor, ByRequest
	}
	return None, Unlinked
}

func (t *Tracker) planned(kind, namespace, name string) int {
	for _, i := range t.named[name] {
		if p := t.parents[i]; p.Kind == kind && (p.Namespace == namespace || p.Namespace == "") {
			return i
		}
	}
	return None
}

func (t *Tracker) byOwner(n *Node, depth int) int {
	for _, owner := range n.Object.Unstructured().GetOwnerReferences() {
		if i := t.planned(owner.Kind, n.Namespace, owner.Name); i != None {
			return i
		}
		for _, above := range slices.Concat(t.at[place{n.Namespace, owner.Name}], t.at[place{"", owner.Name}]) {
			if above.Kind == owner.Kind && depth < deepestOwner {
				if i, _ := t.parentOf(above, depth+1); i != None {
					return i
				}
			}
		}
	}
	return None
}

// byLabel takes the latest of the plan's objects that a label names. The earlier ones are what that object refers to.
func (t *Tracker) byLabel(n *Node) int {
	labels, found := n.Object.Unstructured().GetLabels(), None
	namespaces := []string{n.Namespace}
	for _, value := range labels {
		namespaces = append(namespaces, value)
	}
	for _, value := range labels {
		if i, ok := t.uids[types.UID(value)]; ok && t.parents[i].Adopts {
			found = max(found, i)
		}
	}
	if found != None {
		return found
	}
	for _, value := range labels {
		found = max(found, t.adopter(value, namespaces))
	}
	return found
}

// byName takes the longest name that stands between the separators of the object's own.
func (t *Tracker) byName(n *Node) int {
	edges := []int{-1}
	for i, r := range n.Name {
		if strings.ContainsRune("-._:", r) {
			edges = append(edges, i)
		}
	}
	edges = append(edges, len(n.Name))
	found, longest := None, 0
	for i, from := range edges {
		for _, to := range edges[i+1:] {
			if parent := t.adopter(n.Name[from+1:to], []string{n.Namespace}); parent != None && to-from > longest {
				found, longest = parent, to-from
			}
		}
	}
	return found
}

// adopter returns the latest object of a name in one of some namespaces. Failing that, it is the only one of the name.
func (t *Tracker) adopter(name string, namespaces []string) int {
	var elsewhere []int
	for _, i := range slices.Backward(t.named[name]) {
		switch p := t.parents[i]; {
		case !p.Adopts || p.Kind == "Namespace":
		case slices.Contains(namespaces, p.Namespace):
			return i
		default:
			elsewhere = append(elsewhere, i)
		}
	}
	if len(elsewhere) == 1 {
		return elsewhere[0]
	}
	return None
}

// soleOperation returns the object whose operation alone can have led to a request.
func (t *Tracker) soleOperation(at time.Duration) int {
	next := sort.Search(len(t.operations), func(i int) bool { return t.operations[i].at > at })
	if next == 0 {
		return None
	}
	cause := t.operations[next-1]
	for _, other := range t.operations[max(0, next-2):min(len(t.operations), next+1)] {
		if other.object != cause.object && (other.at-cause.at).Abs() < isolation {
			return None
		}
	}
	if at-cause.at > reach || !t.parents[cause.object].Adopts {
		return None
	}
	return cause.object
}
