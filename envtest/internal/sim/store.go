package sim

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"

	"github.com/reconbench/reconbench/envtest/internal/kube"
)

// store is the part of a mirror that does not depend on its type. A reflector fills it. Unlike an informer it calls its
// handlers before anyone waiting for a change is woken, so the work that a write causes is queued by then.
type store struct {
	kind     kube.Kind
	client   metadata.Getter
	source   *cache.ListWatch
	example  runtime.Object
	scope    Scope                          // what is outside it is never stored, so no loop acts on it
	trim     func(metav1.Object)            // drops what nobody reads; may be nil
	handlers []func(old, now metav1.Object) // never given two objects of different UIDs
	objects  cache.ThreadSafeStore

	applied *sync.Cond // locked from a change until its handlers have run
	version uint64
	listed  bool
}

// plainListWatch opts out of streamed lists, which an older etcd refuses and which back off for
// a second on a resource whose watch cache is still cold.
type plainListWatch struct{ *cache.ListWatch }

func (plainListWatch) IsWatchListSemanticsUnSupported() bool { return true }

func (s *store) run(ctx context.Context) {
	cache.NewReflector(plainListWatch{s.source}, s.example, s, 0).RunWithContext(ctx)
}

func (s *store) Resync() error { return nil }

func (s *store) Add(item any) error { return s.Update(item) }

func (s *store) Update(item any) error {
	obj := item.(metav1.Object)
	s.apply(obj.GetResourceVersion(), func() { s.set(obj) })
	return nil
}

func (s *store) Delete(item any) error {
	obj := item.(metav1.Object)
	s.apply(obj.GetResourceVersion(), func() { s.drop(keyOf(obj)) })
	return nil
}

func (s *store) Replace(items []any, version string) error {
	s.apply(version, func() {
		gone := sets.New(s.objects.ListKeys()...)
		for _, item := range items {
			obj := item.(metav1.Object)
			gone.Delete(keyOf(obj))
			s.set(obj)
		}
		for key := range gone {
			s.drop(key)
		}
		s.listed = true
	})
	return nil
}

func (s *store) apply(version string, change func()) {
	s.applied.L.Lock()
	defer s.applied.L.Unlock()
	change()
	s.version = max(s.version, kube.ParseVersion(version))
	s.applied.Broadcast()
}

func (s *store) set(now metav1.Object) {
	if !s.scope.holds(now.GetNamespace()) {
		return
	}
	key := keyOf(now)
	old, existed := get[metav1.Object](s.objects, key)
	if existed && old.GetUID() != now.GetUID() {
		s.drop(key)
		old = nil
	}
	now.SetManagedFields(nil) // an update without them leaves them as they are
	if s.trim != nil {
		s.trim(now)
	}
	s.objects.Update(key, now)
	for _, handler := range s.handlers {
		handler(old, now)
	}
}

func (s *store) drop(key string) {
	if old, ok := get[metav1.Object](s.objects, key); ok {
		s.objects.Delete(key)
		for _, handler := range s.handlers {
			handler(old, nil)
		}
	}
}

// await returns when a condition holds, which it checks between changes, or when ctx ends.
func (s *store) await(ctx context.Context, done func() bool) {
	stop := context.AfterFunc(ctx, func() { s.apply("", func() {}) })
	defer stop()
	s.applied.L.Lock()
	defer s.applied.L.Unlock()
	for !done() && ctx.Err() == nil {
		s.applied.Wait()
	}
}

func keyOf(obj metav1.Object) string { return cache.MetaObjectToName(obj).String() }
