package wiring

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/topologies/internal/config"
	"github.com/reconbench/reconbench/topologies/internal/reconcilers"
)

// uses reports whether this process watches a kind, or may read it.
func (e *executor) uses(kind string) bool {
	for _, c := range e.Config.Controllers {
		logic := reconcilers.Of(c)
		if _, watched := c.Watches[kind]; watched || logic.Executor || slices.Contains(logic.Reads, kind) {
			return true
		}
	}
	return false
}

// namespacesOf has an empty name for all of them.
func (e *executor) namespacesOf(kind string) []string {
	switch own := e.Config.Caches[kind].Namespaces; {
	case len(own) == 0:
		return e.Config.WatchedNamespaces()
	case slices.Contains(own, "*"):
		return []string{metav1.NamespaceAll}
	default:
		return lists.Map(own, func(name string) string { return e.Config.NamespacePrefix + name })
	}
}

func each(namespaces []string) map[string]cache.Config {
	configs := map[string]cache.Config{}
	for _, namespace := range namespaces {
		configs[namespace] = cache.Config{}
	}
	return configs
}

// cacheOptions gives the manager one informer for each kind in each of its namespaces, and has it read the others live.
func (e *executor) cacheOptions() (cache.Options, *client.CacheOptions) {
	options := cache.Options{DefaultNamespaces: each(e.Config.WatchedNamespaces()), ByObject: map[client.Object]cache.ByObject{}}
	reads := &client.CacheOptions{Unstructured: true}
	for _, kind := range lists.Filter(slices.Sorted(maps.Keys(e.Config.Caches)), e.uses) {
		c := e.Config.Caches[kind]
		if c.Off {
			reads.DisableFor = append(reads.DisableFor, e.object(kind))
			continue
		}
		transforms := map[string]toolscache.TransformFunc{"strip-managed-fields": cache.TransformStripManagedFields(), "strip-data": stripData}
		own := cache.ByObject{Label: c.Labels, Transform: transforms[c.Transform]}
		if c.Fields != "" {
			own.Field = fields.ParseSelectorOrDie(c.Fields) // It has been checked.
		}
		if len(c.Namespaces) > 0 {
			own.Namespaces = each(e.namespacesOf(kind))
		}
		// Each entry is a cache with goroutines of its own, which a metadata-only watch does not need.
		if !reflect.ValueOf(own).IsZero() {
			options.ByObject[e.object(kind)] = own
		}
		e.recordCache(kind, "")
	}
	return options, reads
}

// recordCache notes the manager's informers of a kind, with a listener if one is named.
func (e *executor) recordCache(kind, listener string) {
	c := e.Config.Caches[kind]
	for _, namespace := range e.namespacesOf(kind) {
		e.record.add(InformerRecord{
			Owner: "manager", Kind: kind, Namespace: namespace, Lazy: true, MetadataOnly: c.MetadataOnly, Transform: strings.TrimPrefix(c.Transform, "none"),
			Selector: strings.Trim(cmp.Or(c.Labels, labels.Everything()).String()+","+c.Fields, ","),
		}, listener)
	}
}

func stripData(obj any) (any, error) {
	switch o := obj.(type) {
	case *corev1.Secret:
		o.Data = nil
	case *corev1.ConfigMap:
		o.Data, o.BinaryData = nil, nil
	}
	return obj, nil
}

// metadataClient reads only the identity and the version of a kind whose cache is metadata-only. A read of the whole
// object would start a second informer.
type metadataClient struct {
	client.Client
	caches map[string]config.Cache
}

func (c metadataClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, options ...client.GetOption) error {
	gvk, err := c.GroupVersionKindFor(obj)
	if err != nil || !c.caches[gvk.Kind].MetadataOnly {
		return c.Client.Get(ctx, key, obj, options...)
	}
	partial := &metav1.PartialObjectMetadata{}
	partial.SetGroupVersionKind(gvk)
	err = c.Client.Get(ctx, key, partial, options...)
	obj.SetUID(partial.UID)
	obj.SetResourceVersion(partial.ResourceVersion)
	return err
}
