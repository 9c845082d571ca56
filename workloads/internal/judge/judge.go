// Package judge derives latencies and violations from a history.
//
// A [Judge] has no clock and reads nothing but the events that it is given. So the one that tells a running trial when
// it has converged, and the one that reads the stored history later, come to the same figures. An event is held only
// against the objects that it bears on: the object itself or the child's parent, and those that refer to it.
package judge

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/state"
	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// Judge holds the state of a plan's objects after the events so far. It is for one goroutine at a time.
type Judge struct {
	// Header is the history's first event, and Report that of the last checkpoint.
	Header *history.Header
	Report Report
	// Err is set once a rule has cost too much, which is the workload's fault and not the subject's.
	Err error

	sets []*spec.Set
	// stored is set for a history from a file, whose secret values are concealed.
	stored bool
	// readsSecret holds the rules that need secret values, and concealed the other objects that have one.
	readsSecret map[*expr.Program]bool
	concealed   map[types.UID]bool
	versions    map[schema.GroupKind]string // the one in which parents of a kind are judged

	parents  []*parent // by the plan's ID
	byName   map[name]*parent
	byUID    map[types.UID]*parent // of every incarnation
	children map[parentKey]map[types.UID]childObject
	claims   map[childKey][]parentKey
	broken   map[*parent]struct{} // with a violation
	behind   map[*parent]struct{} // with a write of the driver's that has not been seen

	// keepsGeneration holds the sets whose observedGeneration the subject sets.
	keepsGeneration map[*spec.Set]bool
	state           *state.State // may be nil

	event      *history.Event // being applied
	operations []*operation   // of this phase
	marks      []Mark
}

type name struct {
	kind            schema.GroupKind
	namespace, name string
}

// parent is one of the plan's objects.
type parent struct {
	ID          int // its place in the header
	Set         *spec.Set
	key         name
	home, label string                     // its namespace as the cluster knows it, and what reports call it
	wanted      bool                       // the plan has created it, and not deleted it since
	live        *unstructured.Unstructured // nil while it does not exist; never changed in place
	uids        []types.UID
	goneAt      time.Duration

	links      []history.Link // one for each of its set's refs
	targets    []*parent      // of them all
	refErr     error
	referrers  map[*parent]struct{}
	violations []Violation

	timing
}

// newJudge takes a header and its sets, compiled. The Judge has seen no event.
func newJudge(h *history.Header, sets []*spec.Set, readsSecret map[*expr.Program]bool) (*Judge, error) {
	j := &Judge{
		Header: h, sets: sets, readsSecret: readsSecret, concealed: map[types.UID]bool{}, versions: map[schema.GroupKind]string{},
		byName: map[name]*parent{}, byUID: map[types.UID]*parent{}, children: map[parentKey]map[types.UID]childObject{},
		claims: map[childKey][]parentKey{}, broken: map[*parent]struct{}{}, behind: map[*parent]struct{}{}, keepsGeneration: map[*spec.Set]bool{},
	}
	for _, set := range slices.Backward(sets) {
		j.versions[set.Kind.GroupKind()] = set.Kind.Version
	}
	for id, o := range h.Objects {
		i := slices.IndexFunc(sets, func(set *spec.Set) bool { return set.Name == o.Set })
		if i < 0 {
			return nil, fmt.Errorf("there is no set %q", o.Set)
		}
		p := &parent{ID: id, Set: sets[i], home: h.Prefix + o.Namespace, label: o.Name}
		if p.key = j.nameOf(p.Set, p.home, o.Name); p.key.namespace != "" {
			p.label = o.Namespace + "/" + o.Name
		}
		j.parents, j.byName[p.key] = append(j.parents, p), p
	}
	// A state costs memory, so there is none if rules time every set and nothing is expected.
	if h.Expects || slices.ContainsFunc(sets, (*spec.Set).TimedByChanges) {
		j.state = state.Of(h)
	}
	return j, nil
}

func (j *Judge) nameOf(set *spec.Set, namespace, object string) name {
	if !j.Header.Set(set.Name).Namespaced {
		namespace = ""
	}
	return name{set.Kind.GroupKind(), namespace, object}
}

// Apply takes the next event, and may set its Unmet and Links.
func (j *Judge) Apply(e *history.Event) {
	if j.event = e; j.state != nil {
		j.state.Apply(*e)
	}
	switch {
	case e.Change != nil:
		j.changed(e.Change)
	case e.Operation != nil:
		j.begin(e.Operation)
	case e.Sent != nil:
		j.sent(e.Sent)
	case e.Fault != "":
		j.mark(e.Fault)
	case e.Checkpoint != nil:
		j.checkpoint(e.Checkpoint)
	}
}

func (j *Judge) changed(c *history.Change) {
	object, kind := c.Object.Unstructured(), schema.FromAPIVersionAndKind(c.APIVersion, c.Kind)
	if c.Concealed && !c.Deleted {
		j.concealed[object.GetUID()] = true
	} else {
		delete(j.concealed, object.GetUID())
	}
	s := observation{Write: Stored(object), at: j.event.At}
	s.Deleted = s.Deleted || c.Deleted
	if p := j.byName[name{kind.GroupKind(), c.Namespace, c.Name}]; p != nil && j.versions[kind.GroupKind()] == kind.Version {
		j.parentChanged(p, object, c.Deleted, s)
	}
	for _, set := range j.sets {
		for _, child := range set.Children {
			if child.Kind == kind {
				j.childChanged(set, child, object, c.Deleted, s)
			}
		}
	}
}

// CaughtUp reports whether the driver's writes have all been seen.
func (j *Judge) CaughtUp() bool { return len(j.behind) == 0 }

// Satisfied reports whether the driver's writes have all been seen, and every rule holds.
func (j *Judge) Satisfied() bool {
	return j.CaughtUp() && len(j.broken) == 0 && (j.state == nil || j.state.Met())
}

func include(set map[*parent]struct{}, p *parent, member bool) {
	if member {
		set[p] = struct{}{}
	} else {
		delete(set, p)
	}
}
