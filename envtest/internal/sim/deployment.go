package sim

import (
	"context"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

// deploymentController rolls Deployments out through ReplicaSets, and keeps their status.
type deploymentController struct {
	*cluster
	family family[*appsv1.Deployment, *appsv1.ReplicaSet]
	loop   *loop[cache.ObjectName]
}

func newDeployments(c *cluster, t *tasks) *deploymentController {
	dc := &deploymentController{cluster: c, family: newFamily(c, deploymentKind, c.deployments, replicaSetKind, c.replicaSets)}
	dc.loop = newLoop(t, dc.sync)
	dc.family.notify(dc.loop.add)
	return dc
}

// sync takes one step. Each write to a ReplicaSet wakes the Deployment for the next, and its status
// is written only when there is no step to take, which spares most of a real rollout's writes.
func (dc *deploymentController) sync(ctx context.Context, name cache.ObjectName) (time.Duration, error) {
	d, ok := dc.deployments.get(name)
	if !ok {
		return 0, nil
	}
	if err := dc.family.claim(ctx, d, d.Spec.Selector); err != nil {
		return 0, err
	}
	sets := dc.family.owned(d)
	if slices.ContainsFunc(sets, func(rs *appsv1.ReplicaSet) bool { return rs.Status.ObservedGeneration < rs.Generation }) {
		return 0, nil
	}
	r := revisionsOf(d, sets)
	if d.DeletionTimestamp == nil {
		advance := dc.roll
		if d.Spec.Paused {
			advance = dc.scalePaused
		}
		if stepped, err := advance(ctx, d, r); stepped || err != nil {
			return 0, err
		}
	}
	next, changed := withStatus(d, r)
	if changed {
		if err := write(ctx, dc.deployments, dc.apps.Deployments(d.Namespace).UpdateStatus, next); err != nil {
			return 0, err
		}
	}
	if d.DeletionTimestamp == nil && (d.Spec.Paused || rolledOut(next)) {
		return 0, dc.trimHistory(ctx, d, r)
	}
	return 0, nil
}

func (dc *deploymentController) roll(ctx context.Context, d *appsv1.Deployment, r revisions) (stepped bool, err error) {
	oldSizes := make([]size, len(r.old))
	for i, rs := range r.old {
		oldSizes[i] = sizeOf(rs)
	}
	replicas, oldReplicas := strategyOf(d).step(sizeOf(r.current), oldSizes)
	for i, rs := range r.old {
		if oldReplicas[i] != *rs.Spec.Replicas {
			if err := dc.resize(ctx, rs, oldReplicas[i]); err != nil {
				return true, err
			}
			stepped = true
		}
	}
	if stepped {
		return true, nil
	}
	if r.current == nil {
		return true, dc.create(ctx, d, r, replicas)
	}
	next := r.asCurrent(d, r.current, replicas)
	if replicas == *r.current.Spec.Replicas && next.Spec.MinReadySeconds == r.current.Spec.MinReadySeconds && maps.Equal(next.Annotations, r.current.Annotations) {
		return false, nil
	}
	return true, write(ctx, dc.replicaSets, dc.apps.ReplicaSets(d.Namespace).Update, next)
}

func (dc *deploymentController) create(ctx context.Context, d *appsv1.Deployment, r revisions, replicas int32) error {
	rs, err := newReplicaSet(d, dc.family.controllerRef(d))
	if err != nil {
		return err
	}
	err = write(ctx, dc.replicaSets, dc.apps.ReplicaSets(d.Namespace).Create, r.asCurrent(d, rs, replicas))
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	// The name is taken, often by the ReplicaSet of a deleted Deployment of the same name.
	// Counting a collision changes the hash.
	d = d.DeepCopy()
	d.Status.CollisionCount = ptr.To(ptr.Deref(d.Status.CollisionCount, 0) + 1)
	return write(ctx, dc.deployments, dc.apps.Deployments(d.Namespace).UpdateStatus, d)
}

// scalePaused follows the replica count without rolling, unless the pause caught a rollout half-way.
func (dc *deploymentController) scalePaused(ctx context.Context, d *appsv1.Deployment, r revisions) (stepped bool, err error) {
	sets := r.all()
	if active := without(sets, func(rs *appsv1.ReplicaSet) bool { return *rs.Spec.Replicas == 0 }); len(active) > 0 {
		sets = active
	} else {
		sets = sets[max(0, len(sets)-1):]
	}
	if len(sets) != 1 || *sets[0].Spec.Replicas == *d.Spec.Replicas {
		return false, nil
	}
	return true, dc.resize(ctx, sets[0], *d.Spec.Replicas)
}

func (dc *deploymentController) resize(ctx context.Context, rs *appsv1.ReplicaSet, replicas int32) error {
	rs = rs.DeepCopy()
	rs.Spec.Replicas = &replicas
	return write(ctx, dc.replicaSets, dc.apps.ReplicaSets(rs.Namespace).Update, rs)
}

func (dc *deploymentController) trimHistory(ctx context.Context, d *appsv1.Deployment, r revisions) error {
	old := without(r.old, func(rs *appsv1.ReplicaSet) bool { return rs.DeletionTimestamp != nil })
	for _, rs := range old[:max(0, len(old)-int(*d.Spec.RevisionHistoryLimit))] {
		if sizeOf(rs) == (size{}) {
			if err := dc.remove(ctx, replicaSetKind, dc.replicaSets, rs, metav1.DeleteOptions{}); err != nil {
				return err
			}
		}
	}
	return nil
}
