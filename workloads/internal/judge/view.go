package judge

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/internal/plan"
)

// View is an object as the cluster holds it.
type View struct {
	Scope    *expr.Scope // nil if the object does not exist
	Children []*unstructured.Unstructured
	Label    string // "Deployment of default/fn-3"
}

// View returns an object with those of its children that an operation is about, and whether the earlier writes to it
// have been seen.
func (j *Judge) View(op *plan.Op) (view View, current bool) {
	p := j.parents[op.Object.ID]
	view.Label = p.describe(op.Child)
	if p.live != nil {
		view.Scope = j.scopeOf(p)
		for _, c := range j.childrenOf(p, op.Child) {
			if !c.orphaned(p) {
				view.Children = append(view.Children, c.Unstructured)
			}
		}
	}
	return view, p.earlierWritesSeen()
}

// Gone reports whether the delete of one incarnation of an object has been seen to finish.
func (j *Judge) Gone(object *plan.Object, uid types.UID) bool {
	p := j.parents[object.ID]
	return j.byUID[uid] == p && (p.live == nil || p.live.GetUID() != uid)
}

// IsChild reports whether a change to an object will count as one to a child of the given parent.
func (j *Judge) IsChild(of *plan.Object, object *unstructured.Unstructured) bool {
	for _, child := range of.Set.Children {
		if child.Kind != object.GroupVersionKind() {
			continue
		}
		for key := range j.claimedParents(of.Set, child, object) {
			if j.parentOf(key) == j.parents[of.ID] {
				return true
			}
		}
	}
	return false
}

// Name is what reports call an object. It may be called from any goroutine.
func (j *Judge) Name(object *plan.Object) string { return j.parents[object.ID].label }
