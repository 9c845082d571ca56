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

	"github.com/reconbench/reconbench/internal/lists"
)

// syncStatefulSet keeps a StatefulSet's Pods, claims, revisions and status.
func (c *cluster) syncStatefulSet(ctx context.Context, set *appsv1.StatefulSet) (time.Duration, error) {
	h := history{c.revisions, parent{set, c.statefulSets.store, set.Spec.Selector}, "controller.kubernetes.io/hash"}
	hasOrdinal := func(pod *corev1.Pod) bool { return ordinalOf(set, pod) >= 0 }
	if err := errors.Join(c.revisions.claim(ctx, h.parent, nil), c.pods.claim(ctx, h.parent, hasOrdinal)); err != nil {
		return 0, err
	}
	next := *set // with the revisions that the step goes by
	if err := recordRevisions(ctx, h, &next); err != nil {
		return 0, err
	}
	again := readinessOf(c.pods.ownedBy(set), set.Spec.MinReadySeconds).again // before the step, which may miss it by a moment
	err := c.stepStatefulSet(ctx, &next)
	pods := c.pods.ownedBy(set)
	next.Status = statefulSetStatus(&next, pods)
	if !equality.Semantic.DeepEqual(next.Status, set.Status) {
		err = errors.Join(err, c.statefulSets.updateStatus(ctx, &next))
	}
	return again, errors.Join(err, h.trim(ctx, *set.Spec.RevisionHistoryLimit, func(r *appsv1.ControllerRevision) bool {
		return r.Name == next.Status.CurrentRevision || r.Name == next.Status.UpdateRevision ||
			slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Labels[revisionLabel] == r.Name })
	}))
}

// recordRevisions names the current and the update revision in the status. Both then exist.
func recordRevisions(ctx context.Context, h history, set *appsv1.StatefulSet) error {
	status := &set.Status
	exists := func(name string) bool {
		return slices.ContainsFunc(h.revisions.ownedBy(set), func(r *appsv1.ControllerRevision) bool { return r.Name == name })
	}
	if status.ObservedGeneration != set.Generation || !exists(status.UpdateRevision) {
		status.CollisionCount = new(ptr.Deref(status.CollisionCount, 0))
		update, err := h.record(ctx, &set.Spec.Template, status.CollisionCount)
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

func (c *cluster) stepStatefulSet(ctx context.Context, set *appsv1.StatefulSet) error {
	pods := map[int]*corev1.Pod{}
	for _, pod := range c.pods.ownedBy(set) {
		pods[ordinalOf(set, pod)] = pod
		if err := c.keepClaims(ctx, set, pod); err != nil {
			return err
		}
	}
	create, remove := statefulStep(set, pods)
	for _, ordinal := range create {
		revision, template := set.Status.UpdateRevision, &set.Spec.Template
		if current, ok := c.revisions.get(cache.NewObjectName(set.Namespace, set.Status.CurrentRevision)); ok && current.Name != revision && heldBack(set, ordinal) {
			var err error
			if template, err = templateOf(current); err != nil {
				return err
			}
			revision = current.Name
		}
		pod := newStatefulPod(set, template, c.statefulSets.controllerRef(set), ordinal, revision)
		if err := c.keepClaims(ctx, set, pod); err != nil {
			return err
		}
		if err := c.pods.create(ctx, pod); err != nil {
			return err
		}
	}
	return c.pods.remove(ctx, remove...)
}

func statefulSetStatus(set *appsv1.StatefulSet, pods []*corev1.Pod) appsv1.StatefulSetStatus {
	status, r := set.Status, readinessOf(pods, set.Spec.MinReadySeconds)
	status.ObservedGeneration = set.Generation
	status.Replicas, status.ReadyReplicas, status.AvailableReplicas = int32(len(pods)), r.ready, r.available
	at := func(revision string) int32 {
		return int32(len(lists.Filter(pods, func(pod *corev1.Pod) bool {
			return pod.DeletionTimestamp == nil && pod.Labels[revisionLabel] == revision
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
