package sim

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
)

// podBurst is how many Pods one pass creates or deletes, so that a large set reports progress.
const podBurst = 100

// replicaSetController keeps each ReplicaSet's number of Pods, and its status.
type replicaSetController struct {
	*cluster
	family family[*appsv1.ReplicaSet, *corev1.Pod]
	loop   *loop[cache.ObjectName]
}

func newReplicaSets(c *cluster, t *tasks) *replicaSetController {
	r := &replicaSetController{cluster: c, family: family[*appsv1.ReplicaSet, *corev1.Pod]{c, replicaSetKind, podKind, c.replicaSets, c.pods}}
	r.loop = newLoop(t, r.sync)
	r.family.notify(r.loop.add)
	return r
}

func (r *replicaSetController) sync(ctx context.Context, name cache.ObjectName) (time.Duration, error) {
	rs, ok := r.replicaSets.get(name)
	if !ok {
		return 0, nil
	}
	if err := r.family.claim(ctx, rs, rs.Spec.Selector); err != nil {
		return 0, err
	}
	var err error
	if rs.DeletionTimestamp == nil {
		err = r.scale(ctx, rs)
	}
	status, again := replicaSetStatus(rs, r.activePods(rs))
	if !equality.Semantic.DeepEqual(status, rs.Status) {
		rs = rs.DeepCopy()
		rs.Status = status
		err = errors.Join(err, write(ctx, r.replicaSets, r.apps.ReplicaSets(rs.Namespace).UpdateStatus, rs))
	}
	return again, err
}

func (r *replicaSetController) activePods(rs *appsv1.ReplicaSet) []*corev1.Pod {
	return slices.DeleteFunc(r.family.owned(rs), func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	})
}

func (r *replicaSetController) scale(ctx context.Context, rs *appsv1.ReplicaSet) error {
	pods := r.activePods(rs)
	missing := int(*rs.Spec.Replicas) - len(pods)
	for range min(missing, podBurst) {
		template := rs.Spec.Template.DeepCopy()
		pod := &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
			GenerateName: rs.Name + "-", Labels: template.Labels, Annotations: template.Annotations, Finalizers: template.Finalizers,
			OwnerReferences: []metav1.OwnerReference{r.family.controllerRef(rs)},
		}}
		if err := write(ctx, r.pods, r.core.Pods(rs.Namespace).Create, pod); err != nil {
			return err
		}
	}
	if missing >= 0 {
		return nil
	}
	slices.SortFunc(pods, deletionOrder)
	for _, pod := range pods[:min(-missing, podBurst)] {
		if err := r.remove(ctx, podKind, r.pods, pod, metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	return nil
}

// deletionOrder puts unready Pods before ready ones, and newer before older.
func deletionOrder(a, b *corev1.Pod) int {
	rank := func(pod *corev1.Pod) int {
		if _, ready := readySince(pod); ready {
			return 1
		}
		return 0
	}
	return cmp.Or(rank(a)-rank(b), b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

// replicaSetStatus also says how long it is until a ready Pod has been ready for minReadySeconds.
func replicaSetStatus(rs *appsv1.ReplicaSet, pods []*corev1.Pod) (status appsv1.ReplicaSetStatus, again time.Duration) {
	status = appsv1.ReplicaSetStatus{ObservedGeneration: rs.Generation, Replicas: int32(len(pods))}
	templateLabels := labels.SelectorFromValidatedSet(rs.Spec.Template.Labels)
	for _, pod := range pods {
		if templateLabels.Matches(labels.Set(pod.Labels)) {
			status.FullyLabeledReplicas++
		}
		since, ready := readySince(pod)
		if !ready {
			continue
		}
		status.ReadyReplicas++
		if left := time.Until(since.Add(time.Duration(rs.Spec.MinReadySeconds) * time.Second)); left <= 0 {
			status.AvailableReplicas++
		} else if again == 0 || left < again {
			again = left
		}
	}
	return status, again
}
