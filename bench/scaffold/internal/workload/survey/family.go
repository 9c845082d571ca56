package survey

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconbench/reconbench/internal/state"
)

// Family is one of the workload's objects, with what was made for it.
type Family struct {
	// Object is nil if it does not exist. Its children may outlive it.
	Object   *unstructured.Unstructured
	Children []Child
	// Size counts the children, their children and so on.
	Size int
	// Writes counts what the subject stored or removed in this phase for the object, which includes the object itself.
	Writes int
	// Took is the time from the phase's start to the last change of any of them.
	Took    time.Duration
	Refused Refusals
}

// Refusals holds why operations were refused, by their kind.
type Refusals map[string]string

// Reason returns one of the reasons, or nothing. A long one loses its middle, where a webhook quotes the object.
func (r Refusals) Reason() string {
	if len(r) == 0 {
		return ""
	}
	const end = 120
	reason := []rune(slices.Min(slices.Collect(maps.Values(r))))
	if len(reason) > 2*end {
		return string(reason[:end]) + " ... " + string(reason[len(reason)-end:])
	}
	return string(reason)
}

// Child is an object that was made for another.
type Child struct {
	*unstructured.Unstructured
	// Label is the one that holds the parent's name, if the child has no owner.
	Label string
}

// OfKind returns the children of one kind.
func (f Family) OfKind(kind schema.GroupVersionKind) []Child {
	return slices.DeleteFunc(slices.Clone(f.Children), func(c Child) bool { return c.GroupVersionKind() != kind })
}

// SameChildren reports whether both have the same children, apart from their status.
func (f Family) SameChildren(other Family) bool {
	return slices.EqualFunc(f.Children, other.Children, func(a, b Child) bool { return reflect.DeepEqual(a.content(), b.content()) })
}

// KeepsChange reports whether a child whose spec or data changed from before to changed is still as it was then.
func (f Family) KeepsChange(before, changed Family) bool {
	return slices.ContainsFunc(changed.Children, func(c Child) bool {
		old, now := before.bodyOf(c.GetUID()), f.bodyOf(c.GetUID())
		return old != nil && !reflect.DeepEqual(old, c.body()) && reflect.DeepEqual(now, c.body())
	})
}

func (f Family) bodyOf(uid types.UID) map[string]any {
	for _, c := range f.Children {
		if c.GetUID() == uid {
			return c.body()
		}
	}
	return nil
}

func (c Child) body() map[string]any {
	body := maps.Clone(c.Object)
	delete(body, "status")
	delete(body, "metadata")
	return body
}

func (c Child) content() []any { return []any{c.GetUID(), c.GetLabels(), c.GetAnnotations(), c.body()} }

// SameStatus reports whether both objects have the same status.
func (f Family) SameStatus(other Family) bool {
	return f.Object == nil || other.Object == nil || reflect.DeepEqual(f.Object.Object["status"], other.Object.Object["status"])
}

// familyOf gives as children those that a workload's `children` would select: by their owner, or by a label.
func (r *reader) familyOf(object int) (f Family) {
	parent := r.state.Parents[object]
	// The cluster makes children for a built-in object too, such as a Deployment's ReplicaSets.
	builtIn := scheme.Scheme.Recognizes(schema.FromAPIVersionAndKind(parent.APIVersion, parent.Kind))
	isParent := func(owner metav1.OwnerReference) bool { return owner.Kind == parent.Kind && owner.Name == parent.Name }
	for o := range r.state.Objects() {
		c := Child{Unstructured: o.Content.Unstructured()}
		switch {
		case o.Gone || o.Parent != object:
			continue
		case o.Link == state.Itself:
			f.Object = c.Unstructured
			continue
		case o.Link == state.ByLabel && len(c.GetOwnerReferences()) == 0 && (parent.Namespace == "" || o.Namespace == parent.Namespace):
			c.Label = labelHolding(c.Unstructured, parent.Name)
		}
		f.Size, f.Took = f.Size+1, max(f.Took, o.Changed-r.began)
		if (c.Label != "" || slices.ContainsFunc(c.GetOwnerReferences(), isParent)) && (o.Made || !builtIn) {
			f.Children = append(f.Children, c)
		}
	}
	slices.SortFunc(f.Children, func(a, b Child) int {
		return cmp.Or(cmp.Compare(a.GetKind(), b.GetKind()), cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return f
}

func labelHolding(object *unstructured.Unstructured, name string) string {
	labels := object.GetLabels()
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if labels[key] == name {
			return key
		}
	}
	return ""
}
