package reconcilers

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconbench/reconbench/internal/syncmap"
	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

// environmentHandler is a backend that cares about Environments.
type environmentHandler interface {
	// ApplyEnvironment gets a nil old on first sight.
	ApplyEnvironment(ctx context.Context, old, env *v1.Environment) error
	DeleteEnvironment(ctx context.Context, env *v1.Environment) error
}

// environment calls its handlers in order.
type environment struct {
	Deps
	handlers []environmentHandler
	memo     syncmap.Map[types.NamespacedName, *v1.Environment]
}

func (r *environment) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	env := &v1.Environment{}
	err := r.Client.Get(ctx, req.NamespacedName, env)
	gone := apierrors.IsNotFound(err)
	if err != nil && !gone {
		return reconcile.Result{}, err
	}
	old, known := r.memo.Get(req.NamespacedName)
	if known && (gone || old.UID != env.UID) {
		for _, handler := range r.handlers {
			if err := handler.DeleteEnvironment(ctx, old); err != nil {
				return reconcile.Result{}, err
			}
		}
	}
	if gone {
		r.memo.Take(req.NamespacedName)
		return reconcile.Result{}, nil
	}
	for _, handler := range r.handlers {
		if err := handler.ApplyEnvironment(ctx, old, env); err != nil {
			return reconcile.Result{}, err
		}
	}
	r.memo.Set(req.NamespacedName, env)
	return reconcile.Result{}, nil
}
