package sim

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// ordinalOf is -1 for a Pod that is not named as one of the set's.
func ordinalOf(set *appsv1.StatefulSet, pod *corev1.Pod) int {
	suffix, named := strings.CutPrefix(pod.Name, set.Name+"-")
	if ordinal, err := strconv.ParseUint(suffix, 10, 31); named && err == nil {
		return int(ordinal)
	}
	return -1
}

// ordinals returns the first ordinal of a set, and the one after its last.
func ordinals(set *appsv1.StatefulSet) (start, end int) {
	start = int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
	return start, start + int(*set.Spec.Replicas)
}

func rolls(set *appsv1.StatefulSet) bool {
	return set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType
}

// heldBack reports whether a missing Pod comes back at the current revision, because an update has not reached it.
func heldBack(set *appsv1.StatefulSet, ordinal int) bool {
	start, _ := ordinals(set)
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		return ordinal < start+int(ptr.Deref(rolling.Partition, 0))
	}
	return rolls(set) && ordinal < start+int(set.Status.CurrentReplicas)
}

// statefulStep says which ordinals to create and which Pods to delete next: scaling up comes first, then scaling
// down, then updating. In order, a step is one Pod, and waits for those below it.
func statefulStep(set *appsv1.StatefulSet, pods map[int]*corev1.Pod) (create []int, remove []*corev1.Pod) {
	start, end := ordinals(set)
	ordered := set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	down := func(ordinal int) bool { return !serving(pods[ordinal], set.Spec.MinReadySeconds) }
	for ordinal := start; ordinal < end && len(create) < podBurst; ordinal++ {
		if pod := pods[ordinal]; pod == nil {
			create = append(create, ordinal)
		} else if finished(pod) && pod.DeletionTimestamp == nil {
			remove = append(remove, pod)
		}
		if ordered && down(ordinal) {
			return create, remove
		}
	}
	surplus := without(slices.Sorted(maps.Keys(pods)), func(ordinal int) bool { return ordinal >= start && ordinal < end })
	for i, ordinal := range slices.Backward(surplus) {
		blocked := ordered && down(ordinal) && slices.ContainsFunc(surplus[:i], down)
		if pods[ordinal].DeletionTimestamp == nil && !blocked {
			remove = append(remove, pods[ordinal])
		}
		if ordered {
			return nil, remove
		}
	}
	if len(create)+len(remove) > 0 || !rolls(set) {
		return create, remove
	}
	return nil, dueForUpdate(set, pods)
}

// dueForUpdate goes down from the highest ordinal to the partition, until maxUnavailable Pods are down.
func dueForUpdate(set *appsv1.StatefulSet, pods map[int]*corev1.Pod) (due []*corev1.Pod) {
	start, end := ordinals(set)
	rolling := ptr.Deref(set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	budget, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, end-start, false) // 0 if it is not set
	budget = max(1, budget)
	for ordinal := end - 1; ordinal >= start+int(ptr.Deref(rolling.Partition, 0)) && budget > 0; ordinal-- {
		if pod := pods[ordinal]; pod.DeletionTimestamp == nil && pod.Labels[revisionLabel] != set.Status.UpdateRevision {
			due = append(due, pod)
			budget--
		} else if !serving(pod, set.Spec.MinReadySeconds) {
			budget--
		}
	}
	return due
}

func newStatefulPod(set *appsv1.StatefulSet, template *corev1.PodTemplateSpec, owner metav1.OwnerReference, ordinal int, revision string) *corev1.Pod {
	pod := newPod(set, template, owner)
	pod.Name = fmt.Sprint(set.Name, "-", ordinal)
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, set.Spec.ServiceName
	maps.Copy(pod.Labels, map[string]string{appsv1.StatefulSetPodNameLabel: pod.Name, appsv1.PodIndexLabel: strconv.Itoa(ordinal), revisionLabel: revision})
	var claimed []corev1.Volume
	for _, claim := range set.Spec.VolumeClaimTemplates {
		source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name + "-" + pod.Name}
		claimed = append(claimed, corev1.Volume{Name: claim.Name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}})
		pod.Spec.Volumes = without(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == claim.Name })
	}
	pod.Spec.Volumes = append(claimed, pod.Spec.Volumes...)
	return pod
}
