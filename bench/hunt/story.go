package hunt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/bench/internal/cases"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads"
)

// story is a few operations on one object, after the creates of the objects that it needs.
type story struct {
	object *cases.Object
	steps  []step

	// clean and states have what the clean runs agree on, for the steps that they all got through. limit says why that is not all.
	clean  []learned
	states *learn.Clean
	limit  string
	// limited is set if the subject wants what this cluster cannot give, even with no fault.
	limited bool
	// errors are those that it logs with no fault.
	errors []string
	// kindOf gives the kind of a resource that changed in the clean runs.
	kindOf func(schema.GroupResource) string
}

// step is one operation of a story's object, or the creates of some other objects.
type step struct {
	// id is its place in the story.
	id    int
	ops   []workloads.Op
	setUp bool
}

// name is what reports call the step's operation.
func (s step) name() string {
	if s.setUp {
		return "set-up"
	}
	return nameOf(s.ops[0])
}

func nameOf(op workloads.Op) string {
	return cmp.Or(op.Kind, cmp.Or(op.Mutation, op.Verb)+"-"+cmp.Or(op.Child, op.Set))
}

// is reports whether the step creates, updates or deletes the story's object itself.
func (s step) is(verb string) bool { return !s.setUp && s.ops[0].Verb == verb && s.ops[0].Child == "" }

// changesChild is true of a step that acts on what the subject has made. Such an operation has no body of its own.
func (s step) changesChild() bool { return !s.setUp && s.ops[0].Body == "" && !s.is("delete") }

// operations names some steps, except those that only set up.
func operations(steps []step) []string {
	return lists.Map(lists.Filter(steps, func(s step) bool { return !s.setUp }), step.name)
}

func (s *story) String() string {
	return s.object.String() + " " + strings.Join(operations(s.steps), " ")
}

// storiesOf gives a story of creates and deletes for each variant of object, and then one for each change to a variant.
func storiesOf(plan *workloads.Plan) []*story {
	f := cases.FormOf(plan)
	stories := lists.Map(f.Examples, func(o *cases.Object) *story {
		return newStory(o, f.Needs(o), nil, o.Create, o.Deletion(), o.Create, o.Deletion())
	})
	for _, example := range f.Examples {
		stories = append(stories, changeStories(f, example.Variant)...)
	}
	return stories
}

// changeStories takes each kind of change from the object that has it soonest, since a patch may rest on earlier ones.
func changeStories(f cases.Form, variant string) []*story {
	type found struct {
		object *cases.Object
		at     int
	}
	var kinds []string
	soonest := map[string]found{}
	for _, o := range f.Objects {
		for at, op := range o.Changes {
			if best, seen := soonest[changeOf(op)]; o.Variant == variant && (!seen || at < best.at) {
				if soonest[changeOf(op)] = (found{o, at}); !seen {
					kinds = append(kinds, changeOf(op))
				}
			}
		}
	}
	var stories []*story
	for _, kind := range kinds {
		o := soonest[kind].object
		ops := slices.DeleteFunc(slices.Clone(o.Changes), func(op workloads.Op) bool { return changeOf(op) != kind })
		// A second one follows or cancels the first.
		ops = slices.Concat([]workloads.Op{o.Create}, ops[:min(2, len(ops))])
		users := slices.DeleteFunc(slices.Clone(f.Examples), func(user *cases.Object) bool { return user == o || !user.Mentions(o) })
		if len(users) == 0 {
			ops = append(ops, o.Deletion())
		}
		needs := slices.DeleteFunc(f.Needs(append(users, o)...), func(need *cases.Object) bool { return need == o || slices.Contains(users, need) })
		stories = append(stories, newStory(o, needs, users, ops...))
	}
	return stories
}

func changeOf(op workloads.Op) string { return fmt.Sprint(op.Verb, " ", op.Mutation, " ", op.Child) }

// newStory creates the object's users right after the object.
func newStory(o *cases.Object, needs, users []*cases.Object, ops ...workloads.Op) *story {
	s := &story{object: o}
	setUp := func(objects []*cases.Object) {
		if len(objects) > 0 {
			creates := lists.Map(objects, func(o *cases.Object) workloads.Op { return o.Create })
			s.steps = append(s.steps, step{id: len(s.steps), ops: creates, setUp: true})
		}
	}
	setUp(needs)
	for i, op := range ops {
		if s.steps = append(s.steps, step{id: len(s.steps), ops: []workloads.Op{op}}); i == 0 {
			setUp(users)
		}
	}
	return s
}
