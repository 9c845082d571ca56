package wiring

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

// selectorOf limits the manager's cache of a kind by label. The other kinds have an empty selector.
func selectorOf(kind client.Object) labels.Selector {
	switch kind.(type) {
	case *corev1.Pod:
		return objects.ExecutorLabels(v1.ExecutorPoolmgr).AsSelector()
	case *appsv1.Deployment, *corev1.Service, *autoscalingv2.HorizontalPodAutoscaler:
		// The names are constants, and valid.
		deployed, _ := labels.NewRequirement(objects.ExecutorTypeLabel, selection.In, []string{string(v1.ExecutorNewdeploy), string(v1.ExecutorContainer)})
		return labels.NewSelector().Add(*deployed)
	}
	return labels.Everything()
}

// cacheOptions gives the manager one informer for each kind in each watched namespace.
func (e *executor) cacheOptions() cache.Options {
	limited := []client.Object{&corev1.Pod{}}
	if e.Config.OneCache {
		limited = append(limited, workloadKinds(e.Config)...)
	}
	options := cache.Options{DefaultNamespaces: map[string]cache.Config{}, ByObject: map[client.Object]cache.ByObject{}}
	for _, namespace := range e.Config.WatchedNamespaces() {
		options.DefaultNamespaces[namespace] = cache.Config{}
		for _, kind := range limited {
			options.ByObject[kind] = cache.ByObject{Label: selectorOf(kind)}
			e.record.informer(ownerManager, kind, namespace, selectorOf(kind).String())
		}
	}
	return options
}
