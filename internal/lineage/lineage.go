// Package lineage finds, from a history alone, which of a plan's objects each recorded object was made for.
//
// Watches of different kinds, and the tap, keep no order among them. So a [Tracker] only collects during a phase, and
// draws its conclusions at the checkpoint.
package lineage

import (
	"iter"
	"maps"
	"reflect"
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

// Node is an object, through all its incarnations.
type Node struct {
	history.Ref
	// Object is its latest state, or its last if it is Gone.
	Object history.Object
	Gone   bool
	// Appeared is when its latest incarnation was first seen, and Changed when it last changed.
	Appeared, Changed time.Duration
	// The fields below stand as of the latest checkpoint. Parent is a place in the plan's objects, or None.
	Parent int
	Link   Link
	// These say that the subject changed it, created it, wrote its status, and deleted its last incarnation.
	Written, Made, StatusWritten, Removed bool

	madeFor int
}

// Change is a moment at which an object changed.
type Change struct {
	Node *Node
	At   time.Duration
	// BySubject is set for the reply to the subject's write. The watch's event for it is a Change of its own.
	BySubject bool
	// OnlyTimes is set for an event that changed nothing else, and NewStatus for one that changed the status.
	OnlyTimes, NewStatus bool
}

type place struct{ namespace, name string }

type write struct {
	*history.Request
	at time.Duration
}

type operation struct {
	object int
	at     time.Duration
}

// Tracker follows one history.
type Tracker struct {
	parents   []Parent
	named     map[string][]int
	uids      map[types.UID]int
	nodes     map[history.Ref]*Node
	at        map[place][]*Node
	resources history.Resources

	// Of this phase.
	changes    []Change
	writes     []write
	operations []operation
}

// New takes the plan's objects, in order.
func New(parents []Parent) *Tracker {
	t := &Tracker{parents: parents, named: map[string][]int{}, uids: map[types.UID]int{}, nodes: map[history.Ref]*Node{}, at: map[place][]*Node{}, resources: history.Resources{}}
	for i, p := range parents {
		t.named[p.Name] = append(t.named[p.Name], i)
	}
	return t
}

// ParentsOf returns the objects of a history's plan.
func ParentsOf(h *history.Header) []Parent {
	sets := map[string]history.Set{}
	for _, set := range h.Sets {
		sets[set.Name] = set
	}
	parents := make([]Parent, len(h.Objects))
	for i, o := range h.Objects {
		set := sets[o.Set]
		parents[i] = Parent{Ref: history.Ref{APIVersion: set.APIVersion, Kind: set.Kind, Name: o.Name}, Adopts: set.Learned}
		if set.Namespaced {
			parents[i].Namespace = h.Prefix + o.Namespace
		}
	}
	return parents
}

// Apply takes the next event.
func (t *Tracker) Apply(e history.Event) {
	switch {
	case e.Operation != nil:
		t.operations = append(t.operations, operation{e.Operation.Object, e.At})
	case e.Request != nil && e.Request.Changed:
		t.writes = append(t.writes, write{e.Request, e.At})
	case e.Change != nil && !e.Change.Bookkeeping():
		t.changed(e.Change, e.At)
	}
}

func (t *Tracker) changed(c *history.Change, at time.Duration) {
	n := t.nodes[c.Ref]
	if n == nil {
		n = &Node{Ref: c.Ref, madeFor: None}
		t.resources.Add(c)
		where := place{c.Namespace, c.Name}
		t.nodes[c.Ref], t.at[where] = n, append(t.at[where], n)
	}
	onlyTimes := !c.Deleted && !n.Gone && n.Object != nil && history.SameButTimes(n.Object, c.Object)
	newStatus := !n.Gone && n.Object != nil && !reflect.DeepEqual(n.Object["status"], c.Object["status"])
	t.changes = append(t.changes, Change{Node: n, At: at, OnlyTimes: onlyTimes, NewStatus: newStatus})
	if n.Object == nil || n.Gone {
		n.Appeared = at
	}
	n.Object, n.Gone, n.Changed = c.Object, c.Deleted, at
	if i := t.planned(c.Kind, c.Namespace, c.Name); i != None {
		t.uids[c.Object.Unstructured().GetUID()] = i
	}
}

// Checkpoint ties each object to its parent, and returns the phase's changes, in no order.
func (t *Tracker) Checkpoint() []Change {
	changes := t.changes
	for _, w := range t.writes {
		for _, n := range t.at[place{w.Namespace, w.Name}] {
			if t.resources.Match(w.GroupResource(), n.GroupKind()) {
				t.written(n, w)
				changes = append(changes, Change{Node: n, At: w.at, BySubject: true})
			}
		}
	}
	t.changes, t.writes, t.operations = nil, nil, nil
	for _, n := range t.nodes {
		n.Parent, n.Link = t.parentOf(n, 0)
		n.Removed = n.Removed && n.Gone
	}
	return changes
}

func (t *Tracker) written(n *Node, w write) {
	n.Written, n.Removed = true, w.Verb == "delete"
	n.StatusWritten = n.StatusWritten || w.Subresource == "status"
	if w.Created() && !n.Made {
		n.Made, n.madeFor = true, t.soleOperation(w.at)
	}
}

// Nodes gives every object that has been seen, in no order.
func (t *Tracker) Nodes() iter.Seq[*Node] { return maps.Values(t.nodes) }
