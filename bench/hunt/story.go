package hunt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/bench/internal/cases"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads"
)

// story is a few operations on one object, after the creates of the objects that it needs.
type story struct {
	object *cases.Object
	// steps have the tag in their names if the story can share a cluster. alone then has them without it.
	steps, alone []step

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

// upgrade is the verb of a step that is no operation: the side takes over from its base.
const upgrade = "upgrade"

func storiesOf(o bench.Options) []*story {
	form := cases.FormOf(o.Plan)
	told := form.Stories()
	if len(o.Sides) > 1 && o.WhyNoUpgrade() == "" {
		for _, object := range form.Examples {
			ops := []workloads.Op{object.Create, {Verb: upgrade, Kind: upgrade}, object.Deletion()}
			told = append(told, cases.Story{Object: object, Ops: ops, Needs: form.Needs(object)})
		}
	}
	return lists.Map(told, func(told cases.Story) *story {
		s := &story{object: told.Object, steps: stepsOf(told)}
		if tagged, copied := form.Copy(told, anyTag); copied {
			s.steps, s.alone = stepsOf(tagged), s.steps
		}
		return s
	})
}

func (s *story) shares() bool { return s.alone != nil }

// upgradeStep is -1 if there is none.
func (s *story) upgradeStep() int {
	return slices.IndexFunc(s.steps, func(step step) bool { return step.is(upgrade) })
}

func stepsOf(told cases.Story) (steps []step) {
	setUp := func(objects []*cases.Object) {
		if len(objects) > 0 {
			creates := lists.Map(objects, func(o *cases.Object) workloads.Op { return o.Create })
			steps = append(steps, step{id: len(steps), ops: creates, setUp: true})
		}
	}
	setUp(told.Needs)
	for i, op := range told.Ops {
		if steps = append(steps, step{id: len(steps), ops: []workloads.Op{op}}); i == 0 {
			setUp(told.Users)
		}
	}
	return steps
}
