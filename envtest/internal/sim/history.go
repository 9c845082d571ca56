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
)

// revisionLabel names the revision of a StatefulSet's Pod, and holds the hash of a DaemonSet's.
const revisionLabel = appsv1.ControllerRevisionHashLabelKey

// history keeps the templates of a kind of parent in ControllerRevisions.
type history[P object] struct {
	family[P, *appsv1.ControllerRevision]
	hashLabel string
}

func newHistory[P object](c *cluster, parentKind kind, parents *mirror[P], hashLabel string) history[P] {
	return history[P]{newFamily(c, parentKind, parents, revisionKind, c.revisions), hashLabel}
}

// oldestFirst returns a parent's revisions.
func (h history[P]) oldestFirst(parent P) []*appsv1.ControllerRevision {
	return slices.SortedFunc(slices.Values(h.owned(parent)), func(a, b *appsv1.ControllerRevision) int {
		return cmp.Or(cmp.Compare(a.Revision, b.Revision), cmp.Compare(a.Name, b.Name))
	})
}

// record returns the revision that holds the template, which it makes the latest. It counts the names that it finds
// taken in collisions.
func (h history[P]) record(ctx context.Context, parent P, template *corev1.PodTemplateSpec, collisions *int32) (*appsv1.ControllerRevision, error) {
	data, err := revisionData(template)
	if err != nil {
		return nil, err
	}
	client, next := h.cluster.apps.ControllerRevisions(parent.GetNamespace()), int64(1)
	for _, revision := range slices.Backward(h.oldestFirst(parent)) {
		next = max(next, revision.Revision+1)
		if !bytes.Equal(revision.Data.Raw, data) {
			continue
		}
		if revision.Revision == next-1 {
			return revision, nil
		}
		revision = revision.DeepCopy()
		revision.Revision = next
		return revision, write(ctx, h.children, client.Update, revision)
	}
	for ; ; *collisions++ {
		const maxStem = 223
		hash := templateHash(data, *collisions)
		revision := &appsv1.ControllerRevision{Revision: next, Data: runtime.RawExtension{Raw: data}, ObjectMeta: metav1.ObjectMeta{
			Name: parent.GetName()[:min(len(parent.GetName()), maxStem)] + "-" + hash, Namespace: parent.GetNamespace(),
			Labels: labels.Merge(template.Labels, labels.Set{h.hashLabel: hash}), Annotations: parent.GetAnnotations(),
			OwnerReferences: []metav1.OwnerReference{h.controllerRef(parent)},
		}}
		err := write(ctx, h.children, client.Create, revision)
		// A deleted namesake's revision is about to be collected or orphaned. Waiting for that keeps the name, by
		// which the namesake's Pods would count as up to date.
		taken, ok := h.children.get(cache.MetaObjectToName(revision))
		if !apierrors.IsAlreadyExists(err) || !ok || bytes.Equal(taken.Data.Raw, data) {
			return revision, err
		}
	}
}

// trim deletes the oldest of the revisions that are not in use, down to the limit.
func (h history[P]) trim(ctx context.Context, parent P, limit int32, inUse func(*appsv1.ControllerRevision) bool) error {
	old := without(h.oldestFirst(parent), func(r *appsv1.ControllerRevision) bool { return inUse(r) || r.DeletionTimestamp != nil })
	for _, revision := range old[:min(len(old), max(0, len(old)-int(limit)))] {
		if err := h.cluster.remove(ctx, revisionKind, h.children, revision, metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	return nil
}

// revisionData is the patch that restores a template, which is the form that kubectl and operators read.
func revisionData(template *corev1.PodTemplateSpec) ([]byte, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(template)
	if err != nil {
		return nil, err
	}
	fields["$patch"] = "replace"
	return json.Marshal(map[string]any{"spec": map[string]any{"template": fields}})
}

func templateOf(revision *appsv1.ControllerRevision) (*corev1.PodTemplateSpec, error) {
	var patch struct {
		Spec struct{ Template corev1.PodTemplateSpec }
	}
	err := json.Unmarshal(revision.Data.Raw, &patch)
	return &patch.Spec.Template, err
}
