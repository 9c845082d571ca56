package sim

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/reconbench/reconbench/envtest/internal/kube"
)

// revisionLabel names the revision of a StatefulSet's Pod, and holds the hash of a DaemonSet's.
const revisionLabel = appsv1.ControllerRevisionHashLabelKey

// history keeps the templates of a StatefulSet or a DaemonSet in ControllerRevisions.
type history struct {
	revisions mirror[*appsv1.ControllerRevision]
	parent    parent
	hashLabel string
}

func (h history) oldestFirst() []*appsv1.ControllerRevision {
	return slices.SortedFunc(slices.Values(h.revisions.ownedBy(h.parent)), func(a, b *appsv1.ControllerRevision) int {
		return cmp.Or(cmp.Compare(a.Revision, b.Revision), cmp.Compare(a.Name, b.Name))
	})
}

// record returns the revision that holds the template, which it makes the latest. It counts the names that it finds
// taken in collisions.
func (h history) record(ctx context.Context, template *corev1.PodTemplateSpec, collisions *int32) (*appsv1.ControllerRevision, error) {
	data := revisionData(template)
	parent, next := h.parent, int64(1)
	for _, revision := range slices.Backward(h.oldestFirst()) {
		next = max(next, revision.Revision+1)
		if !bytes.Equal(revision.Data.Raw, data) {
			continue
		}
		if revision.Revision == next-1 {
			return revision, nil
		}
		revision = revision.DeepCopy()
		revision.Revision = next
		return revision, h.revisions.update(ctx, revision)
	}
	for ; ; *collisions++ {
		const maxStem = 223
		hash := templateHash(data, *collisions)
		revision := &appsv1.ControllerRevision{Revision: next, Data: runtime.RawExtension{Raw: data}, ObjectMeta: metav1.ObjectMeta{
			Name: parent.GetName()[:min(len(parent.GetName()), maxStem)] + "-" + hash, Namespace: parent.GetNamespace(),
			Labels: labels.Merge(template.Labels, labels.Set{h.hashLabel: hash}), Annotations: parent.GetAnnotations(),
			OwnerReferences: []metav1.OwnerReference{parent.store.controllerRef(parent)},
		}}
		err := h.revisions.create(ctx, revision)
		// A deleted namesake's revision is about to be collected or orphaned. Waiting for that keeps the name, by
		// which the namesake's Pods would count as up to date.
		taken, ok := h.revisions.get(cache.MetaObjectToName(revision))
		if !apierrors.IsAlreadyExists(err) || !ok || bytes.Equal(taken.Data.Raw, data) {
			return revision, err
		}
	}
}

// trim deletes the oldest of the revisions that are not in use, down to the limit.
func (h history) trim(ctx context.Context, limit int32, inUse func(*appsv1.ControllerRevision) bool) error {
	old := without(h.oldestFirst(), func(r *appsv1.ControllerRevision) bool { return inUse(r) || r.DeletionTimestamp != nil })
	return h.revisions.remove(ctx, old[:min(len(old), max(0, len(old)-int(limit)))]...)
}

// revisionData is the patch that restores a template, which is the form that kubectl and operators read.
func revisionData(template *corev1.PodTemplateSpec) []byte {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(template) // API types always convert.
	fields["$patch"] = "replace"
	return kube.JSON(map[string]any{"spec": map[string]any{"template": fields}})
}

func templateOf(revision *appsv1.ControllerRevision) (*corev1.PodTemplateSpec, error) {
	var patch struct {
		Spec struct{ Template corev1.PodTemplateSpec }
	}
	err := json.Unmarshal(revision.Data.Raw, &patch)
	return &patch.Spec.Template, err
}
