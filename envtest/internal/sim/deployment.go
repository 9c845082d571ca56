package sim

import (
	"context"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/internal/lists"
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
	replicas, oldReplicas := strategyOf(d).step(sizeOf(r.current), lists.Map(r.old, sizeOf))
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
	err := c.replicaSets.create(ctx, r.asCurrent(d, newReplicaSet(d, c.deployments.controllerRef(d)), replicas))
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	// The name is taken, often by the ReplicaSet of a deleted Deployment of the same name.
	// Counting a collision changes the hash.
	d = d.DeepCopy()
	d.Status.CollisionCount = new(ptr.Deref(d.Status.CollisionCount, 0) + 1)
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

// withStatus returns a copy of the Deployment with the status and revision that its ReplicaSets give it.
func withStatus(d *appsv1.Deployment, r revisions) (next *appsv1.Deployment, changed bool) {
	next = new(*d)
	next.Status = appsv1.DeploymentStatus{
		ObservedGeneration: d.Generation,
		UpdatedReplicas:    sizeOf(r.current).present,
		CollisionCount:     d.Status.CollisionCount,
		Conditions:         without(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == appsv1.DeploymentReplicaFailure }),
	}
	status := &next.Status
	var wanted int32
	for _, rs := range r.all() {
		wanted += *rs.Spec.Replicas
		status.Replicas += rs.Status.Replicas
		status.ReadyReplicas += rs.Status.ReadyReplicas
		status.AvailableReplicas += rs.Status.AvailableReplicas
	}
	status.UnavailableReplicas = max(0, wanted-status.AvailableReplicas)

	if s := strategyOf(d); status.AvailableReplicas >= s.replicas-s.unavailable {
		setCondition(status, appsv1.DeploymentAvailable, corev1.ConditionTrue, "MinimumReplicasAvailable")
	} else {
		setCondition(status, appsv1.DeploymentAvailable, corev1.ConditionFalse, "MinimumReplicasUnavailable")
	}
	switch {
	case d.Spec.Paused:
		setCondition(status, appsv1.DeploymentProgressing, corev1.ConditionUnknown, "DeploymentPaused")
	case rolledOut(next):
		setCondition(status, appsv1.DeploymentProgressing, corev1.ConditionTrue, "NewReplicaSetAvailable")
	default:
		setCondition(status, appsv1.DeploymentProgressing, corev1.ConditionTrue, "ReplicaSetUpdated")
	}
	for _, rs := range slices.Backward(r.all()) {
		if c := firstOf(rs.Status.Conditions, func(c appsv1.ReplicaSetCondition) bool { return c.Type == appsv1.ReplicaSetReplicaFailure }); c.Type != "" {
			status.Conditions = append(status.Conditions, appsv1.DeploymentCondition{
				Type: appsv1.DeploymentReplicaFailure, Status: c.Status, Reason: c.Reason, Message: c.Message, LastTransitionTime: c.LastTransitionTime, LastUpdateTime: c.LastTransitionTime,
			})
			break
		}
	}
	if r.current != nil { // a status update may change annotations, and leaves the generation alone
		next.Annotations = labels.Merge(d.Annotations, labels.Set{revisionAnnotation: r.current.Annotations[revisionAnnotation]})
	}
	return next, !equality.Semantic.DeepEqual(next.Status, d.Status) || next.Annotations[revisionAnnotation] != d.Annotations[revisionAnnotation]
}

func rolledOut(d *appsv1.Deployment) bool {
	replicas := *d.Spec.Replicas
	return d.Status.Replicas == replicas && d.Status.UpdatedReplicas == replicas && d.Status.AvailableReplicas == replicas
}

func setCondition(status *appsv1.DeploymentStatus, kind appsv1.DeploymentConditionType, value corev1.ConditionStatus, reason string) {
	i := slices.IndexFunc(status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == kind })
	if i < 0 {
		i = len(status.Conditions)
		status.Conditions = append(status.Conditions, appsv1.DeploymentCondition{Type: kind})
	}
	condition, now := &status.Conditions[i], metav1.Now()
	if condition.Status != value {
		condition.Status, condition.LastTransitionTime = value, now
	}
	if condition.Reason != reason {
		condition.Reason, condition.LastUpdateTime = reason, now
	}
}
