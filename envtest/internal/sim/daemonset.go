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

// daemonSetController keeps a Pod of each DaemonSet on each Node that it fits.
type daemonSetController struct {
	*cluster
	family  family[*appsv1.DaemonSet, *corev1.Pod]
	history history[*appsv1.DaemonSet]
	loop    *loop[cache.ObjectName]
}

func newDaemonSets(c *cluster, t *tasks) *daemonSetController {
	dc := &daemonSetController{
		cluster: c,
		family:  newFamily(c, daemonSetKind, c.daemonSets, podKind, c.pods),
		history: newHistory(c, daemonSetKind, c.daemonSets, revisionLabel),
	}
	dc.loop = newLoop(t, dc.sync)
	dc.family.notify(dc.loop.add)
	dc.history.notify(dc.loop.add)
	c.nodes.handle(func(_, _ *corev1.Node) {
		for _, set := range c.daemonSets.find(every) {
			dc.loop.add(cache.MetaObjectToName(set))
		}
	})
	return dc
}

func (dc *daemonSetController) sync(ctx context.Context, name cache.ObjectName) (time.Duration, error) {
	set, ok := dc.daemonSets.get(name)
	if !ok || set.DeletionTimestamp != nil {
		return 0, nil
	}
	if err := errors.Join(dc.history.claim(ctx, set, set.Spec.Selector), dc.family.claim(ctx, set, set.Spec.Selector)); err != nil {
		return 0, err
	}
	collisions := ptr.Deref(set.Status.CollisionCount, 0)
	revision, err := dc.history.record(ctx, set, &set.Spec.Template, &collisions)
	if err != nil {
		return 0, err
	}
	hash := revision.Labels[revisionLabel]
	again := readinessOf(dc.family.owned(set), set.Spec.MinReadySeconds).again // before the step, which may miss it by a moment
	err = dc.step(ctx, set, hash)

	next, pods := *set, dc.family.owned(set)
	next.Status = daemonSetStatus(set, placements(set, dc.sortedNodes(), pods), hash)
	if collisions > 0 {
		next.Status.CollisionCount = &collisions
	}
	if !equality.Semantic.DeepEqual(next.Status, set.Status) {
		err = errors.Join(err, write(ctx, dc.daemonSets, dc.apps.DaemonSets(set.Namespace).UpdateStatus, &next))
	}
	return again, errors.Join(err, dc.history.trim(ctx, set, *set.Spec.RevisionHistoryLimit, func(r *appsv1.ControllerRevision) bool {
		return r.Name == revision.Name || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Labels[revisionLabel] == r.Labels[revisionLabel] })
	}))
}

func (dc *daemonSetController) step(ctx context.Context, set *appsv1.DaemonSet, hash string) error {
	create, remove := daemonStep(set, placements(set, dc.sortedNodes(), dc.family.owned(set)), hash)
	for _, node := range create[:min(len(create), podBurst)] {
		if err := dc.createPod(ctx, newDaemonPod(set, dc.family.controllerRef(set), node, hash)); err != nil {
			return err
		}
	}
	return dc.removePods(ctx, remove)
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
