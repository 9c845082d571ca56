package reconcilers

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconbench/reconbench/topologies/internal/objects"
)

// ReplicaSet returns the reconciler that retires the pods specialized from a pool's earlier revision.
func ReplicaSet(deps Deps) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		var set appsv1.ReplicaSet
		if err := deps.Client.Get(ctx, req.NamespacedName, &set); err != nil || *set.Spec.Replicas != 0 {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		return reconcile.Result{}, deps.Backends.Poolmgr.RetireSpecialized(ctx, set.Namespace, set.Spec.Selector.MatchLabels)
	})
}

// ReadyPod returns the reconciler that offers running warm pods to their pool.
func ReadyPod(deps Deps) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		var pod corev1.Pod
		if err := deps.Client.Get(ctx, req.NamespacedName, &pod); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		if isWarm(&pod) && objects.IsActive(&pod) && pod.Status.Phase == corev1.PodRunning {
			deps.Backends.Poolmgr.OfferPod(&pod)
		}
		return reconcile.Result{}, nil
	})
}
