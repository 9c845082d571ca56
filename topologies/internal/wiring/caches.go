package wiring

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/config"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

// scope limits the manager's cache of one kind by label.
type scope struct {
	kind     client.Object
	selector labels.Selector
}

func scopes(c config.Config) []scope {
	all := []scope{{&corev1.Pod{}, objects.ExecutorLabels(v1.ExecutorPoolmgr).AsSelector()}}
	if !c.OneCache {
		return all
	}
	// The names are constants, and valid.
	deployed, _ := labels.NewRequirement(objects.ExecutorTypeLabel, selection.In, []string{string(v1.ExecutorNewdeploy), string(v1.ExecutorContainer)})
	for _, kind := range workloadKinds(c) {
		all = append(all, scope{kind, labels.NewSelector().Add(*deployed)})
	}
	return all
}

// cacheOptions gives the manager one informer for each kind in each watched namespace.
func (e *executor) cacheOptions() cache.Options {
	options := cache.Options{DefaultNamespaces: map[string]cache.Config{}, ByObject: map[client.Object]cache.ByObject{}}
	for _, namespace := range e.Config.WatchedNamespaces() {
		options.DefaultNamespaces[namespace] = cache.Config{}
		for _, s := range e.scopes {
			e.record.informer(ownerManager, s.kind, namespace, s.selector.String())
		}
	}
	for _, s := range e.scopes {
		options.ByObject[s.kind] = cache.ByObject{Label: s.selector}
	}
	return options
}

func (e *executor) selectorOf(kind client.Object) string {
	for _, s := range e.scopes {
		if kindOf(s.kind) == kindOf(kind) {
			return s.selector.String()
		}
	}
	return ""
}

// managerInventory reads workloads from the manager's cache.
type managerInventory struct{ cache client.Reader }

func (m managerInventory) Has(ctx context.Context, _ v1.ExecutorType, key types.NamespacedName) (bool, error) {
	whole := true
	for _, obj := range []client.Object{&appsv1.Deployment{}, &corev1.Service{}} {
		err := m.cache.Get(ctx, key, obj)
		if client.IgnoreNotFound(err) != nil {
			return false, fmt.Errorf("look up %s %s in the cache: %w", kindOf(obj), key, err)
		}
		whole = whole && err == nil
	}
	return whole, nil
}
