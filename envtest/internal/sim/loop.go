package sim

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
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

// tasks are the simulator's goroutines.
type tasks struct {
	sync.WaitGroup
	life    context.Context
	listed  chan struct{} // closed once the mirrors are filled; the loops wait for it
	pending atomic.Int32  // the keys of all loops that are due or in hand
}

// syncFunc brings one item up to date, and may ask to be called again after a while, which counts as work.
type syncFunc[T any] func(ctx context.Context, item T) (again time.Duration, err error)

// loop is a work queue with workers that counts its pending work.
type loop[K comparable] struct {
	tasks *tasks
	sync  syncFunc[K]
	queue workqueue.TypedDelayingInterface[K]

	mu       sync.Mutex
	due      sets.Set[K]
	failures map[K]int
}

// objectLoop is a loop over the names of one mirror's objects.
type objectLoop = loop[cache.ObjectName]

func newLoop[K comparable](t *tasks, sync syncFunc[K]) *loop[K] {
	l := &loop[K]{tasks: t, sync: sync, queue: workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[K]{}), due: sets.New[K](), failures: map[K]int{}}
	context.AfterFunc(t.life, l.queue.ShutDown)
	for range loopWorkers {
		t.Go(func() {
			<-t.listed
			for l.next(t.life) {
			}
		})
	}
	return l
}

// reconcile returns a loop that syncs each object of a mirror whenever it changes.
func reconcile[T object](t *tasks, m mirror[T], sync syncFunc[T]) *objectLoop {
	l := newLoop(t, func(ctx context.Context, name cache.ObjectName) (time.Duration, error) {
		if obj, ok := m.get(name); ok {
			return sync(ctx, obj)
		}
		return 0, nil
	})
	m.handle(func(old, now T) { wake(l, latest(old, now)) })
	return l
}

// unlessDeleted spares a syncFunc the objects that are being deleted.
func unlessDeleted[T object](sync syncFunc[T]) syncFunc[T] {
	return func(ctx context.Context, obj T) (time.Duration, error) {
		if obj.GetDeletionTimestamp() != nil {
			return 0, nil
		}
		return sync(ctx, obj)
	}
}

func wake[T metav1.Object](l *objectLoop, objects ...T) {
	for _, obj := range objects {
		l.add(cache.MetaObjectToName(obj))
	}
}

func (l *loop[K]) add(key K) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.schedule(key, 0)
}

// remind has a key synced again after a while that does not count as work, such as a Job's time to live.
func (l *loop[K]) remind(key K, after time.Duration) { l.queue.AddAfter(key, after) }

// retryFailed cuts short the wait of the keys that have failed, for when what they lacked may have come.
func (l *loop[K]) retryFailed() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key := range l.failures {
		l.schedule(key, 0)
	}
	clear(l.failures)
}

// schedule counts a key as work until its next sync. It needs the lock.
func (l *loop[K]) schedule(key K, after time.Duration) {
	if !l.due.Has(key) {
		l.due.Insert(key)
		l.tasks.pending.Add(1)
	}
	l.queue.AddAfter(key, after)
}

func (l *loop[K]) next(ctx context.Context) bool {
	key, shutDown := l.queue.Get()
	if shutDown || ctx.Err() != nil {
		return false
	}
	defer l.queue.Done(key)
	l.mu.Lock()
	if !l.due.Has(key) { // otherwise its count passes to this sync
		l.tasks.pending.Add(1)
	}
	l.due.Delete(key)
	l.mu.Unlock()
	defer l.tasks.pending.Add(-1)

	again, err := l.sync(ctx, key)

	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil {
		delete(l.failures, key)
	} else {
		again = min(firstBackoff<<min(l.failures[key], 16), maxBackoff)
		l.failures[key]++
	}
	if l.failures[key] > maxBusyRetries {
		l.remind(key, again)
	} else if again > 0 {
		l.schedule(key, again)
	}
	return true
}
