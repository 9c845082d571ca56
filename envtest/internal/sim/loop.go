package sim

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
)

const (
	loopWorkers  = 8
	firstBackoff = 5 * time.Millisecond
	maxBackoff   = 10 * time.Second
	// maxBusyRetries is how often a key may fail in a row and still count as pending work, so that
	// a write the apiserver always refuses does not keep the simulator busy for ever.
	maxBusyRetries = 8
)

// syncFunc brings one key up to date, and may ask to be called again after a while.
type syncFunc[K comparable] func(ctx context.Context, key K) (again time.Duration, err error)

// loop is a work queue with workers that knows exactly when it is idle.
type loop[K comparable] struct {
	tasks *tasks
	sync  syncFunc[K]
	queue workqueue.TypedInterface[K]

	mu        sync.Mutex
	queued    map[K]struct{}
	running   int
	timers    map[K]*time.Timer // keys that are due later
	uncounted map[K]struct{}    // those of them that are not pending work
	failures  map[K]int
	busy      bool
}

func newLoop[K comparable](t *tasks, sync syncFunc[K]) *loop[K] {
	return &loop[K]{
		tasks: t, sync: sync, queue: workqueue.NewTyped[K](),
		queued: map[K]struct{}{}, timers: map[K]*time.Timer{}, uncounted: map[K]struct{}{}, failures: map[K]int{},
	}
}

func (l *loop[K]) add(key K) {
	l.change(func() {
		if !l.queue.ShuttingDown() {
			l.queued[key] = struct{}{}
			l.queue.Add(key)
		}
	})
}

// retryFailed cuts short the wait of the keys that have failed, for when what they lacked may have come.
func (l *loop[K]) retryFailed() {
	l.mu.Lock()
	keys := slices.Collect(maps.Keys(l.failures))
	clear(l.failures)
	l.mu.Unlock()
	for _, key := range keys {
		l.add(key)
	}
}

// change edits the loop's state, and keeps the count of busy loops in step.
func (l *loop[K]) change(edit func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	edit()
	busy := len(l.queued)+l.running+len(l.timers)-len(l.uncounted) > 0
	switch {
	case busy && !l.busy:
		l.tasks.busyLoops.Add(1)
	case l.busy && !busy:
		l.tasks.busyLoops.Add(-1)
	}
	l.busy = busy
}

func (l *loop[K]) start(ctx context.Context) {
	for range loopWorkers {
		l.tasks.Go(func() {
			for l.next(ctx) {
			}
		})
	}
	l.tasks.Go(func() {
		<-ctx.Done()
		l.change(func() {
			l.queue.ShutDown()
			clear(l.queued)
			for key := range l.timers {
				l.cancelTimer(key)
			}
		})
	})
}

func (l *loop[K]) next(ctx context.Context) bool {
	key, shutDown := l.queue.Get()
	if shutDown || ctx.Err() != nil {
		return false
	}
	defer l.queue.Done(key)
	l.change(func() {
		delete(l.queued, key)
		l.cancelTimer(key)
		l.running++
	})
	again, err := l.sync(ctx, key)
	l.change(func() {
		l.running--
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			delete(l.failures, key)
		} else {
			again = min(firstBackoff<<min(l.failures[key], 16), maxBackoff)
			l.failures[key]++
		}
		if again > 0 {
			l.setTimer(key, again, l.failures[key] <= maxBusyRetries)
		}
	})
	return true
}

// remind has a key synced again after a while that does not count as work, such as a Job's time to live.
// It is for the key's own sync, and lapses with the next one, or if this one asks to be called again.
func (l *loop[K]) remind(key K, after time.Duration) {
	l.change(func() {
		if !l.queue.ShuttingDown() {
			l.setTimer(key, after, false)
		}
	})
}

func (l *loop[K]) setTimer(key K, after time.Duration, counted bool) {
	l.cancelTimer(key)
	l.timers[key] = time.AfterFunc(after, func() { l.add(key) })
	if !counted {
		l.uncounted[key] = struct{}{}
	}
}

func (l *loop[K]) cancelTimer(key K) {
	if timer, ok := l.timers[key]; ok {
		timer.Stop()
		delete(l.timers, key)
		delete(l.uncounted, key)
	}
}
