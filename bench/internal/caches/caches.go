// Package caches works out what a subject's caches held, from the watches that it opened and the objects of a history.
package caches

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

// Held is what the caches of one kind hold. An object that two of them hold counts twice.
type Held struct {
	Objects int
	Bytes   float64
}

// Contents is what a subject's caches hold at a checkpoint.
type Contents struct {
	held map[schema.GroupKind]Held
	// unknown has the watched resources whose objects the history lacks.
	unknown   []schema.GroupResource
	resources history.Resources
}

// Kinds lists the kinds of which some object is held.
func (c Contents) Kinds() []schema.GroupKind { return slices.Collect(maps.Keys(c.held)) }

// Of returns what is held of a kind, and whether the history can tell.
func (c Contents) Of(kind schema.GroupKind) (Held, bool) {
	return c.held[kind], !slices.ContainsFunc(c.unknown, func(r schema.GroupResource) bool { return c.resources.Match(r, kind) })
}

// Tracker follows a trial's history. It takes one event at a time, so that it can share a pass over the file.
type Tracker struct {
	// Checkpoints has an entry for each checkpoint so far.
	Checkpoints []Contents

	phases []result.Phase
	// objects has an entry for each kind that the history records.
	objects   map[schema.GroupKind]map[history.Ref]*object
	resources history.Resources
	// unwatched names the resources that it stopped recording.
	unwatched []string
	// watches are those of the process that is running.
	watches map[scope]*watch
	secrets secretSizes
}

// NewTracker returns a Tracker for a trial's history.
func NewTracker(record result.Trial) *Tracker {
	return &Tracker{phases: record.Phases, objects: map[schema.GroupKind]map[history.Ref]*object{}, resources: history.Resources{}, watches: map[scope]*watch{}}
}

// Apply takes the history's next event.
func (t *Tracker) Apply(e history.Event) {
	switch {
	case e.Header != nil:
		for _, set := range e.Header.Sets {
			t.objectsOf(set.APIVersion, set.Kind)
			for _, child := range set.Children {
				t.objectsOf(child.APIVersion, child.Kind)
			}
		}
	case e.Change != nil:
		t.resources.Add(e.Change)
		t.change(e.Change)
	case e.Unwatched != nil:
		t.unwatched = append(t.unwatched, e.Unwatched.Resource)
	case e.Exit != nil:
		maps.DeleteFunc(t.watches, func(s scope, _ *watch) bool { return s.process == e.Exit.Name })
	case e.Request != nil && e.Request.Verb == "watch" && e.Request.Status == http.StatusOK:
		t.open(e.Request)
	case e.Checkpoint != nil && len(t.Checkpoints) < len(t.phases):
		t.checkpoint(t.phases[len(t.Checkpoints)].API)
	}
}

// objectsOf also marks the kind as recorded.
func (t *Tracker) objectsOf(apiVersion, kind string) map[history.Ref]*object {
	key := schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind()
	if t.objects[key] == nil {
		t.objects[key] = map[history.Ref]*object{}
	}
	return t.objects[key]
}

func (t *Tracker) change(c *history.Change) {
	objects, o := t.objectsOf(c.APIVersion, c.Kind), &object{namespace: c.Namespace, content: c.Object}
	key := history.Ref{Namespace: c.Namespace, Name: c.Name} // A kind may be recorded in two versions.
	if objects[key] = o; c.Deleted {
		delete(objects, key)
	}
	if c.APIVersion == "v1" && c.Kind == secretKind.Kind {
		for _, w := range t.watches {
			t.secrets.send(w, o)
		}
	}
}

func (t *Tracker) open(r *history.Request) {
	s := scopeOf(r)
	if t.watches[s] == nil {
		t.watches[s] = newWatch(s)
		for _, o := range t.objects[secretKind] {
			t.secrets.list(t.watches[s], o)
		}
	}
	t.watches[s].opened++
}

func (t *Tracker) checkpoint(api *result.APICost) {
	api = cmp.Or(api, &result.APICost{})
	t.secrets.endPhase(api)
	var opened, scopes int
	for _, w := range t.watches {
		if opened += w.opened; !w.byName {
			scopes++
		}
	}
	c := Contents{held: map[schema.GroupKind]Held{}, resources: t.resources}
	for _, w := range t.watches {
		if w.byName {
			continue
		}
		kind, recorded := t.kindOf(w.resource)
		copies := w.copies(api.OpenWatches, opened, scopes)
		if !recorded || w.labels == nil || w.fields == nil || copies > mostCopies {
			c.unknown = append(c.unknown, w.resource)
			continue
		}
		for _, o := range t.objects[kind] {
			if w.matches(o) {
				c.held[kind] = Held{c.held[kind].Objects + copies, c.held[kind].Bytes + float64(copies*o.size(w.metadataOnly))}
			}
		}
	}
	t.Checkpoints = append(t.Checkpoints, c)
}

func (t *Tracker) kindOf(resource schema.GroupResource) (kind schema.GroupKind, recorded bool) {
	for kind := range t.objects {
		if t.resources.Match(resource, kind) {
			return kind, !slices.Contains(t.unwatched, resource.String())
		}
	}
	return kind, false
}
