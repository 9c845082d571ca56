package sim

import (
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

// statefulSetController keeps each StatefulSet's Pods, claims, revisions and status.
type statefulSetController struct {
	*cluster
	family  family[*appsv1.StatefulSet, *corev1.Pod]
	history history[*appsv1.StatefulSet]
	loop    *loop[cache.ObjectName]
}

func newStatefulSets(c *cluster, t *tasks) *statefulSetController {
	sc := &statefulSetController{
		cluster: c,
		family:  newFamily(c, statefulSetKind, c.statefulSets, podKind, c.pods),
		history: newHistory(c, statefulSetKind, c.statefulSets, "controller.kubernetes.io/hash"),
	}
	sc.family.admits = func(set *appsv1.StatefulSet, pod *corev1.Pod) bool { return ordinalOf(set, pod) >= 0 }
	sc.loop = newLoop(t, sc.sync)
	sc.family.notify(sc.loop.add)
	sc.history.notify(sc.loop.add)
	return sc
}

func (sc *statefulSetController) sync(ctx context.Context, name cache.ObjectName) (time.Duration, error) {
	set, ok := sc.statefulSets.get(name)
	if !ok || set.DeletionTimestamp != nil {
		return 0, nil
	}
	if err := errors.Join(sc.history.claim(ctx, set, set.Spec.Selector), sc.family.claim(ctx, set, set.Spec.Selector)); err != nil {
		return 0, err
	}
	next := *set // with the revisions that the step goes by
	if err := sc.recordRevisions(ctx, &next); err != nil {
		return 0, err
	}
	again := readinessOf(sc.family.owned(set), set.Spec.MinReadySeconds).again // before the step, which may miss it by a moment
	err := sc.step(ctx, &next)
	pods := sc.family.owned(set)
	next.Status = statefulSetStatus(&next, pods)
	if !equality.Semantic.DeepEqual(next.Status, set.Status) {
		err = errors.Join(err, write(ctx, sc.statefulSets, sc.apps.StatefulSets(set.Namespace).UpdateStatus, new(next)))
	}
	return again, errors.Join(err, sc.history.trim(ctx, set, *set.Spec.RevisionHistoryLimit, func(r *appsv1.ControllerRevision) bool {
		return r.Name == next.Status.CurrentRevision || r.Name == next.Status.UpdateRevision ||
			slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Labels[revisionLabel] == r.Name })
	}))
}

// recordRevisions names the current and the update revision in the status. Both then exist.
func (sc *statefulSetController) recordRevisions(ctx context.Context, set *appsv1.StatefulSet) error {
	status := &set.Status
	exists := func(name string) bool {
		return slices.ContainsFunc(sc.history.owned(set), func(r *appsv1.ControllerRevision) bool { return r.Name == name })
	}
	if status.ObservedGeneration != set.Generation || !exists(status.UpdateRevision) {
		status.CollisionCount = new(ptr.Deref(status.CollisionCount, 0))
		update, err := sc.history.record(ctx, set, &set.Spec.Template, status.CollisionCount)
		if err != nil {
			return err
		}
		status.UpdateRevision = update.Name
	}
	if !exists(status.CurrentRevision) {
		status.CurrentRevision = status.UpdateRevision
	}
	return nil
}

func (sc *statefulSetController) step(ctx context.Context, set *appsv1.StatefulSet) error {
	pods := map[int]*corev1.Pod{}
	for _, pod := range sc.family.owned(set) {
		pods[ordinalOf(set, pod)] = pod
		if err := sc.keepClaims(ctx, set, pod); err != nil {
			return err
		}
	}
	create, remove := statefulStep(set, pods)
	for _, ordinal := range create {
		revision, template := set.Status.UpdateRevision, &set.Spec.Template
		if current, ok := sc.revisions.get(cache.NewObjectName(set.Namespace, set.Status.CurrentRevision)); ok && current.Name != revision && heldBack(set, ordinal) {
			var err error
			if template, err = templateOf(current); err != nil {
				return err
			}
			revision = current.Name
		}
		pod := newStatefulPod(set, template, sc.family.controllerRef(set), ordinal, revision)
		if err := sc.keepClaims(ctx, set, pod); err != nil {
			return err
		}
		if err := sc.createPod(ctx, pod); err != nil {
			return err
		}
	}
	return sc.removePods(ctx, remove)
}

func statefulSetStatus(set *appsv1.StatefulSet, pods []*corev1.Pod) appsv1.StatefulSetStatus {
	status, r := set.Status, readinessOf(pods, set.Spec.MinReadySeconds)
	status.ObservedGeneration = set.Generation
	status.Replicas, status.ReadyReplicas, status.AvailableReplicas = int32(len(pods)), r.ready, r.available
	at := func(revision string) int32 {
		return int32(len(without(pods, func(pod *corev1.Pod) bool {
			return pod.DeletionTimestamp != nil || pod.Labels[revisionLabel] != revision
		})))
	}
	status.UpdatedReplicas = at(status.UpdateRevision)
	// As in Kubernetes 1.34, an OnDelete update never makes its revision the current one.
	if n := *set.Spec.Replicas; rolls(set) && status.UpdatedReplicas == n && status.ReadyReplicas == n && status.Replicas == n {
		status.CurrentRevision = status.UpdateRevision
	}
	status.CurrentReplicas = at(status.CurrentRevision)
	return status
}
