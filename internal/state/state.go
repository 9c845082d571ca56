// Package state folds a history into its objects: what each holds, who made it, and which of the plan's objects it was
// made for. Every judge reads a history through it.
//
// Watches of different kinds, and the tap, keep no order among them. So parents are found only at a checkpoint.
package state

import (
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/internal/history"
)

// Object is one of the recorded objects, through all its incarnations.
type Object struct {
	history.Ref
	// Content is its latest state, or its last if it is Gone.
	Content history.Object
	Gone    bool
	// Appeared is when its latest incarnation was first seen, and Changed when it last changed.
	Appeared, Changed time.Duration
	// Parent is a place in the plan's objects, or None. It and Link stand as of the latest checkpoint.
	Parent int
	Link   Link
	// These say that the subject changed it, created it, wrote its status, and deleted its last incarnation.
	Written, Made, StatusWritten, Removed bool
	// Lost is set if it was there as the phase began, and has been deleted since.
	Lost bool

	// Before is its content as the phase began, or nil.
	Before history.Object
	// fields are computed when an expectation first needs them.
	fields map[string]string
	// madeFor is the plan's object whose operation came just before the subject created it.
	madeFor int
}

// GeneratedName is its name, with <random> for the part that the apiserver chose.
func (o *Object) GeneratedName() string {
	if prefix := o.Content.Unstructured().GetGenerateName(); prefix != "" && strings.HasPrefix(o.Name, prefix) {
		return prefix + "<random>"
	}
	return o.Name
}

// Terminating reports whether it waits to be deleted.
func (o *Object) Terminating() bool { return o.Content.Unstructured().GetDeletionTimestamp() != nil }

// Change is a moment at which an object changed.
type Change struct {
	Object *Object
	At     time.Duration
	// BySubject is set for the reply to the subject's write. The watch's event for it is a Change of its own.
	BySubject bool
	// OnlyTimes is set for an event that changed nothing else, and NewStatus for one that changed the status.
	OnlyTimes, NewStatus bool

	first bool // the write with which the subject first made the object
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

// State is the objects after the events so far.
type State struct {
	// Prefix goes before the plan's namespaces on an existing cluster.
	Prefix  string
	Parents []Parent
	// Changes are those of the phase, in no order. They last until the next begins.
	Changes []Change

	// placed has the plan's objects by where they are, and adopters those that adopt by their names.
	placed    map[place][]int
	adopters  map[string][]int
	uids      map[types.UID]int
	objects   map[history.Ref]*Object
	at        map[place][]*Object
	kinds     map[string][]*Object
	resources history.Resources

	// The rest is of this phase. early holds the writes whose objects have not been seen yet.
	early      map[place][]write
	operations []operation
	expected   []history.Expectation
	ended      bool
}

// New takes the plan's objects, in order.
func New(prefix string, parents []Parent) *State {
	s := &State{
		Prefix: prefix, Parents: parents, placed: map[place][]int{}, adopters: map[string][]int{}, uids: map[types.UID]int{},
		objects: map[history.Ref]*Object{}, at: map[place][]*Object{}, kinds: map[string][]*Object{}, resources: history.Resources{}, early: map[place][]write{},
	}
	for i, p := range parents {
		where := place{p.Namespace, p.Name}
		if s.placed[where] = append(s.placed[where], i); p.adopts() {
			s.adopters[p.Name] = append(s.adopters[p.Name], i)
		}
	}
	return s
}

// Of returns the state of a history that has a header and nothing else.
func Of(h *history.Header) *State {
	parents := make([]Parent, len(h.Objects))
	for i, o := range h.Objects {
		set := h.Set(o.Set)
		parents[i] = Parent{Ref: history.Ref{APIVersion: set.APIVersion, Kind: set.Kind, Name: o.Name}, Adopts: set.Learned}
		if set.Namespaced {
			parents[i].Namespace = h.Prefix + o.Namespace
		}
	}
	return New(h.Prefix, parents)
}

// Apply takes the next event.
func (s *State) Apply(e history.Event) {
	if s.ended {
		s.Changes, s.operations, s.ended = nil, nil, false
		clear(s.early)
	}
	switch {
	case e.Phase != "":
		s.beginPhase()
	case e.Expect != nil:
		s.expected = append(s.expected, *e.Expect)
	case e.Operation != nil:
		s.operations = append(s.operations, operation{e.Operation.Object, e.At})
	case e.Request != nil && e.Request.Changed:
		s.write(write{e.Request, e.At})
	case e.Change != nil:
		s.change(e.Change, e.At)
	case e.Checkpoint != nil:
		s.findParents()
		s.ended = true
	}
}

func (s *State) beginPhase() {
	s.expected = nil
	for _, o := range s.objects {
		if o.Lost, o.Before = false, o.Content; o.Gone {
			o.Before = nil
		}
	}
}

func (s *State) change(c *history.Change, at time.Duration) {
	o, where := s.objects[c.Ref], place{c.Namespace, c.Name}
	if o == nil {
		o = &Object{Ref: c.Ref, Gone: true, Parent: None, madeFor: None}
		s.resources.Add(c)
		s.objects[c.Ref], s.at[where], s.kinds[c.Kind] = o, append(s.at[where], o), append(s.kinds[c.Kind], o)
		early := s.early[where]
		delete(s.early, where)
		for _, w := range early {
			s.write(w)
		}
	}
	change := Change{Object: o, At: at}
	if o.Gone {
		o.Appeared = at
	} else {
		change.OnlyTimes = !c.Deleted && history.SameButTimes(o.Content, c.Object)
		change.NewStatus = !reflect.DeepEqual(o.Content["status"], c.Object["status"])
	}
	s.record(change)
	o.Content, o.fields, o.Gone, o.Changed = c.Object, nil, c.Deleted, at
	o.Lost = o.Lost || c.Deleted && o.Before != nil
	if i := s.planned(c.Kind, c.Namespace, c.Name); i != None {
		s.uids[c.Object.Unstructured().GetUID()] = i
	}
}

func (s *State) write(w write) {
	where := place{w.Namespace, w.Name}
	i := slices.IndexFunc(s.at[where], func(o *Object) bool { return s.resources.Match(w.GroupResource(), o.GroupKind()) })
	if i < 0 {
		s.early[where] = append(s.early[where], w)
		return
	}
	// An object stands once for each version of its kind that is watched.
	for _, o := range s.at[where][i:] {
		if o.GroupKind() == s.at[where][i].GroupKind() {
			s.record(Change{Object: o, At: w.at, BySubject: true, first: w.Created() && !o.Made})
			o.Written, o.Removed, o.Made = true, w.Verb == "delete", o.Made || w.Created()
			o.StatusWritten = o.StatusWritten || w.Subresource == "status"
		}
	}
}

func (s *State) record(c Change) {
	if !c.Object.Bookkeeping() {
		s.Changes = append(s.Changes, c)
	}
}

// Objects gives all that have been seen, in no order, but for Events and Leases.
func (s *State) Objects() iter.Seq[*Object] {
	return func(yield func(*Object) bool) {
		for o := range maps.Values(s.objects) {
			if !o.Bookkeeping() && !yield(o) {
				return
			}
		}
	}
}

// Object returns nil for one that has not been seen.
func (s *State) Object(ref history.Ref) *Object { return s.objects[ref] }

// Content returns an object's latest state, or nil if it has not been seen.
func (s *State) Content(ref history.Ref) history.Object {
	if o := s.objects[ref]; o != nil {
		return o.Content
	}
	return nil
}

// KindOf returns the kind of a resource, or nothing if no object of it has been seen.
func (s *State) KindOf(resource schema.GroupResource) string { return s.resources.KindOf(resource) }

// FullName is NAMESPACE/NAME as the plan has the namespace, or the name of a cluster-scoped object.
func (s *State) FullName(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return strings.TrimPrefix(namespace, s.Prefix) + "/" + name
}
