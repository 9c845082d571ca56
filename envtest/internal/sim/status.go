package sim

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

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
		if i := slices.IndexFunc(rs.Status.Conditions, func(c appsv1.ReplicaSetCondition) bool { return c.Type == appsv1.ReplicaSetReplicaFailure }); i >= 0 {
			c := rs.Status.Conditions[i]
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
