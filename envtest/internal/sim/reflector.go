package sim

import (
	"context"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// listWatcher is the reading half of a typed client.
type listWatcher[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

func listWatch[L runtime.Object](client listWatcher[L]) cache.ListerWatcher {
	return plainListWatch{&cache.ListWatch{
		ListWithContextFunc:  func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return client.List(ctx, o) },
		WatchFuncWithContext: client.Watch,
	}}
}

// plainListWatch opts out of streamed lists, which an older etcd refuses and which back off for
// a second on a resource whose watch cache is still cold.
type plainListWatch struct{ *cache.ListWatch }

func (plainListWatch) IsWatchListSemanticsUnSupported() bool { return true }

// reflectorStore lets a reflector fill a mirror.
type reflectorStore[T object] struct{ *mirror[T] }

func (s reflectorStore[T]) Add(item any) error { return s.Update(item) }

func (s reflectorStore[T]) Update(item any) error {
	obj := item.(T)
	s.apply(obj.GetResourceVersion(), func() { s.set(cache.MetaObjectToName(obj), obj) })
	return nil
}

func (s reflectorStore[T]) Delete(item any) error {
	var absent T
	obj := item.(T)
	s.apply(obj.GetResourceVersion(), func() { s.set(cache.MetaObjectToName(obj), absent) })
	return nil
}

func (s reflectorStore[T]) Replace(items []any, version string) error {
	s.replace(items, version)
	return nil
}

func (reflectorStore[T]) Resync() error { return nil }

func (m *mirror[T]) replace(items []any, version string) {
	m.apply(version, func() {
		gone := maps.Clone(m.objects) // only changed inside apply
		for _, item := range items {
			obj := item.(T)
			delete(gone, cache.MetaObjectToName(obj))
			m.set(cache.MetaObjectToName(obj), obj)
		}
		var absent T
		for name := range gone {
			m.set(name, absent)
		}
	})
	m.once.Do(func() { close(m.listed) })
}
