package sim

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/internal/lists"
)

// placement is a Node, which may be gone, and a DaemonSet's Pods on it.
type placement struct {
	node    string
	wanted  bool          // it should have a Pod
	allowed bool          // it may keep one
	pods    []*corev1.Pod // oldest first
}

func placements(set *appsv1.DaemonSet, nodes []*corev1.Node, pods []*corev1.Pod) (places []placement) {
	slices.SortFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	byNode := map[string][]*corev1.Pod{}
	for _, pod := range pods {
		byNode[targetNode(pod)] = append(byNode[targetNode(pod)], pod)
	}
	probe := &corev1.Pod{Spec: set.Spec.Template.Spec}
	probe.Spec.Tolerations = daemonTolerations(&probe.Spec)
	for _, node := range nodes {
		allowed := cmp.Or(probe.Spec.NodeName, node.Name) == node.Name && selects(probe, node) && !repels(node, probe, corev1.TaintEffectNoExecute)
		places = append(places, placement{node.Name, allowed && !repels(node, probe, corev1.TaintEffectNoSchedule), allowed, byNode[node.Name]})
		delete(byNode, node.Name)
	}
	for _, node := range slices.Sorted(maps.Keys(byNode)) {
		places = append(places, placement{node: node, pods: byNode[node]})
	}
	return places
}

// daemonStep says which Nodes get a Pod next, and which Pods go.
func daemonStep(set *appsv1.DaemonSet, places []placement, hash string) (create []string, remove []*corev1.Pod) {
	rolling := set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType
	nodes := len(lists.Filter(places, func(p placement) bool { return p.wanted }))
	// The apiserver has validated both limits, and one that is not set gives 0.
	limits := ptr.Deref(set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
	extra, _ := intstr.GetScaledValueFromIntOrPercent(limits.MaxSurge, nodes, true)
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(limits.MaxUnavailable, nodes, true)
	surge, budget := extra > 0, max(1, extra, unavailable) // The budget is how many Nodes are updated at a time.
	var due []placement                                    // Nodes with only an old Pod, which serves
	for _, place := range places {
		var current, old *corev1.Pod
		for _, pod := range place.pods {
			switch updated := pod.Labels[revisionLabel] == hash || !rolling; {
			case pod.DeletionTimestamp != nil:
			case place.allowed && !finished(pod) && updated && current == nil:
				current = pod
			case place.allowed && !updated && old == nil && serving(pod, set.Spec.MinReadySeconds):
				old = pod
			default:
				remove = append(remove, pod)
			}
		}
		switch {
		case !place.wanted:
		case current == nil && old != nil:
			due = append(due, placement{node: place.node, pods: []*corev1.Pod{old}})
		case !serving(current, set.Spec.MinReadySeconds):
			if budget--; current == nil && (surge || len(place.pods) == 0) {
				create = append(create, place.node)
			}
		case old != nil:
			remove = append(remove, old)
		}
	}
	for _, place := range due[:min(len(due), max(0, budget))] {
		if surge {
			create = append(create, place.node)
		} else {
			remove = append(remove, place.pods...)
		}
	}
	return create, remove
}

func newDaemonPod(set *appsv1.DaemonSet, owner metav1.OwnerReference, node, hash string) *corev1.Pod {
	pod := newPod(set, &set.Spec.Template, owner)
	pod.Labels[revisionLabel], pod.Labels["pod-template-generation"] = hash, set.Annotations[appsv1.DeprecatedTemplateGeneration]
	pod.Spec.Tolerations = daemonTolerations(&pod.Spec)
	pod.Spec.Affinity = cmp.Or(pod.Spec.Affinity, &corev1.Affinity{})
	pod.Spec.Affinity.NodeAffinity = cmp.Or(pod.Spec.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
	}}}
	return pod
}

// targetNode returns the Node that a DaemonSet's Pod is bound to, or was made for.
func targetNode(pod *corev1.Pod) string {
	affinity := ptr.Deref(ptr.Deref(pod.Spec.Affinity, corev1.Affinity{}).NodeAffinity, corev1.NodeAffinity{})
	for _, term := range ptr.Deref(affinity.RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{}).NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
				return cmp.Or(pod.Spec.NodeName, field.Values[0])
			}
		}
	}
	return pod.Spec.NodeName
}

// daemonTolerations adds those that keep a daemon on a Node in trouble.
func daemonTolerations(spec *corev1.PodSpec) []corev1.Toleration {
	all := slices.Clone(spec.Tolerations)
	add := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			toleration := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
			all = append(without(all, func(t corev1.Toleration) bool { return t.MatchToleration(&toleration) }), toleration)
		}
	}
	add(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	add(corev1.TaintEffectNoSchedule, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if spec.HostNetwork {
		add(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	return all
}
