package wiring

import (
	"context"
	"fmt"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/config"
)

// register adds a controller to the manager and to the record.
func (e *executor) register(ctx context.Context, mgr manager.Manager, d declaration) error {
	for _, in := range d.indexes {
		if err := mgr.GetFieldIndexer().IndexField(ctx, &v1.Function{}, in.Field, in.Names); err != nil {
			return fmt.Errorf("index Functions by %s: %w", in.Field, err)
		}
	}
	ctl, err := controller.New(d.name, mgr, controller.Options{
		Reconciler:              d.reconciler,
		MaxConcurrentReconciles: d.workers,
		UsePriorityQueue:        new(e.Config.Queue == config.PriorityQueue),
		SkipNameValidation:      new(true), // Names are process-global, and a process may serve more than once.
	})
	if err != nil {
		return fmt.Errorf("create controller %s: %w", d.name, err)
	}
	record := ControllerRecord{Name: d.name, Workers: d.workers, Queue: string(e.Config.Queue)}
	for _, w := range d.watches {
		e.pending.Add(1)
		events := source.Kind(mgr.GetCache(), w.kind, w.handler, w.filter.Predicate)
		if err := ctl.Watch(countedSource{events, &e.pending}); err != nil {
			return fmt.Errorf("make %s watch %s: %w", d.name, kindOf(w.kind), err)
		}
		record.Watches = append(record.Watches, WatchRecord{Kind: kindOf(w.kind), Handler: w.route, Predicate: w.filter.Name})
		for _, namespace := range e.Config.WatchedNamespaces() {
			e.record.listen(e.record.informer(ownerManager, w.kind, namespace, selectorOf(w.kind).String()), d.name)
		}
	}
	e.record.Controllers = append(e.record.Controllers, record)
	return nil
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
