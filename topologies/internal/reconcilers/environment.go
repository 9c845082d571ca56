package reconcilers

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconbench/reconbench/internal/syncmap"
	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

// PoolResync is how often an Environment is requeued to resync its pool.
const PoolResync = 30 * time.Minute

// EnvironmentHandler is a backend that cares about Environments.
type EnvironmentHandler interface {
	// ApplyEnvironment gets a nil old on first sight.
	ApplyEnvironment(ctx context.Context, old, env *v1.Environment) error
	DeleteEnvironment(ctx context.Context, env *v1.Environment) error
}

// Environment returns a reconciler that calls the handlers in order, and comes back after resync unless that is 0.
func Environment(deps Deps, resync time.Duration, handlers ...EnvironmentHandler) reconcile.Reconciler {
	return &environment{Deps: deps, resync: resync, handlers: handlers}
}

type environment struct {
	Deps
	resync   time.Duration
	handlers []EnvironmentHandler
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
	return reconcile.Result{RequeueAfter: r.resync}, nil
}
