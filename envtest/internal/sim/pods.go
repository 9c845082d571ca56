package sim

import (
	"cmp"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// podBurst is how many Pods one pass creates or deletes, so that a large set reports progress.
const podBurst = 100

// newPod returns a Pod of its own maps and lists, whose labels are not nil.
func newPod(parent metav1.Object, template *corev1.PodTemplateSpec, owner metav1.OwnerReference) *corev1.Pod {
	template = template.DeepCopy()
	return &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		GenerateName: parent.GetName() + "-", Namespace: parent.GetNamespace(), OwnerReferences: []metav1.OwnerReference{owner},
		Labels: labels.Merge(template.Labels, nil), Annotations: template.Annotations, Finalizers: template.Finalizers,
	}}
}

// retryRefusedPods wakes the controllers when admission may let in a Pod that it has refused. Kubernetes waits out its
// back-off instead, by when a trial would have taken the cluster for settled.
func (c *cluster) retryRefusedPods(controllers []*objectLoop) {
	retryIf := func(changed bool) {
		for _, l := range controllers {
			if changed {
				l.retryFailed()
			}
		}
	}
	c.accounts.handle(func(old, _ *corev1.ServiceAccount) { retryIf(old == nil) })
	c.priorities.handle(func(old, _ *metav1.PartialObjectMetadata) { retryIf(old == nil) })
	c.namespaces.handle(func(old, now *corev1.Namespace) {
		retryIf(old != nil && now != nil && !maps.Equal(old.Labels, now.Labels))
	})
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func podCondition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	return firstOf(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
}

func ready(pod *corev1.Pod) bool {
	return podCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// untilAvailable says how long it is until a ready Pod has been so for minReadySeconds.
func untilAvailable(pod *corev1.Pod, minReadySeconds int32) time.Duration {
	return time.Until(podCondition(pod, corev1.PodReady).LastTransitionTime.Add(time.Duration(minReadySeconds) * time.Second))
}

// serving is true of a Pod that is there, is available and is not being deleted.
func serving(pod *corev1.Pod, minReadySeconds int32) bool {
	return pod != nil && pod.DeletionTimestamp == nil && ready(pod) && untilAvailable(pod, minReadySeconds) <= 0
}

// readiness counts Pods, and says how long it is until the next ready one is available.
type readiness struct {
	ready, available int32
	again            time.Duration
}

func readinessOf(pods []*corev1.Pod, minReadySeconds int32) (r readiness) {
	for _, pod := range pods {
		if !ready(pod) {
			continue
		}
		r.ready++
		if left := untilAvailable(pod, minReadySeconds); left <= 0 {
			r.available++
		} else if r.again == 0 || left < r.again {
			r.again = left
		}
	}
	return r
}

// deletionOrder puts unready Pods before ready ones, and newer before older.
func deletionOrder(a, b *corev1.Pod) int {
	rank := func(pod *corev1.Pod) int {
		if ready(pod) {
			return 1
		}
		return 0
	}
	return cmp.Or(rank(a)-rank(b), b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}
