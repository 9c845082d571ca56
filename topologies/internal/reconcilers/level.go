package reconcilers

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

// levelTriggered is the Function reconciler of the three-controller design. It does not know why it was woken, so
// it has the backend compare what is with what should be. It also owns the pools, under keys of their own.
type levelTriggered struct {
	Deps
	pools reconcile.Reconciler
	// owners says whose objects may exist under each name. It holds identities, not specs, and is set before any work,
	// so that a create which failed half-way is torn down too.
	owners functionMemo
}

func (r *levelTriggered) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	if environment, ok := environmentOf(req); ok {
		return r.pools.Reconcile(ctx, environment)
	}
	return reconcile.Result{}, r.reconcileFunction(ctx, req.NamespacedName)
}

func (r *levelTriggered) reconcileFunction(ctx context.Context, key types.NamespacedName) error {
	fn := &v1.Function{}
	err := r.Client.Get(ctx, key, fn)
	gone := apierrors.IsNotFound(err)
	if err != nil && !gone {
		return err
	}
	if old, ok := r.owners.Get(key); ok && (gone || !sameWorkload(old, fn)) {
		if err := r.Backends.For(old).Delete(ctx, old); err != nil {
			return err
		}
		r.owners.Take(key)
	}
	if gone {
		return nil
	}
	if done, err := r.handleFinalizer(ctx, fn, &r.owners); done || err != nil {
		return err
	}
	r.owners.Set(key, identityOf(fn))
	return r.Backends.For(fn).Sync(ctx, fn)
}

// identityOf keeps just what a teardown needs.
func identityOf(fn *v1.Function) *v1.Function {
	identity := &v1.Function{ObjectMeta: metav1.ObjectMeta{Namespace: fn.Namespace, Name: fn.Name, UID: fn.UID}}
	identity.Spec.InvokeStrategy.ExecutionStrategy.ExecutorType = fn.Executor()
	return identity
}
