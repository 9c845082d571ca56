package state

import (
	"slices"
	"sort"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/internal/history"
)

// None is the parent of an object that belongs to none of the plan's.
const None = -1

// Parent is one of the plan's objects.
type Parent struct {
	history.Ref
	// Adopts is set if labels, names and requests may tie an object to it. An owner reference always does.
	Adopts bool
}

// adopts leaves out a Namespace, whose name stands in the labels and names of objects that are not its children.
func (p Parent) adopts() bool { return p.Adopts && p.Kind != "Namespace" }

// Label is the name of one of the plan's objects, with its kind and namespace if another that adopts has that name too.
func (s *State) Label(parent int) string {
	p := s.Parents[parent]
	if slices.ContainsFunc(s.adopters[p.Name], func(other int) bool { return other != parent }) {
		return p.Kind + " " + s.FullName(p.Namespace, p.Name)
	}
	return p.Name
}

// Link says how an object is tied to its parent.
type Link int

// The links, in the order in which they are tried.
const (
	Unlinked Link = iota
	// Itself is the plan's own object.
	Itself
	ByOwner
	ByLabel
	ByName
	ByRequest
)

const (
	// deepestOwner ends a cycle of owners.
	deepestOwner = 6
	// An operation explains a request if no other object had one within isolation of it, and the request came within reach.
	isolation, reach = 200 * time.Millisecond, 5 * time.Second
)

func (s *State) findParents() {
	for _, c := range s.Changes {
		if c.first {
			c.Object.madeFor = s.soleOperation(c.At)
		}
	}
	for o := range s.Objects() {
		o.Parent, o.Link = s.parentOf(o, 0)
		o.Removed = o.Removed && o.Gone
	}
}

func (s *State) parentOf(o *Object, depth int) (int, Link) {
	if i := s.planned(o.Kind, o.Namespace, o.Name); i != None {
		return i, Itself
	}
	if i := s.byOwner(o, depth); i != None {
		return i, ByOwner
	}
	if i := s.byLabel(o); i != None {
		return i, ByLabel
	}
	if i := s.byName(o); i != None {
		return i, ByName
	}
	if o.madeFor != None {
		return o.madeFor, ByRequest
	}
	return None, Unlinked
}

func (s *State) planned(kind, namespace, name string) int {
	for _, i := range slices.Concat(s.placed[place{namespace, name}], s.placed[place{"", name}]) {
		if s.Parents[i].Kind == kind {
			return i
		}
	}
	return None
}

func (s *State) byOwner(o *Object, depth int) int {
	for _, owner := range o.Content.Unstructured().GetOwnerReferences() {
		if i := s.planned(owner.Kind, o.Namespace, owner.Name); i != None {
			return i
		}
		for _, above := range slices.Concat(s.at[place{o.Namespace, owner.Name}], s.at[place{"", owner.Name}]) {
			if above.Kind == owner.Kind && depth < deepestOwner {
				if i, _ := s.parentOf(above, depth+1); i != None {
					return i
				}
			}
		}
	}
	return None
}

// byLabel takes the latest of the plan's objects that a label names. The earlier ones are what that object refers to.
func (s *State) byLabel(o *Object) int {
	labels, found := o.Content.Unstructured().GetLabels(), None
	namespaces := []string{o.Namespace}
	for _, value := range labels {
		namespaces = append(namespaces, value)
	}
	for _, value := range labels {
		if i, ok := s.uids[types.UID(value)]; ok && s.Parents[i].Adopts {
			found = max(found, i)
		}
	}
	if found != None {
		return found
	}
	for _, value := range labels {
		found = max(found, s.adopter(value, namespaces))
	}
	return found
}

// byName takes the longest name that stands between the separators of the object's own.
func (s *State) byName(o *Object) int {
	edges := []int{-1}
	for i, r := range o.Name {
		if strings.ContainsRune("-._:", r) {
			edges = append(edges, i)
		}
	}
	edges = append(edges, len(o.Name))
	found, longest := None, 0
	for i, from := range edges {
		for _, to := range edges[i+1:] {
			if parent := s.adopter(o.Name[from+1:to], []string{o.Namespace}); parent != None && to-from > longest {
				found, longest = parent, to-from
			}
		}
	}
	return found
}

// adopter returns the only object of a name, or else the latest of that name in one of some namespaces.
func (s *State) adopter(name string, namespaces []string) int {
	found := None
	if all := s.adopters[name]; len(all) == 1 {
		return all[0]
	}
	for _, namespace := range namespaces {
		for _, i := range s.placed[place{namespace, name}] {
			if s.Parents[i].adopts() {
				found = max(found, i)
			}
		}
	}
	return found
}

// soleOperation returns the object whose operation alone can have led to a request.
func (s *State) soleOperation(at time.Duration) int {
	next := sort.Search(len(s.operations), func(i int) bool { return s.operations[i].at > at })
	if next == 0 {
		return None
	}
	cause := s.operations[next-1]
	for _, other := range s.operations[max(0, next-2):min(len(s.operations), next+1)] {
		if other.object != cause.object && (other.at-cause.at).Abs() < isolation {
			return None
		}
	}
	if at-cause.at > reach || !s.Parents[cause.object].Adopts {
		return None
	}
	return cause.object
}
