// Package reconcilers routes events to the backends: the reconcilers, predicates and mappings that topologies choose from.
package reconcilers

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconbench/reconbench/internal/syncmap"
	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/backend"
	"github.com/reconbench/reconbench/topologies/internal/config"
)

// Deps is what the reconcilers work with.
type Deps struct {
	Config   config.Config
	Client   client.Client // the manager's: reads come from its cache
	Live     client.Reader
	Kube     kubernetes.Interface
	Fission  *backend.Fission
	Backends backend.Set
	// Own is the controller that the reconciler is for, and Object an empty one of the kind that its requests name.
	Own    *config.Controller
	Object client.Object
	// Ended is closed as the process ends.
	Ended <-chan struct{}
	// Shared is the one reconciler of all controllers that have function-shared.
	Shared reconcile.Reconciler
}

// functionMemo holds the last Function that was reconciled successfully under each name.
type functionMemo = syncmap.Map[types.NamespacedName, *v1.Function]

// readFunction returns nil for a Function that is gone, having torn down what the memo held of it. The memo is dropped
// first, as in Fission, so a teardown that fails here is not tried again.
func (d Deps) readFunction(ctx context.Context, key types.NamespacedName, memo *functionMemo) (*v1.Function, error) {
	fn := &v1.Function{}
	switch err := d.Client.Get(ctx, key, fn); {
	case err == nil:
		return fn, nil
	case !apierrors.IsNotFound(err):
		return nil, err
	}
	if old, ok := memo.Take(key); ok {
		return nil, d.Backends.For(old).Delete(ctx, old)
	}
	return nil, nil
}

// sameWorkload reports whether two versions of a Function share their objects.
func sameWorkload(a, b *v1.Function) bool { return a.UID == b.UID && a.Executor() == b.Executor() }

// perType is one of three Function reconcilers, each of which sees every Function and acts on its own type.
type perType struct {
	Deps
	executor v1.ExecutorType
	memo     functionMemo
}

func (r *perType) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	fn, err := r.readFunction(ctx, req.NamespacedName, &r.memo)
	if fn == nil {
		return reconcile.Result{}, err
	}
	old, known := r.memo.Get(req.NamespacedName)
	own := fn.Executor() == r.executor
	// Only poolmgr notices that a name now belongs to another Function. The other two take that for an update.
	if known && (!own || r.executor == v1.ExecutorPoolmgr && old.UID != fn.UID) {
		if err := r.Backends.For(old).Delete(ctx, old); err != nil {
			return reconcile.Result{}, err
		}
		r.memo.Take(req.NamespacedName)
		known = false
	}
	switch {
	case !own:
		return reconcile.Result{}, nil
	case known:
		err = r.Backends.For(fn).Update(ctx, old, fn)
	default:
		err = r.Backends.For(fn).Create(ctx, fn)
	}
	if err == nil {
		r.memo.Set(req.NamespacedName, fn)
	}
	return reconcile.Result{}, err
}

// merged is the one Function reconciler that dispatches to all three backends.
type merged struct {
	Deps
	heals bool
	memo  functionMemo
}

func (r *merged) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	fn, err := r.readFunction(ctx, req.NamespacedName, &r.memo)
	if fn == nil {
		return reconcile.Result{}, err
	}
	if done, err := r.handleFinalizer(ctx, fn, &r.memo); done || err != nil {
		return reconcile.Result{}, err
	}
	if err := r.apply(ctx, fn); err != nil {
		return reconcile.Result{}, err
	}
	r.memo.Set(req.NamespacedName, fn)
	return reconcile.Result{}, nil
}

func (r *merged) apply(ctx context.Context, fn *v1.Function) error {
	target := r.Backends.For(fn)
	old, known := r.memo.Get(client.ObjectKeyFromObject(fn))
	if !known {
		return target.Create(ctx, fn)
	}
	if !sameWorkload(old, fn) {
		if err := r.Backends.For(old).Delete(ctx, old); err != nil {
			return err
		}
		return target.Create(ctx, fn)
	}
	if r.heals {
		if err := target.Repair(ctx, fn); err != nil {
			return err
		}
	}
	return target.Update(ctx, old, fn)
}

// Shared returns one reconciler, with one memo, for three Function controllers that each get only their own type.
// After a type switch, the new type's controller finds the old workload in the memo.
func Shared(deps Deps) reconcile.Reconciler { return &shared{merged: merged{Deps: deps}} }

type shared struct {
	merged
	// busy holds a channel for each Function in hand. A queue keeps only its own workers off one key.
	busy syncmap.Map[types.NamespacedName, chan struct{}]
}

func (r *shared) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	done := make(chan struct{})
	for {
		other, mine := r.busy.Add(req.NamespacedName, done)
		if mine {
			break
		}
		<-other
	}
	defer close(done)
	defer r.busy.Take(req.NamespacedName)
	return r.merged.Reconcile(ctx, req)
}
