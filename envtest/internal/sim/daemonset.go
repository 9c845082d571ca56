package sim

import (
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
)

// addDaemonSets keeps a Pod of each DaemonSet on each Node that it fits.
func (c *cluster) addDaemonSets() *objectLoop {
	l := control(c.tasks, c.daemonSets, unlessDeleted(c.syncDaemonSet), c.pods.store, c.revisions.store)
	c.nodes.handle(func(_, _ *corev1.Node) { wake(l, c.daemonSets.find(every)...) })
	return l
}

func (c *cluster) syncDaemonSet(ctx context.Context, set *appsv1.DaemonSet) (time.Duration, error) {
	h := history{c.revisions, parent{set, c.daemonSets.store, set.Spec.Selector}, revisionLabel}
	if err := errors.Join(c.revisions.claim(ctx, h.parent, nil), c.pods.claim(ctx, h.parent, nil)); err != nil {
		return 0, err
	}
	collisions := ptr.Deref(set.Status.CollisionCount, 0)
	revision, err := h.record(ctx, &set.Spec.Template, &collisions)
	if err != nil {
		return 0, err
	}
	hash := revision.Labels[revisionLabel]
	again := readinessOf(c.pods.ownedBy(set), set.Spec.MinReadySeconds).again // before the step, which may miss it by a moment
	err = c.stepDaemonSet(ctx, set, hash)

	next, pods := *set, c.pods.ownedBy(set)
	next.Status = daemonSetStatus(set, placements(set, c.sortedNodes(), pods), hash)
	if collisions > 0 {
		next.Status.CollisionCount = &collisions
	}
	if !equality.Semantic.DeepEqual(next.Status, set.Status) {
		err = errors.Join(err, c.daemonSets.updateStatus(ctx, &next))
	}
	return again, errors.Join(err, h.trim(ctx, *set.Spec.RevisionHistoryLimit, func(r *appsv1.ControllerRevision) bool {
		return r.Name == revision.Name || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Labels[revisionLabel] == r.Labels[revisionLabel] })
	}))
}

func (c *cluster) stepDaemonSet(ctx context.Context, set *appsv1.DaemonSet, hash string) error {
	create, remove := daemonStep(set, placements(set, c.sortedNodes(), c.pods.ownedBy(set)), hash)
	for _, node := range create[:min(len(create), podBurst)] {
		if err := c.pods.create(ctx, newDaemonPod(set, c.daemonSets.controllerRef(set), node, hash)); err != nil {
			return err
		}
	}
	return c.pods.remove(ctx, remove...)
}

func daemonSetStatus(set *appsv1.DaemonSet, places []placement, hash string) appsv1.DaemonSetStatus {
	status := appsv1.DaemonSetStatus{ObservedGeneration: set.Generation, Conditions: set.Status.Conditions}
	var oldest []*corev1.Pod
	for _, place := range places {
		switch {
		case place.wanted && len(place.pods) > 0:
			oldest = append(oldest, place.pods[0])
			if place.pods[0].Labels[revisionLabel] == hash {
				status.UpdatedNumberScheduled++
			}
			fallthrough
		case place.wanted:
			status.DesiredNumberScheduled++
		case len(place.pods) > 0:
			status.NumberMisscheduled++
		}
	}
	r := readinessOf(oldest, set.Spec.MinReadySeconds)
	status.CurrentNumberScheduled, status.NumberReady, status.NumberAvailable = int32(len(oldest)), r.ready, r.available
	status.NumberUnavailable = status.DesiredNumberScheduled - r.available
	return status
}
