package state

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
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
	missing := map[string]bool{}
	for _, e := range s.expected {
		if u := s.Check(e); u.Violation != "" && !missing[u.Object()] {
			all, missing[u.Object()] = append(all, u), u.Violation == "missing"
		}
	}
	return all
}

// Check gives no Violation if the expectation holds.
func (s *State) Check(e history.Expectation) Unmet {
	var objects []*Object
	for _, o := range s.candidates(e) {
		switch {
		case !s.isAbout(e, o):
		case o.Lost && e.Check == history.Kept:
			return Unmet{e, "missing", "it was deleted"}
		case !o.Gone:
			objects = append(objects, o)
		}
	}
	slices.SortFunc(objects, func(a, b *Object) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	switch {
	case e.Check == history.AtMost && len(objects) > e.Count && slices.ContainsFunc(objects, (*Object).Terminating):
		return Unmet{e, "stuck", "one is still being deleted"}
	case e.Check == history.AtMost && len(objects) > e.Count:
		return Unmet{e, "leaked", s.count(objects)}
	case e.Check != history.AtMost && len(objects) < max(1, e.Count):
		return Unmet{e, "missing", s.count(objects)}
	}
	for _, o := range objects {
		if found := s.wrongField(e, o); found != "" {
			return Unmet{e, "stale", found}
		}
	}
	return Unmet{Expectation: e}
}

// candidates spares a search where the name is spelt out.
func (s *State) candidates(e history.Expectation) []*Object {
	if e.Name == "" || s.Prefix != "" || strings.Contains(e.Name, "<") {
		return s.kinds[e.Kind]
	}
	namespace, name := path.Split(e.Name)
	return s.at[place{strings.TrimSuffix(namespace, "/"), name}]
}

func (s *State) isAbout(e history.Expectation, o *Object) bool {
	return o.Kind == e.Kind && (e.Name == "" && o.Made ||
		e.Name == s.FullName(o.Namespace, o.Name) || flat.Matches(s.FullName(o.Namespace, o.GeneratedName()), s.Prefix, e.Name))
}

// wrongField says what a field is instead, or nothing if it is as expected.
func (s *State) wrongField(e history.Expectation, o *Object) string {
	if e.Field == "" {
		return ""
	}
	if o.fields == nil {
		o.fields = shownFields(o.Content)
	}
	now := s.field(o.fields, e.Field)
	switch {
	case e.Check == history.Changed && now == s.field(shownFields(o.Before), e.Field):
		return "it is as before"
	case e.Check == history.Unchanged && now != s.field(shownFields(o.Before), e.Field):
		return "it has changed"
	case e.Check != history.HasField || flat.Matches(now, s.Prefix, e.Value):
		return ""
	case o.Kind == "Secret" && strings.HasPrefix(e.Field, "data"):
		return "it is set"
	}
	return "it is " + cmp.Or(flat.Like(now, s.Prefix, e.Value), "absent")
}

// shownFields has the paths as people write them, such as spec.containers[web].image.
func shownFields(content history.Object) map[string]string {
	fields := map[string]string{}
	for path, text := range flat.Fields(content) {
		fields[flat.Show(path)] = text
	}
	return fields
}

// field takes the least value of those whose paths fit, so that two generated keys give the same in any order.
func (s *State) field(fields map[string]string, path string) string {
	found, exact := fields[path]
	if exact {
		return found
	}
	for own, text := range fields {
		if (found == "" || text < found) && flat.Matches(own, s.Prefix, path) {
			found = text
		}
	}
	return found
}

func (s *State) count(objects []*Object) string {
	const named = 4
	names := lists.Map(lists.First(objects, named), func(o *Object) string { return s.FullName(o.Namespace, o.Name) })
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
