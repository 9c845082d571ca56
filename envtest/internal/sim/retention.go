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
)

// keepClaims creates the claims of a Pod that has not started, and gives each the owner whose end the retention policy
// ties it to. A Pod with no UID is about to be created.
func (sc *statefulSetController) keepClaims(ctx context.Context, set *appsv1.StatefulSet, pod *corev1.Pod) error {
	isNew := pod.UID == ""
	for _, template := range set.Spec.VolumeClaimTemplates {
		name := cache.NewObjectName(set.Namespace, template.Name+"-"+pod.Name)
		var err error
		switch claim, exists := sc.claims.get(name); {
		case !exists && (isNew || (pod.Status.Phase == corev1.PodPending && pod.DeletionTimestamp == nil)):
			err = write(ctx, sc.claims, sc.core.PersistentVolumeClaims(set.Namespace).Create, &corev1.PersistentVolumeClaim{
				Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
					Name: name.Name, Labels: labels.Merge(template.Labels, set.Spec.Selector.MatchLabels),
					Annotations: template.Annotations, Finalizers: template.Finalizers, OwnerReferences: sc.claimOwners(set, pod, nil),
				},
			})
		case !exists:
		case isNew && (claim.DeletionTimestamp != nil || slices.ContainsFunc(claim.OwnerReferences, refersTo(podKind, pod))):
			err = fmt.Errorf("the claim %s of an earlier Pod is on its way out", name)
		case !isNew:
			owners := sc.claimOwners(set, pod, claim.OwnerReferences)
			if !slices.EqualFunc(owners, claim.OwnerReferences, func(a, b metav1.OwnerReference) bool { return a.UID == b.UID }) {
				err = sc.patch(ctx, claimKind, sc.claims, claim, metadataPatch{OwnerReferences: owners})
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// claimOwners returns what a claim's references should be. One that something else controls gets none of ours.
func (sc *statefulSetController) claimOwners(set *appsv1.StatefulSet, pod *corev1.Pod, refs []metav1.OwnerReference) []metav1.OwnerReference {
	const deleted = appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	policy := ptr.Deref(set.Spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
	refs = without(without(refs, refersTo(statefulSetKind, set)), refersTo(podKind, pod))
	start, end := ordinals(set)
	switch ordinal := ordinalOf(set, pod); {
	case slices.ContainsFunc(refs, func(ref metav1.OwnerReference) bool { return ptr.Deref(ref.Controller, false) }):
	case policy.WhenScaled == deleted && (ordinal < start || ordinal >= end):
		refs = append(refs, *metav1.NewControllerRef(pod, corev1.SchemeGroupVersion.WithKind(podKind.name)))
	case policy.WhenDeleted == deleted:
		refs = append(refs, sc.family.controllerRef(set))
	}
	return refs
}

// refersTo goes by name, and so also matches a reference to an earlier namesake.
func refersTo(k kind, owner metav1.Object) func(metav1.OwnerReference) bool {
	return func(ref metav1.OwnerReference) bool {
		return ref.Kind == k.name && ref.APIVersion == k.resource.GroupVersion().String() && ref.Name == owner.GetName()
	}
}
