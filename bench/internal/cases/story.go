package cases

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads"
)

// Story is a few of a plan's own operations on one object. Needs are created before it, and Users right after it.
type Story struct {
	Object       *Object
	Ops          []workloads.Op
	Needs, Users []*Object
}

// Stories gives one of creates and deletes for each variant of object, and then one for each change to a variant.
func (f Form) Stories() []Story {
	stories := lists.Map(f.Examples, func(o *Object) Story {
		return Story{Object: o, Ops: []workloads.Op{o.Create, o.Deletion(), o.Create, o.Deletion()}, Needs: f.Needs(o)}
	})
	type change struct {
		object *Object
		at     int
	}
	for _, example := range f.Examples {
		var changes []change
		for _, o := range lists.Filter(f.Objects, func(o *Object) bool { return o.Variant == example.Variant }) {
			for at := range o.Changes {
				changes = append(changes, change{o, at})
			}
		}
		for _, alike := range lists.GroupBy(changes, func(c change) [3]string { return sortOf(c.object.Changes[c.at]) }) {
			// A patch may rest on earlier ones.
			soonest := slices.MinFunc(alike, func(a, b change) int { return a.at - b.at })
			stories = append(stories, f.changeStory(soonest.object, soonest.object.Changes[soonest.at]))
		}
	}
	return stories
}

func sortOf(op workloads.Op) [3]string { return [3]string{op.Verb, op.Mutation, op.Child} }

// changeStory has a second change of the sort too, which follows or cancels the first.
func (f Form) changeStory(o *Object, change workloads.Op) Story {
	alike := lists.Filter(o.Changes, func(op workloads.Op) bool { return sortOf(op) == sortOf(change) })
	s := Story{Object: o, Ops: append([]workloads.Op{o.Create}, lists.First(alike, 2)...)}
	if s.Users = lists.Filter(f.Examples, func(user *Object) bool { return user != o && user.Mentions(o) }); len(s.Users) == 0 {
		s.Ops = append(s.Ops, o.Deletion())
	}
	s.Needs = lists.Filter(f.Needs(append(s.Users, o)...), func(need *Object) bool { return need != o && !slices.Contains(s.Users, need) })
	return s
}

// Copy returns the story with a prefix before the names of its objects, so that many copies can share a cluster. It
// keeps a namespace as it is, and an object that the subject may know by its name: the only one of its set, which
// nothing mentions. It reports false if it has to keep the story's own object.
func (f Form) Copy(s Story, prefix string) (Story, bool) {
	all := slices.Concat(s.Needs, []*Object{s.Object}, s.Users)
	var kept []*Object
	var names []string
	for _, o := range slices.Backward(all) {
		mentions := func(user *Object) bool { return user.Mentions(o) }
		if o.Kind().Kind == "Namespace" || f.perSet[o.Create.Set] == 1 && !slices.ContainsFunc(all, mentions) || slices.ContainsFunc(kept, mentions) {
			kept = append(kept, o)
		} else {
			names = append(names, regexp.QuoteMeta(o.Create.Name))
		}
	}
	// A value that is a name, is made of one, or is NAMESPACE/NAME. A key is followed by a colon.
	named := regexp.MustCompile(`(["/])((?:` + strings.Join(names, "|") + `)(?:-[^"]*)?"\s*[,}\]])`)
	rename := func(op workloads.Op) workloads.Op {
		op.Name, op.Body = prefix+op.Name, named.ReplaceAllString(op.Body, "${1}"+prefix+"${2}")
		return op
	}
	renameObject := func(o *Object) *Object {
		if slices.Contains(kept, o) {
			return o
		}
		return &Object{Create: rename(o.Create)}
	}
	return Story{s.Object, lists.Map(s.Ops, rename), lists.Map(s.Needs, renameObject), lists.Map(s.Users, renameObject)}, !slices.Contains(kept, s.Object)
}
