package sim

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// nodeNames are also the names of the Nodes' zones.
var nodeNames = []string{"simulated-a", "simulated-b", "simulated-c"}

func (c *cluster) createNodes(ctx context.Context) error {
	version, err := c.ServerVersionWithContext(ctx)
	if err != nil {
		return err
	}
	for _, name := range nodeNames {
		if err := c.nodes.create(ctx, newNode(name, c.hostAddress(name), version.GitVersion)); err != nil {
			return err
		}
	}
	return nil
}

// newNode is the same on every machine, so that results compare.
func newNode(name, address, version string) *corev1.Node {
	const os, arch = "linux", "amd64"
	capacity := corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("64"), corev1.ResourceMemory: resource.MustParse("256Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("1Ti"), corev1.ResourcePods: resource.MustParse("100k"),
	}
	now := metav1.Now()
	conditions := []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastHeartbeatTime: now, LastTransitionTime: now}}
	for _, kind := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		conditions = append(conditions, corev1.NodeCondition{Type: kind, Status: corev1.ConditionFalse, LastHeartbeatTime: now, LastTransitionTime: now})
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelOSStable: os, corev1.LabelArchStable: arch,
			corev1.LabelTopologyRegion: "simulated", corev1.LabelTopologyZone: name,
		}},
		Status: corev1.NodeStatus{
			Capacity: capacity, Allocatable: capacity, Conditions: conditions,
			Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address}},
			NodeInfo:  corev1.NodeSystemInfo{KubeletVersion: version, OperatingSystem: os, Architecture: arch},
		},
	}
}

func (c *cluster) sortedNodes() []*corev1.Node {
	return slices.SortedFunc(slices.Values(c.nodes.find(every)), func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
}

// nodeFor picks a Node for a Pod that needs one. A demand that no Node meets is dropped: a sample that asks for a GPU
// or a node pool must still run here.
func (c *cluster) nodeFor(pod *corev1.Pod) string {
	if pod.Spec.NodeName != "" || pod.Spec.SchedulerName != corev1.DefaultSchedulerName {
		return ""
	}
	nodes := c.sortedNodes()
	for _, unfit := range []func(*corev1.Node) bool{
		func(node *corev1.Node) bool { return !selects(pod, node) },
		func(node *corev1.Node) bool {
			return node.Spec.Unschedulable || repels(node, pod, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute)
		},
	} {
		if fit := without(nodes, unfit); len(fit) > 0 {
			nodes = fit
		}
	}
	if len(nodes) == 0 {
		return ""
	}
	// The Pods of a StatefulSet or an Indexed Job go round the Nodes.
	index, _ := strconv.ParseUint(cmp.Or(pod.Labels[appsv1.PodIndexLabel], pod.Labels[batchv1.JobCompletionIndexAnnotation]), 10, 30)
	first := c.seeded(pod, appsv1.StatefulSetPodNameLabel).IntN(len(nodes))
	return nodes[(first+int(index))%len(nodes)].Name
}

func selects(pod *corev1.Pod, node *corev1.Node) bool {
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node) // a malformed term matches nothing
	return matches
}

func repels(node *corev1.Node, pod *corev1.Pod, effects ...corev1.TaintEffect) bool {
	hasEffect := func(taint *corev1.Taint) bool { return slices.Contains(effects, taint.Effect) }
	_, found := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations, hasEffect, true)
	return found
}

func (c *cluster) bind(ctx context.Context, pod *corev1.Pod, node string) error {
	err := c.CoreV1().Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion},
		Target:     corev1.ObjectReference{Kind: c.nodes.kind.Kind, Name: node},
	}, metav1.CreateOptions{})
	return c.pods.afterChange(ctx, pod, err)
}
