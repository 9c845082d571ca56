package wiring

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/config"
	"github.com/reconbench/reconbench/topologies/internal/objects"
	"github.com/reconbench/reconbench/topologies/internal/reconcilers"
)

// register adds a controller to the manager and to the record.
func (e *executor) register(ctx context.Context, mgr manager.Manager, deps reconcilers.Deps, name string) error {
	c := e.Config.Controllers[name]
	logic := reconcilers.Of(c)
	deps.Own, deps.Object = c, e.object(logic.Kind)
	ctl, err := controller.New(name, mgr, controller.Options{
		Reconciler:              reconcilers.Resync(logic.New(deps), deps.Client, deps.Object, c.Resync),
		MaxConcurrentReconciles: c.Workers,
		UsePriorityQueue:        new(c.Queue == "priority"),
		RateLimiter:             rateLimiter(c.RateLimit),
		SkipNameValidation:      new(true), // Names are process-global, and a process may serve more than once.
	})
	if err != nil {
		return fmt.Errorf("create controller %s: %w", name, err)
	}
	record := ControllerRecord{Name: name, Workers: c.Workers, Queue: c.Queue, Process: e.Process}
	kinds := slices.Sorted(maps.Keys(c.Watches))
	if i := slices.Index(kinds, logic.Kind); i > 0 {
		kinds = slices.Insert(slices.Delete(kinds, i, i+1), 0, logic.Kind)
	}
	for _, kind := range kinds {
		w, watched := c.Watches[kind], e.object(kind)
		// Left to the controller, a missing CRD shows only as a time-out two minutes later.
		gvk := watched.GetObjectKind().GroupVersionKind()
		if _, err := mgr.GetRESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version); meta.IsNoMatchError(err) {
			return fmt.Errorf("install the %s CRD first: %w", kind, err)
		}
		route, err := e.handler(ctx, mgr, deps, kind)
		if err == nil {
			e.pending.Add(1)
			err = ctl.Watch(countedSource{source.Kind(mgr.GetCache(), watched, route, reconcilers.Filters(kind)[w.Predicate]), &e.pending})
		}
		if err != nil {
			return fmt.Errorf("make %s watch %s: %w", name, kind, err)
		}
		record.Watches = append(record.Watches, WatchRecord{Kind: kind, Handler: w.Handler, Predicate: w.Predicate})
		e.recordCache(kind, name)
	}
	e.record.Controllers = append(e.record.Controllers, record)
	return nil
}

// Inputs has, by kind, what a Function can refer to.
func Inputs() map[string]objects.Input {
	return map[string]objects.Input{"Environment": objects.Environments(), "ConfigMap": objects.ConfigMaps(), "Secret": objects.Secrets()}
}

func (e *executor) handler(ctx context.Context, mgr manager.Manager, deps reconcilers.Deps, kind string) (handler.EventHandler, error) {
	in := Inputs()[kind]
	users := reconcilers.Users(deps.Client, in)
	switch deps.Own.Watches[kind].Handler {
	case "self":
		return &handler.EnqueueRequestForObject{}, nil
	case "owner": // The handler that the builder's Owns installs.
		return handler.EnqueueRequestForOwner(e.scheme, mgr.GetRESTMapper(), deps.Object, handler.OnlyControllerOwner()), nil
	case "function-by-labels":
		return handler.EnqueueRequestsFromMapFunc(reconcilers.FunctionByLabels), nil
	case "pool-and-users":
		users = reconcilers.PoolAndUsers(deps.Client)
	}
	if slices.Contains(e.indexed, kind) {
		return handler.EnqueueRequestsFromMapFunc(users), nil
	}
	e.indexed = append(e.indexed, kind)
	return handler.EnqueueRequestsFromMapFunc(users), mgr.GetFieldIndexer().IndexField(ctx, &v1.Function{}, in.Field, in.Names)
}

// rateLimiter returns nil for controller-runtime's default.
func rateLimiter(l *config.RateLimit) workqueue.TypedRateLimiter[reconcile.Request] {
	if l == nil {
		return nil
	}
	return workqueue.NewTypedMaxOfRateLimiter(
		workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](l.BaseDelay, l.MaxDelay),
		&workqueue.TypedBucketRateLimiter[reconcile.Request]{Limiter: rate.NewLimiter(cmp.Or(rate.Limit(l.QPS), rate.Inf), 1)})
}

// countedSource tells readiness when it has synced. A controller starts its workers as its last source does.
type countedSource struct {
	source.SyncingSource
	pending *atomic.Int32
}

func (s countedSource) WaitForSync(ctx context.Context) error {
	err := s.SyncingSource.WaitForSync(ctx)
	if err == nil && ctx.Err() == nil {
		s.pending.Add(-1)
	}
	return err
}

func (s countedSource) String() string { return fmt.Sprint(s.SyncingSource) }
