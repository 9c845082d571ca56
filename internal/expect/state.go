// Package expect follows the objects of a history, and holds them to its expectations.
//
// Names and values are also compared with their generated parts masked, so an expectation that was learned in one trial
// holds in another.
package expect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/history"
)

// State is the recorded objects after the events so far, and what this phase expects of them.
type State struct {
	prefix  string
	objects map[history.Ref]*Object
	// created holds the resources of which the subject made an object of that namespace and name.
	created   map[[2]string][]schema.GroupResource
	resources history.Resources

	// lost are the objects that were there as the phase began, and have been deleted since.
	lost     []*Object
	expected []history.Expectation
}

// Object is one incarnation of an object.
type Object struct {
	history.Ref
	// Slot is NAMESPACE/NAME with its generated parts masked, which finds the object in another trial.
	Slot string

	name    string
	content history.Object
	old     bool
	fields  map[string]Field
}

// Field is a value as text, and with its generated parts masked.
type Field struct{ Text, Masked string }

// NewState takes the prefix that namespaces have on an existing cluster.
func NewState(prefix string) *State {
	return &State{prefix: prefix, objects: map[history.Ref]*Object{}, created: map[[2]string][]schema.GroupResource{}, resources: history.Resources{}}
}

// Apply takes the next event.
func (s *State) Apply(e history.Event) {
	switch {
	case e.Phase != "":
		s.lost, s.expected = nil, nil
		for _, o := range s.objects {
			o.old = true
		}
	case e.Expect != nil:
		s.expected = append(s.expected, *e.Expect)
	case e.Request != nil && e.Request.Created():
		at := [2]string{e.Request.Namespace, e.Request.Name}
		s.created[at] = append(s.created[at], e.Request.GroupResource())
	case e.Change != nil:
		s.change(e.Change)
	}
}

func (s *State) change(c *history.Change) {
	o := s.objects[c.Ref]
	switch {
	case c.Deleted:
		if delete(s.objects, c.Ref); o != nil && o.old {
			s.lost = append(s.lost, o)
		}
	case o != nil:
		o.content, o.fields = c.Object, nil
	default:
		s.resources.Add(c)
		in, name := strings.TrimPrefix(c.Namespace, s.prefix)+"/", c.Name
		if generated := c.Object.Unstructured().GetGenerateName(); generated != "" && strings.HasPrefix(name, generated) {
			name = generated + "<random>"
		}
		s.objects[c.Ref] = &Object{Ref: c.Ref, content: c.Object, name: strings.TrimPrefix(in+c.Name, "/"), Slot: s.mask(strings.TrimPrefix(in+name, "/"))}
	}
}

func (s *State) mask(text string) string {
	if s.prefix != "" {
		text = strings.ReplaceAll(text, s.prefix, "")
	}
	return flat.WithoutHashes(flat.WithoutIDs(text), nil)
}

// Objects lists those that exist, by kind and name.
func (s *State) Objects() []*Object {
	return slices.SortedFunc(maps.Values(s.objects), func(a, b *Object) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.name, b.name)) })
}

// Lost lists the objects that were there as the phase began, and have been deleted since.
func (s *State) Lost() []*Object { return s.lost }

// Made reports whether the subject created an object.
func (s *State) Made(o *Object) bool {
	return slices.ContainsFunc(s.created[[2]string{o.Namespace, o.Name}], func(r schema.GroupResource) bool { return s.resources.Match(r, o.GroupKind()) })
}

// KindOf returns the kind of a resource, or nothing if no object of it has been seen.
func (s *State) KindOf(resource schema.GroupResource) string { return s.resources.KindOf(resource) }

// Fields returns an object's fields by their paths, as in spec.containers[web].image. The map must not be changed.
func (s *State) Fields(o *Object) map[string]Field {
	if o.fields == nil {
		o.fields = map[string]Field{}
		for path, text := range flat.Fields(o.content) {
			path, f := s.mask(flat.Show(path)), Field{text, s.mask(text)}
			if other, taken := o.fields[path]; !taken || f.Text < other.Text { // Two generated keys must give the same in any order.
				o.fields[path] = f
			}
		}
	}
	return o.fields
}
