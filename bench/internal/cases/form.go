package cases

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/workloads"
)

// maxVariants bounds the examples of a set whose objects all differ.
const maxVariants = 4

// Object is one of a plan's, with the changes to its first incarnation.
type Object struct {
	Create  workloads.Op
	Changes []workloads.Op
	Deleted bool
	// Variant is the same for objects that differ only in names and numbers.
	Variant string
}

func (o *Object) String() string { return o.Create.Namespace + "/" + o.Create.Name }

// Kind is that of its body.
func (o *Object) Kind() schema.GroupVersionKind {
	var meta metav1.TypeMeta
	_ = json.Unmarshal([]byte(o.Create.Body), &meta) // The plan has checked it.
	return meta.GroupVersionKind()
}

// Deletion is the operation that deletes it.
func (o *Object) Deletion() workloads.Op {
	return workloads.Op{Verb: "delete", Set: o.Create.Set, Namespace: o.Create.Namespace, Name: o.Create.Name, Effect: o.Create.Effect}
}

// Mentions reports whether an object is in the namespace that another is, or names it in a request.
func (o *Object) Mentions(other *Object) bool {
	name := other.Create.Name
	if o.Create.Namespace == name {
		return other.Kind().Kind == "Namespace"
	}
	names := func(op workloads.Op) bool {
		return strings.Contains(op.Body, `"`+name+`"`) || strings.Contains(op.Body, `/`+name+`"`)
	}
	return (o.Create.Set != other.Create.Set || o.Create.Name != name) && (names(o.Create) || slices.ContainsFunc(o.Changes, names))
}

// Form is a plan cut down to its Objects, in order of creation, and Examples, which has one of each variant.
type Form struct {
	Objects, Examples []*Object
	perSet            map[string]int
	foreign           []string
}

// FormOf takes no example from the sets of which nothing is expected.
func FormOf(plan *workloads.Plan) Form {
	f, variants := Form{Objects: objectsOf(plan), perSet: map[string]int{}, foreign: plan.Foreign}, map[string]int{}
	for _, o := range f.Objects {
		set := o.Create.Set
		f.perSet[set]++
		if !slices.Contains(f.foreign, set) && variants[set] < maxVariants && !slices.ContainsFunc(f.Examples, func(e *Object) bool { return e.Variant == o.Variant }) {
			f.Examples, variants[set] = append(f.Examples, o), variants[set]+1
		}
	}
	return f
}

var number = regexp.MustCompile(`\d+`)

func objectsOf(plan *workloads.Plan) []*Object {
	var objects []*Object
	named := map[[3]string]*Object{}
	for _, phase := range plan.Script() {
		for _, e := range phase.Entries {
			if e.Op == nil {
				continue
			}
			op, key := *e.Op, [3]string{e.Op.Set, e.Op.Namespace, e.Op.Name}
			switch o := named[key]; {
			case o == nil:
				named[key] = &Object{Create: op, Variant: op.Set + number.ReplaceAllString(strings.ReplaceAll(op.Body, op.Name, ""), "")}
				objects = append(objects, named[key])
			case o.Deleted:
			case op.Verb == "delete" && op.Child == "":
				o.Deleted = true
			default:
				o.Changes = append(o.Changes, op)
			}
		}
	}
	return objects
}

// Needs returns the earlier objects that some objects name, or that are the only one of their set, and those that they need.
func (f Form) Needs(objects ...*Object) []*Object {
	var needs, later []*Object
	for _, o := range slices.Backward(f.Objects) {
		single := f.perSet[o.Create.Set] == 1 && !slices.Contains(f.foreign, o.Create.Set)
		needed := slices.ContainsFunc(later, func(user *Object) bool { return single || user.Mentions(o) })
		if needed {
			needs = slices.Insert(needs, 0, o)
		}
		if needed || slices.Contains(objects, o) {
			later = append(later, o)
		}
	}
	return needs
}
