package hunt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/workloads"
)

// This file cuts a plan down to its small form.

// maxVariants bounds the stories of a set whose objects all differ.
const maxVariants = 4

// story is a few operations on one object, after the creates of the objects that it needs.
type story struct {
	object *object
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

func (s *story) operations() []string {
	var names []string
	for _, step := range s.steps {
		if !step.setUp {
			names = append(names, step.name())
		}
	}
	return names
}

func (s *story) String() string { return s.object.String() + " " + strings.Join(s.operations(), " ") }

// object is one of the plan's, with the changes to its first incarnation.
type object struct {
	create  workloads.Op
	changes []workloads.Op
	deleted bool
	// variant is the same for objects that differ only in names and numbers.
	variant string
}

func (o *object) String() string { return o.create.Namespace + "/" + o.create.Name }

func (o *object) kind() string {
	var meta metav1.TypeMeta
	_ = json.Unmarshal([]byte(o.create.Body), &meta) // The plan has checked it.
	return meta.Kind
}

var number = regexp.MustCompile(`\d+`)

func objectsOf(plan *workloads.Plan) []*object {
	var objects []*object
	named := map[[3]string]*object{}
	for _, phase := range plan.Script() {
		for _, e := range phase.Entries {
			if e.Op == nil {
				continue
			}
			op, key := *e.Op, [3]string{e.Op.Set, e.Op.Namespace, e.Op.Name}
			switch o := named[key]; {
			case o == nil:
				named[key] = &object{create: op, variant: op.Set + number.ReplaceAllString(strings.ReplaceAll(op.Body, op.Name, ""), "")}
				objects = append(objects, named[key])
			case o.deleted:
			case op.Verb == "delete" && op.Child == "":
				o.deleted = true
			default:
				o.changes = append(o.changes, op)
			}
		}
	}
	return objects
}

// form holds a plan's objects in order of creation, and one of each variant.
type form struct {
	objects, examples []*object
	perSet            map[string]int
	foreign           []string
}

// storiesOf gives a story of creates and deletes for each variant of object, and then one for each change to a variant.
func storiesOf(plan *workloads.Plan) []*story {
	f, variants := form{objects: objectsOf(plan), perSet: map[string]int{}, foreign: plan.Foreign}, map[string]int{}
	for _, o := range f.objects {
		set := o.create.Set
		f.perSet[set]++
		if !slices.Contains(f.foreign, set) && variants[set] < maxVariants && !slices.ContainsFunc(f.examples, func(e *object) bool { return e.variant == o.variant }) {
			f.examples, variants[set] = append(f.examples, o), variants[set]+1
		}
	}
	var stories []*story
	for _, o := range f.examples {
		stories = append(stories, newStory(o, f.needs(o), nil, o.create, o.deletion(), o.create, o.deletion()))
	}
	for _, example := range f.examples {
		stories = append(stories, f.changeStories(example.variant)...)
	}
	return stories
}

func (o *object) deletion() workloads.Op {
	return workloads.Op{Verb: "delete", Set: o.create.Set, Namespace: o.create.Namespace, Name: o.create.Name, Effect: o.create.Effect}
}

// changeStories takes each kind of change from the object that has it soonest, since a patch may rest on earlier ones.
func (f form) changeStories(variant string) []*story {
	type found struct {
		*object
		at int
	}
	var kinds []string
	soonest := map[string]found{}
	for _, o := range f.objects {
		for at, op := range o.changes {
			if best, seen := soonest[changeOf(op)]; o.variant == variant && (!seen || at < best.at) {
				if soonest[changeOf(op)] = (found{o, at}); !seen {
					kinds = append(kinds, changeOf(op))
				}
			}
		}
	}
	var stories []*story
	for _, kind := range kinds {
		o := soonest[kind].object
		ops := slices.DeleteFunc(slices.Clone(o.changes), func(op workloads.Op) bool { return changeOf(op) != kind })
		// A second one follows or cancels the first.
		ops = slices.Concat([]workloads.Op{o.create}, ops[:min(2, len(ops))])
		users := slices.DeleteFunc(slices.Clone(f.examples), func(user *object) bool { return user == o || !user.mentions(o) })
		if len(users) == 0 {
			ops = append(ops, o.deletion())
		}
		needs := slices.DeleteFunc(f.needs(append(users, o)...), func(need *object) bool { return need == o || slices.Contains(users, need) })
		stories = append(stories, newStory(o, needs, users, ops...))
	}
	return stories
}

func changeOf(op workloads.Op) string { return fmt.Sprint(op.Verb, " ", op.Mutation, " ", op.Child) }

// newStory creates the object's users right after the object.
func newStory(o *object, needs, users []*object, ops ...workloads.Op) *story {
	s := &story{object: o}
	setUp := func(objects []*object) {
		if len(objects) > 0 {
			next := step{id: len(s.steps), setUp: true}
			for _, other := range objects {
				next.ops = append(next.ops, other.create)
			}
			s.steps = append(s.steps, next)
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

// needs returns the earlier objects that some objects name, or that are the only one of their set, and those that they need.
func (f form) needs(objects ...*object) []*object {
	var needs, later []*object
	for _, o := range slices.Backward(f.objects) {
		single := f.perSet[o.create.Set] == 1 && !slices.Contains(f.foreign, o.create.Set)
		needed := slices.ContainsFunc(later, func(user *object) bool { return single || user.mentions(o) })
		if needed {
			needs = slices.Insert(needs, 0, o)
		}
		if needed || slices.Contains(objects, o) {
			later = append(later, o)
		}
	}
	return needs
}

// mentions reports whether an object is in the namespace that another is, or names it in a request.
func (o *object) mentions(other *object) bool {
	name := other.create.Name
	if o.create.Namespace == name {
		return other.kind() == "Namespace"
	}
	names := func(op workloads.Op) bool {
		return strings.Contains(op.Body, `"`+name+`"`) || strings.Contains(op.Body, `/`+name+`"`)
	}
	return (o.create.Set != other.create.Set || o.create.Name != name) && (names(o.create) || slices.ContainsFunc(o.changes, names))
}
