package sim

import (
	"context"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
)

// syncDeployment takes one step of a rollout. Each write to a ReplicaSet wakes the Deployment for the next, and its status
// is written only when there is no step to take, which spares most of a real rollout's writes.
func (c *cluster) syncDeployment(ctx context.Context, d *appsv1.Deployment) (time.Duration, error) {
	if err := c.replicaSets.claim(ctx, parent{d, c.deployments.store, d.Spec.Selector}, nil); err != nil {
		return 0, err
	}
	sets := c.replicaSets.ownedBy(d)
	if slices.ContainsFunc(sets, func(rs *appsv1.ReplicaSet) bool { return rs.Status.ObservedGeneration < rs.Generation }) {
		return 0, nil
	}
	r := revisionsOf(d, sets)
	if d.DeletionTimestamp == nil {
		advance := c.roll
		if d.Spec.Paused {
			advance = c.scalePaused
		}
		if stepped, err := advance(ctx, d, r); stepped || err != nil {
			return 0, err
		}
	}
	next, changed := withStatus(d, r)
	if changed {
		if err := c.deployments.updateStatus(ctx, next); err != nil {
			return 0, err
		}
	}
	if d.DeletionTimestamp == nil && (d.Spec.Paused || rolledOut(next)) {
		return 0, c.trimReplicaSets(ctx, d, r)
	}
	return 0, nil
}

func (c *cluster) roll(ctx context.Context, d *appsv1.Deployment, r revisions) (stepped bool, err error) {
	oldSizes := make([]size, len(r.old))
	for i, rs := range r.old {
		oldSizes[i] = sizeOf(rs)
	}
	replicas, oldReplicas := strategyOf(d).step(sizeOf(r.current), oldSizes)
	for i, rs := range r.old {
		if oldReplicas[i] != *rs.Spec.Replicas {
			if err := c.resize(ctx, rs, oldReplicas[i]); err != nil {
				return true, err
			}
			stepped = true
		}
	}
	if stepped {
		return true, nil
	}
	if r.current == nil {
		return true, c.createReplicaSet(ctx, d, r, replicas)
	}
	next := r.asCurrent(d, r.current, replicas)
	if replicas == *r.current.Spec.Replicas && next.Spec.MinReadySeconds == r.current.Spec.MinReadySeconds && maps.Equal(next.Annotations, r.current.Annotations) {
		return false, nil
	}
	return true, c.replicaSets.update(ctx, next)
}

func (c *cluster) createReplicaSet(ctx context.Context, d *appsv1.Deployment, r revisions, replicas int32) error {
	rs, err := newReplicaSet(d, c.deployments.controllerRef(d))
	if err != nil {
		return err
	}
	err = c.replicaSets.create(ctx, r.asCurrent(d, rs, replicas))
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	// The name is taken, often by the ReplicaSet of a deleted Deployment of the same name.
	// Counting a collision changes the hash.
	d = d.DeepCopy()
	d.Status.CollisionCount = ptr.To(ptr.Deref(d.Status.CollisionCount, 0) + 1)
	return c.deployments.updateStatus(ctx, d)
}

// scalePaused follows the replica count without rolling, unless the pause caught a rollout half-way.
func (c *cluster) scalePaused(ctx context.Context, d *appsv1.Deployment, r revisions) (stepped bool, err error) {
	sets := r.all()
	if active := without(sets, func(rs *appsv1.ReplicaSet) bool { return *rs.Spec.Replicas == 0 }); len(active) > 0 {
		sets = active
	} else {
		sets = sets[max(0, len(sets)-1):]
	}
	if len(sets) != 1 || *sets[0].Spec.Replicas == *d.Spec.Replicas {
		return false, nil
	}
	return true, c.resize(ctx, sets[0], *d.Spec.Replicas)
}

func (c *cluster) resize(ctx context.Context, rs *appsv1.ReplicaSet, replicas int32) error {
	rs = rs.DeepCopy()
	rs.Spec.Replicas = &replicas
	return c.replicaSets.update(ctx, rs)
}

func (c *cluster) trimReplicaSets(ctx context.Context, d *appsv1.Deployment, r revisions) error {
	old := without(r.old, func(rs *appsv1.ReplicaSet) bool { return rs.DeletionTimestamp != nil })
	surplus := old[:max(0, len(old)-int(*d.Spec.RevisionHistoryLimit))]
	return c.replicaSets.remove(ctx, without(surplus, func(rs *appsv1.ReplicaSet) bool { return sizeOf(rs) != size{} })...)
}
