package sim

import (
	"context"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/internal/fault"
)

// kubelet turns Pods ready. It binds none to a node, so the apiserver deletes them at once.
type kubelet struct {
	*cluster
	loop      *loop[cache.ObjectName]
	seed      uint64
	addresses atomic.Uint32

	mu      sync.Mutex
	rules   []fault.Pods
	waiting map[cache.ObjectName]time.Time // pending Pods, and when each appeared
}

func newKubelet(c *cluster, t *tasks, seed uint64) *kubelet {
	k := &kubelet{cluster: c, seed: seed, waiting: map[cache.ObjectName]time.Time{}}
	k.loop = newLoop(t, k.sync)
	c.pods.handle(k.observe)
	return k
}

func (k *kubelet) observe(old, now *corev1.Pod) {
	name := cache.MetaObjectToName(latest(old, now))
	k.mu.Lock()
	defer k.mu.Unlock()
	_, wasWaiting := k.waiting[name]
	pending := now != nil && now.Status.Phase == corev1.PodPending && now.DeletionTimestamp == nil
	if !pending {
		delete(k.waiting, name)
	} else if !wasWaiting {
		k.waiting[name] = time.Now()
	}
	if pending || wasWaiting || inGracePeriod(now) || unobserved(now) {
		k.loop.add(name)
	}
}

// inGracePeriod is true only of Pods that were created with a node name.
func inGracePeriod(pod *corev1.Pod) bool {
	return pod != nil && ptr.Deref(pod.DeletionGracePeriodSeconds, 0) > 0
}

// unobserved is true of a running Pod whose spec has changed. An apiserver before 1.34 keeps no observedGeneration.
func unobserved(pod *corev1.Pod) bool {
	return pod != nil && pod.DeletionTimestamp == nil && pod.Status.ObservedGeneration > 0 && pod.Status.ObservedGeneration < pod.Generation
}

func (k *kubelet) setRule(rule fault.Pods) {
	if rule.Selector == nil {
		rule.Selector = labels.Everything()
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.rules = append(k.rules, rule)
	for name := range k.waiting {
		k.loop.add(name)
	}
}

// readyAt says when a Pod is due to turn ready, if it is.
func (k *kubelet) readyAt(pod *corev1.Pod) (time.Time, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	since, waiting := k.waiting[cache.MetaObjectToName(pod)]
	var rule fault.Pods
	for _, candidate := range slices.Backward(k.rules) {
		if candidate.Selector.Matches(labels.Set(pod.Labels)) {
			rule = candidate
			break
		}
	}
	if rule.Delay <= 0 {
		rule.Delay = readyDelay(k.seed, k.scope.withoutPrefix(pod))
	}
	return since.Add(rule.Delay), waiting && !rule.Never
}

func (k *kubelet) sync(ctx context.Context, name cache.ObjectName) (time.Duration, error) {
	pod, ok := k.pods.get(name)
	if !ok {
		return 0, nil
	}
	if inGracePeriod(pod) {
		return 0, k.remove(ctx, podKind, k.pods, pod, metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0)})
	}
	if unobserved(pod) {
		pod = pod.DeepCopy()
		pod.Status.ObservedGeneration = pod.Generation
		return 0, write(ctx, k.pods, k.core.Pods(pod.Namespace).UpdateStatus, pod)
	}
	due, ever := k.readyAt(pod)
	if !ever {
		return 0, nil
	}
	if left := time.Until(due); left > 0 {
		return left, nil
	}
	pod = pod.DeepCopy()
	markRunning(pod, k.nextAddress())
	return 0, write(ctx, k.pods, k.core.Pods(pod.Namespace).UpdateStatus, pod)
}

// nextAddress counts through 127.64.0.0/10.
func (k *kubelet) nextAddress() string {
	n := k.addresses.Add(1)
	return netip.AddrFrom4([4]byte{127, 64 | byte(n>>16)&63, byte(n >> 8), byte(n)}).String()
}

func markRunning(pod *corev1.Pod, address string) {
	now, status := metav1.Now(), &pod.Status
	status.Phase, status.StartTime, status.ObservedGeneration = corev1.PodRunning, &now, pod.Generation
	status.HostIP, status.PodIP, status.PodIPs = "127.0.0.1", address, []corev1.PodIP{{IP: address}}
	for _, kind := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		status.Conditions = slices.DeleteFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Ready: true, Started: ptr.To(true),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		})
	}
}

// readySince says when a Pod turned ready, if it is.
func readySince(pod *corev1.Pod) (time.Time, bool) {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition.LastTransitionTime.Time, condition.Status == corev1.ConditionTrue
		}
	}
	return time.Time{}, false
}
