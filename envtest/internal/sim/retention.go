package sim

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/envtest/internal/kube"
)

// keepClaims creates the claims of a Pod that has not started, and gives each the owner whose end the retention policy
// ties it to. A Pod with no UID is about to be created.
func (c *cluster) keepClaims(ctx context.Context, set *appsv1.StatefulSet, pod *corev1.Pod) error {
	isNew := pod.UID == ""
	for _, template := range set.Spec.VolumeClaimTemplates {
		name := cache.NewObjectName(set.Namespace, template.Name+"-"+pod.Name)
		var err error
		switch claim, exists := c.claims.get(name); {
		case !exists && (isNew || (pod.Status.Phase == corev1.PodPending && pod.DeletionTimestamp == nil)):
			err = c.claims.create(ctx, &corev1.PersistentVolumeClaim{
				Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
					Namespace: name.Namespace, Name: name.Name, Labels: labels.Merge(template.Labels, set.Spec.Selector.MatchLabels),
					Annotations: template.Annotations, Finalizers: template.Finalizers, OwnerReferences: c.claimOwners(set, pod, nil),
				},
			})
		case !exists:
		case isNew && (claim.DeletionTimestamp != nil || slices.ContainsFunc(claim.OwnerReferences, refersTo(podKind, pod))):
			err = fmt.Errorf("the claim %s of an earlier Pod is on its way out", name)
		case !isNew:
			owners := c.claimOwners(set, pod, claim.OwnerReferences)
			if !slices.EqualFunc(owners, claim.OwnerReferences, func(a, b metav1.OwnerReference) bool { return a.UID == b.UID }) {
				err = c.claims.patch(ctx, claim, metadataPatch{OwnerReferences: owners})
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// claimOwners returns what a claim's references should be. One that something else controls gets none of ours.
func (c *cluster) claimOwners(set *appsv1.StatefulSet, pod *corev1.Pod, refs []metav1.OwnerReference) []metav1.OwnerReference {
	const deleted = appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	policy := ptr.Deref(set.Spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
	refs = without(without(refs, refersTo(c.statefulSets.kind, set)), refersTo(podKind, pod))
	start, end := ordinals(set)
	switch ordinal := ordinalOf(set, pod); {
	case slices.ContainsFunc(refs, func(ref metav1.OwnerReference) bool { return ptr.Deref(ref.Controller, false) }):
	case policy.WhenScaled == deleted && (ordinal < start || ordinal >= end):
		refs = append(refs, c.pods.controllerRef(pod))
	case policy.WhenDeleted == deleted:
		refs = append(refs, c.statefulSets.controllerRef(set))
	}
	return refs
}

// refersTo goes by name, and so also matches a reference to an earlier namesake.
func refersTo(k kube.Kind, owner metav1.Object) func(metav1.OwnerReference) bool {
	return func(ref metav1.OwnerReference) bool {
		return ref.Kind == k.Kind && ref.APIVersion == k.GroupVersion().String() && ref.Name == owner.GetName()
	}
}
