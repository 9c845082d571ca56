package expect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/history"
)

// Unmet is an expectation that does not hold.
type Unmet struct {
	history.Expectation
	// Violation is missing, stale, leaked or stuck. Found says in words what is true instead.
	Violation, Found string
}

// Mismatch says both what was expected and what was found.
func (u Unmet) Mismatch() string { return u.Expected() + ", but " + u.Found }

// Met reports whether there is nothing to wait for. An object that was not kept cannot come back, so that does not count.
func (s *State) Met() bool {
	return !slices.ContainsFunc(s.expected, func(e history.Expectation) bool {
		return e.Check != history.Kept && s.Check(e).Violation != ""
	})
}

// Unmet lists the phase's expectations that do not hold. Of an object that is missing, it gives only the first.
func (s *State) Unmet() []Unmet {
	var all []Unmet
	for _, e := range s.expected {
		u := s.Check(e)
		if u.Violation != "" && !slices.ContainsFunc(all, func(other Unmet) bool { return other.Violation == "missing" && other.Object() == u.Object() }) {
			all = append(all, u)
		}
	}
	return all
}

// Check gives no Violation if the expectation holds.
func (s *State) Check(e history.Expectation) Unmet {
	var objects []*Object
	for _, o := range s.objects {
		if s.isAbout(e, o) {
			objects = append(objects, o)
		}
	}
	slices.SortFunc(objects, func(a, b *Object) int { return cmp.Compare(a.name, b.name) })
	switch {
	case e.Check == history.Kept && slices.ContainsFunc(s.lost, func(o *Object) bool { return s.isAbout(e, o) }):
		return Unmet{e, "missing", "it was deleted"}
	case e.Check == history.AtMost && len(objects) > e.Count && slices.ContainsFunc(objects, (*Object).isTerminating):
		return Unmet{e, "stuck", "one is still being deleted"}
	case e.Check == history.AtMost && len(objects) > e.Count:
		return Unmet{e, "leaked", count(objects)}
	case e.Check != history.AtMost && len(objects) < max(1, e.Count):
		return Unmet{e, "missing", count(objects)}
	case e.Check == history.HasField:
		for _, o := range objects {
			if f := s.Fields(o)[e.Field]; f.Text != e.Value && f.Masked != e.Value && flat.WithoutImageDigests(f.Masked) != e.Value {
				if o.Kind == "Secret" && strings.HasPrefix(e.Field, "data") {
					f.Masked = "set"
				}
				return Unmet{e, "stale", "it is " + cmp.Or(f.Masked, "absent")}
			}
		}
	}
	return Unmet{Expectation: e}
}

func (s *State) isAbout(e history.Expectation, o *Object) bool {
	return o.Kind == e.Kind && (e.Name == o.name || e.Name == o.Slot || e.Name == "" && s.Made(o))
}

func (o *Object) isTerminating() bool { return o.content.Unstructured().GetDeletionTimestamp() != nil }

func count(objects []*Object) string {
	const named = 4
	var names []string
	for _, o := range objects[:min(named, len(objects))] {
		names = append(names, o.name)
	}
	if len(objects) > named {
		names = append(names, "…")
	}
	switch len(objects) {
	case 0:
		return "there is none"
	case 1:
		return "there is " + names[0]
	}
	return fmt.Sprintf("there are %d: %s", len(objects), strings.Join(names, ", "))
}
