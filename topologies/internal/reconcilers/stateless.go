package reconcilers

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconbench/reconbench/topologies/internal/objects"
)

// replicaSet returns the reconciler that retires the pods specialized from a pool's earlier revision.
func replicaSet(deps Deps) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		var set appsv1.ReplicaSet
		if err := deps.Client.Get(ctx, req.NamespacedName, &set); err != nil || *set.Spec.Replicas != 0 {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		return reconcile.Result{}, deps.Backends.Poolmgr.RetireSpecialized(ctx, set.Namespace, set.Spec.Selector.MatchLabels)
	})
}

// readyPod returns the reconciler that offers running warm pods to their pool.
func readyPod(deps Deps) reconcile.Reconciler {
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

// refresher returns the reconciler of ConfigMaps or Secrets. It finds an object's users by a live list of every Function
// in the namespace, even when there are none, and refreshes them one by one. A refresh that fails is only logged.
func refresher(deps Deps, in objects.Input) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		if err := deps.Client.Get(ctx, req.NamespacedName, in.New()); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		list, err := deps.Fission.Functions(req.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return reconcile.Result{}, fmt.Errorf("list Functions: %w", err)
		}
		for i := range list.Items {
			fn := &list.Items[i]
			if !slices.Contains(in.Names(fn), req.Name) {
				continue
			}
			if err := deps.Backends.For(fn).Refresh(ctx, fn); err != nil {
				log.FromContext(ctx).Error(err, "Refresh failed", "function", fn.Name)
			}
		}
		return reconcile.Result{}, nil
	})
}

// read returns the reconciler that only reads its object.
func read(deps Deps) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		return reconcile.Result{}, client.IgnoreNotFound(deps.Client.Get(ctx, req.NamespacedName, deps.Object.DeepCopyObject().(client.Object)))
	})
}

// Resync has a reconciler come back to each object of a kind after a period, unless that is 0.
func Resync(inner reconcile.Reconciler, cache client.Reader, kind client.Object, period time.Duration) reconcile.Reconciler {
	if period == 0 {
		return inner
	}
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		result, err := inner.Reconcile(ctx, req)
		if err == nil && result.IsZero() && cache.Get(ctx, req.NamespacedName, kind.DeepCopyObject().(client.Object)) == nil {
			result.RequeueAfter = period
		}
		return result, err
	})
}
