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
		attempt := func(ctx context.Context, task string, do func(context.Context) error) {
			if err := do(ctx); err != nil && ctx.Err() == nil {
				e.Log.Error(err, task+" failed", "backend", executor)
			}
		}
		starting.Go(func() {
			if e.Config.Adopt {
				attempt(ctx, "Adoption", backend.Adopt)
			}
			attempt(ctx, "Sweep", backend.Sweep)
		})
		if e.Config.Reaper {
			running.Go(func() {
				wait.UntilWithContext(ctx, func(ctx context.Context) { attempt(ctx, "Reaper pass", backend.Reap) }, e.Config.ReaperInterval)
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
