package sim

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
)

const (
	revisionAnnotation = "deployment.kubernetes.io/revision"
	hashLabel          = appsv1.DefaultDeploymentUniqueLabelKey
)

// revisions are a Deployment's ReplicaSets.
type revisions struct {
	current *appsv1.ReplicaSet   // has the Deployment's template; may be nil
	old     []*appsv1.ReplicaSet // oldest first
}

func revisionsOf(d *appsv1.Deployment, sets []*appsv1.ReplicaSet) revisions {
	slices.SortFunc(sets, func(a, b *appsv1.ReplicaSet) int {
		return cmp.Or(cmp.Compare(revisionOf(a), revisionOf(b)), cmp.Compare(a.Name, b.Name))
	})
	current := firstOf(sets, func(rs *appsv1.ReplicaSet) bool {
		return sameTemplate(withoutHash(rs.Spec.Template), withoutHash(d.Spec.Template))
	})
	return revisions{current, without(sets, func(rs *appsv1.ReplicaSet) bool { return rs == current })}
}

func (r revisions) all() []*appsv1.ReplicaSet {
	if r.current == nil {
		return r.old
	}
	return append(slices.Clone(r.old), r.current)
}

func revisionOf(rs *appsv1.ReplicaSet) int {
	revision, _ := strconv.Atoi(rs.Annotations[revisionAnnotation]) // 0 for an adopted set
	return revision
}

// sameTemplate tries the encodings first: they mostly match, and cost far less than a comparison by reflection.
func sameTemplate(a, b *corev1.PodTemplateSpec) bool {
	encodedA, errA := a.Marshal()
	encodedB, errB := b.Marshal()
	return (errA == nil && errB == nil && bytes.Equal(encodedA, encodedB)) || equality.Semantic.DeepEqual(a, b)
}

func withoutHash(template corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	template.Labels = maps.Clone(template.Labels)
	delete(template.Labels, hashLabel)
	return &template
}

// newReplicaSet returns an empty ReplicaSet for the Deployment's template.
func newReplicaSet(d *appsv1.Deployment, owner metav1.OwnerReference) *appsv1.ReplicaSet {
	encoded, _ := d.Spec.Template.Marshal() // API types always encode.
	hash := templateHash(encoded, ptr.Deref(d.Status.CollisionCount, 0))

	template, selector := d.Spec.Template.DeepCopy(), d.Spec.Selector.DeepCopy()
	template.Labels = labels.Merge(template.Labels, labels.Set{hashLabel: hash})
	selector.MatchLabels = labels.Merge(selector.MatchLabels, labels.Set{hashLabel: hash})
	stem := d.Name[:min(len(d.Name), validation.DNS1123SubdomainMaxLength-len(hash)-1)]
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Name: stem + "-" + hash, Namespace: d.Namespace, Labels: template.Labels, OwnerReferences: []metav1.OwnerReference{owner}},
		Spec:       appsv1.ReplicaSetSpec{Replicas: new(int32(0)), Selector: selector, Template: *template},
	}
}

func templateHash(encoded []byte, collisions int32) string {
	sum := fnv.New32a()
	sum.Write(encoded)
	fmt.Fprint(sum, collisions)
	return rand.SafeEncodeString(fmt.Sprint(sum.Sum32()))
}

// asCurrent returns a copy of rs as the Deployment's latest revision, which after a rollback it was not.
func (r revisions) asCurrent(d *appsv1.Deployment, rs *appsv1.ReplicaSet, replicas int32) *appsv1.ReplicaSet {
	revision := max(1, revisionOf(rs))
	if len(r.old) > 0 {
		revision = max(revision, revisionOf(r.old[len(r.old)-1])+1)
	}
	next := *rs
	next.Annotations = labels.Merge(rs.Annotations, d.Annotations)
	delete(next.Annotations, corev1.LastAppliedConfigAnnotation)
	next.Annotations[revisionAnnotation] = strconv.Itoa(revision)
	next.Spec.MinReadySeconds, next.Spec.Replicas = d.Spec.MinReadySeconds, &replicas
	return &next
}
