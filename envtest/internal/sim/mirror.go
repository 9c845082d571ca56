package sim

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
)

// writeSyncTimeout bounds the wait for a write to show in a mirror, in case its watch has broken.
const writeSyncTimeout = 30 * time.Second

// object is a pointer to an API type; nil stands for an absent object.
type object interface {
	comparable
	metav1.Object
	runtime.Object
}

// runner is a mirror of any type.
type runner interface {
	run(ctx context.Context)
	synced() <-chan struct{}
}

// mirror is an indexed copy of one resource. Unlike an informer it calls its handlers before
// anyone waiting for a change is woken, so the work that a write causes is queued by then.
type mirror[T object] struct {
	example  T
	source   cache.ListerWatcher
	scope    Scope              // what is outside it is never stored, so no loop acts on it
	keysOf   func(T) []string   // the index keys of an object; may be nil
	trim     func(T)            // drops what nobody reads; may be nil
	handlers []func(old, now T) // never given two objects of different UIDs
	listed   chan struct{}
	once     sync.Once

	mu      sync.RWMutex
	objects map[cache.ObjectName]T
	index   map[string]map[T]struct{}

	applying sync.Mutex // held from a change until its handlers have run
	applied  *sync.Cond
	version  uint64
}

func newMirror[T object](example T, source cache.ListerWatcher, keysOf func(T) []string) *mirror[T] {
	m := &mirror[T]{
		example: example, source: source, keysOf: keysOf, listed: make(chan struct{}),
		objects: map[cache.ObjectName]T{}, index: map[string]map[T]struct{}{},
	}
	m.applied = sync.NewCond(&m.applying)
	return m
}

func (m *mirror[T]) handle(handler func(old, now T)) { m.handlers = append(m.handlers, handler) }

func (m *mirror[T]) run(ctx context.Context) {
	cache.NewReflector(m.source, m.example, reflectorStore[T]{m}, 0).RunWithContext(ctx)
}

func (m *mirror[T]) synced() <-chan struct{} { return m.listed }

func awaitSynced(ctx context.Context, mirrors []runner) error {
	for _, m := range mirrors {
		select {
		case <-m.synced():
		case <-ctx.Done():
			return fmt.Errorf("waiting for the simulator to list the cluster: %w", ctx.Err())
		}
	}
	return nil
}

// get returns a shared object, which must not be changed.
func (m *mirror[T]) get(name cache.ObjectName) (T, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	obj, ok := m.objects[name]
	return obj, ok
}

// find returns the shared objects under any of the index keys, in no order.
func (m *mirror[T]) find(keys ...string) []T {
	m.mu.RLock()
	defer m.mu.RUnlock()
	var found []T
	for _, key := range keys {
		for obj := range m.index[key] {
			found = append(found, obj)
		}
	}
	return found
}

// awaitWrite waits until the mirror has caught up with the apiserver's reply to a write.
func (m *mirror[T]) awaitWrite(ctx context.Context, reply metav1.Object) {
	m.await(ctx, func() bool { return m.version >= parseVersion(reply.GetResourceVersion()) })
}

// awaitChange waits until the mirror no longer holds this version of an object.
func (m *mirror[T]) awaitChange(ctx context.Context, old metav1.Object) {
	m.await(ctx, func() bool {
		now, ok := m.get(cache.MetaObjectToName(old))
		return !ok || now.GetResourceVersion() != old.GetResourceVersion()
	})
}

func (m *mirror[T]) await(ctx context.Context, done func() bool) {
	ctx, cancel := context.WithTimeout(ctx, writeSyncTimeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { m.apply("", func() {}) })
	defer stop()
	m.applying.Lock()
	defer m.applying.Unlock()
	for !done() && ctx.Err() == nil {
		m.applied.Wait()
	}
}

func (m *mirror[T]) apply(version string, change func()) {
	m.applying.Lock()
	defer m.applying.Unlock()
	change()
	m.version = max(m.version, parseVersion(version))
	m.applied.Broadcast()
}

// set stores an object, or removes it when now is nil, and tells the handlers.
func (m *mirror[T]) set(name cache.ObjectName, now T) {
	if !m.scope.holds(name.Namespace) {
		return
	}
	var absent T
	old, existed := m.get(name)
	if now != absent {
		if existed && old.GetUID() != now.GetUID() {
			m.set(name, absent)
			old = absent
		}
		now.SetManagedFields(nil) // an update without them leaves them as they are
		if m.trim != nil {
			m.trim(now)
		}
	} else if !existed {
		return
	}
	m.store(name, old, now)
	for _, handler := range m.handlers {
		handler(old, now)
	}
}

func (m *mirror[T]) store(name cache.ObjectName, old, now T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var absent T
	for _, key := range m.indexKeys(old) {
		removeFrom(m.index, key, old)
	}
	for _, key := range m.indexKeys(now) {
		addTo(m.index, key, now)
	}
	if now == absent {
		delete(m.objects, name)
	} else {
		m.objects[name] = now
	}
}

func (m *mirror[T]) indexKeys(obj T) []string {
	var absent T
	if obj == absent || m.keysOf == nil {
		return nil
	}
	return m.keysOf(obj)
}

// parseVersion reads a resourceVersion, which is etcd's revision. Anything else is 0.
func parseVersion(version string) uint64 {
	revision, _ := strconv.ParseUint(version, 10, 64)
	return revision
}

// latest returns the object a handler was called about.
func latest[T object](old, now T) T {
	var absent T
	if now == absent {
		return old
	}
	return now
}

func addTo[K, V comparable](sets map[K]map[V]struct{}, key K, value V) {
	if sets[key] == nil {
		sets[key] = map[V]struct{}{}
	}
	sets[key][value] = struct{}{}
}

func removeFrom[K, V comparable](sets map[K]map[V]struct{}, key K, value V) {
	if delete(sets[key], value); len(sets[key]) == 0 {
		delete(sets, key)
	}
}
