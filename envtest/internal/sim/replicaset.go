package sim

import (
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/reconbench/reconbench/internal/lists"
)

// syncReplicaSet keeps a ReplicaSet's number of Pods, and its status.
func (c *cluster) syncReplicaSet(ctx context.Context, rs *appsv1.ReplicaSet) (time.Duration, error) {
	if err := c.pods.claim(ctx, parent{rs, c.replicaSets.store, rs.Spec.Selector}, nil); err != nil {
		return 0, err
	}
	var err error
	if rs.DeletionTimestamp == nil {
		err = c.scaleReplicaSet(ctx, rs)
	}
	next, pods := *rs, c.activePods(rs)
	r, templateLabels := readinessOf(pods, rs.Spec.MinReadySeconds), labels.SelectorFromValidatedSet(rs.Spec.Template.Labels)
	labeled := lists.Filter(pods, func(pod *corev1.Pod) bool { return templateLabels.Matches(labels.Set(pod.Labels)) })
	next.Status = appsv1.ReplicaSetStatus{
		ObservedGeneration: rs.Generation, Conditions: failureConditions(rs, err),
		Replicas: int32(len(pods)), FullyLabeledReplicas: int32(len(labeled)), ReadyReplicas: r.ready, AvailableReplicas: r.available,
	}
	if !equality.Semantic.DeepEqual(next.Status, rs.Status) {
		err = errors.Join(err, c.replicaSets.updateStatus(ctx, &next))
	}
	return r.again, err
}

func (c *cluster) activePods(rs *appsv1.ReplicaSet) []*corev1.Pod {
	return slices.DeleteFunc(c.pods.ownedBy(rs), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil || finished(pod) })
}

func (c *cluster) scaleReplicaSet(ctx context.Context, rs *appsv1.ReplicaSet) error {
	pods := c.activePods(rs)
	missing := int(*rs.Spec.Replicas) - len(pods)
	for range min(missing, podBurst) {
		if err := c.pods.create(ctx, newPod(rs, &rs.Spec.Template, c.replicaSets.controllerRef(rs))); err != nil {
			return err
		}
	}
	if missing >= 0 {
		return nil
	}
	slices.SortFunc(pods, deletionOrder)
	return c.pods.remove(ctx, pods[:min(-missing, podBurst)]...)
}

// failureConditions tell of a refused Pod. The first message stays, since each attempt has another name in it.
func failureConditions(rs *appsv1.ReplicaSet, scaling error) []appsv1.ReplicaSetCondition {
	switch refused := apierrors.IsForbidden(scaling) || apierrors.IsInvalid(scaling) || apierrors.IsBadRequest(scaling); {
	case !refused || apierrors.HasStatusCause(scaling, corev1.NamespaceTerminatingCause):
		return nil
	case len(rs.Status.Conditions) > 0:
		return rs.Status.Conditions
	}
	return []appsv1.ReplicaSetCondition{{
		Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now(), Reason: "FailedCreate", Message: scaling.Error(),
	}}
}
