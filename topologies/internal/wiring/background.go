package wiring

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/util/wait"
)

// runBackground runs the work outside the controllers. Like the controllers it starts once this process leads, so
// adoption and the sweep run beside their initial sync.
func (e *executor) runBackground(ctx context.Context) error {
	var starting, running sync.WaitGroup
	for _, factory := range e.factories {
		factory.Start(ctx.Done())
		defer factory.Shutdown()
		starting.Go(func() { factory.WaitForCacheSync(ctx.Done()) })
	}
	running.Go(func() { e.backends.Poolmgr.RunCleanup(ctx) })
	for executor, backend := range e.backends.ByType {
		note := func(task string, err error) {
			if err != nil && ctx.Err() == nil {
				e.Log.Error(err, task+" failed", "backend", executor)
			}
		}
		starting.Go(func() {
			if e.Config.Adopt {
				note("Adoption", backend.Adopt(ctx))
			}
			for _, namespace := range e.Config.WatchedNamespaces() {
				note("Sweep", backend.Sweep(ctx, namespace))
			}
		})
		if e.Config.Reaper {
			running.Go(func() {
				wait.UntilWithContext(ctx, func(ctx context.Context) { note("Reaper pass", backend.Reap(ctx)) }, e.Config.ReaperInterval)
			})
		}
	}
	starting.Wait()
	e.pending.Add(-1)

	<-ctx.Done()
	e.backends.Poolmgr.Close()
	running.Wait()
	return nil
}
