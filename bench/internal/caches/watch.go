package caches

import (
	"fmt"
	"math"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/history"
)

// mostCopies is how many equal watches can pass for caches. More are likely a leak of watches that store nothing.
const mostCopies = 4

// scope is what a watch asks for.
type scope struct {
	resource                                         schema.GroupResource
	process, namespace, labelSelector, fieldSelector string
	// byName is set for a watch of one object, which is no cache to speak of.
	byName, metadataOnly bool
}

func scopeOf(r *history.Request) scope {
	return scope{schema.GroupResource{Group: r.Group, Resource: r.Resource}, r.Process, r.Namespace, r.LabelSelector, r.FieldSelector, r.Name != "", r.MetadataOnly}
}

// watch stands for all of a process's watches with one scope.
type watch struct {
	scope
	// labels and fields are nil if the selector cannot be evaluated.
	labels labels.Selector
	fields fields.Selector
	opened int
}

func newWatch(s scope) *watch {
	w := &watch{scope: s}
	if !flat.HasDigest(s.labelSelector + s.fieldSelector) { // The history conceals a value that some Secret holds too.
		w.labels, _ = labels.Parse(s.labelSelector)
		w.fields, _ = fields.ParseSelector(s.fieldSelector)
	}
	return w
}

// copies tells two informers from one that watched again. A history does not say when a watch ends, so it goes by the
// share of all watches that are still open. Each of the caches' scopes needs one of those.
func (w *watch) copies(open, opened, scopes int) int {
	byShare := int(math.Round(float64(w.opened*min(open, opened)) / float64(opened)))
	return max(1, min(byShare, 1+open-scopes))
}

func (w *watch) matches(o *object) bool {
	if w.labels == nil || w.fields == nil || w.namespace != "" && w.namespace != o.namespace {
		return false
	}
	if !w.labels.Empty() && !w.labels.Matches(labels.Set(o.content.Unstructured().GetLabels())) {
		return false
	}
	values := fields.Set{}
	for _, r := range w.fields.Requirements() {
		if value, _, _ := unstructured.NestedFieldNoCopy(o.content, strings.Split(r.Field, ".")...); value != nil {
			values[r.Field] = fmt.Sprint(value)
		}
	}
	return w.fields.Matches(values)
}
