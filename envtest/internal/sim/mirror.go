package sim

import (
	"cmp"
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/reconbench/reconbench/envtest/internal/kube"
)

// object is a pointer to an API type; nil stands for an absent object.
type object interface {
	comparable
	metav1.Object
	runtime.Object
}

// mirror is an indexed copy of one resource, and the way to write to it. The objects that it returns are shared, and
// must not be changed.
type mirror[T object] struct {
	*store
	group rest.Interface // for creates and updates; nil unless T is built in
}

// newMirror files each object under the index keys that keysOf gives, which may be nil.
func newMirror[T object](c *cluster, k kube.Kind, example T, source *cache.ListWatch, keysOf func(T) []string) mirror[T] {
	return mirror[T]{store: &store{
		kind: k, client: c.Metadata.Resource(k.Resource), source: source, example: example, scope: c.Scope,
		objects: newIndex(keysOf), applied: sync.NewCond(&sync.Mutex{}),
	}}
}

// metadataMirror keeps only what the collector reads.
func (c *cluster) metadataMirror(k kube.Kind) mirror[*metav1.PartialObjectMetadata] {
	m := newMirror(c, k, &metav1.PartialObjectMetadata{}, listWatch(c.Metadata.Resource(k.Resource)), nil)
	m.trim = func(obj metav1.Object) {
		obj.SetLabels(nil)
		obj.SetAnnotations(nil)
	}
	return m
}

// listWatcher is the reading half of a client.
type listWatcher[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

func listWatch[L runtime.Object](client listWatcher[L]) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc:  func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return client.List(ctx, o) },
		WatchFuncWithContext: client.Watch,
	}
}

func (m mirror[T]) handle(handler func(old, now T)) {
	m.handlers = append(m.handlers, func(old, now metav1.Object) {
		typedOld, _ := old.(T)
		typedNow, _ := now.(T)
		handler(typedOld, typedNow)
	})
}

// latest returns the object a handler was called about.
func latest[T comparable](old, now T) T { return cmp.Or(now, old) }

func (m mirror[T]) get(name cache.ObjectName) (T, bool) { return get[T](m.objects, name.String()) }

// find returns the objects under any of the index keys, in no order.
func (m mirror[T]) find(keys ...string) []T { return find[T](m.objects, keys...) }

const indexName = "keys"

func newIndex[T any](keysOf func(T) []string) cache.ThreadSafeStore {
	indexers := cache.Indexers{}
	if keysOf != nil {
		indexers[indexName] = func(item any) ([]string, error) { return keysOf(item.(T)), nil }
	}
	return cache.NewThreadSafeStore(indexers, cache.Indices{})
}

func get[T any](index cache.ThreadSafeStore, key string) (T, bool) {
	item, _ := index.Get(key)
	typed, ok := item.(T)
	return typed, ok
}

func find[T any](index cache.ThreadSafeStore, keys ...string) (found []T) {
	for _, key := range keys {
		items, _ := index.ByIndex(indexName, key) // fails only where there are no keys
		for _, item := range items {
			found = append(found, item.(T))
		}
	}
	return found
}
