package wiring

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	toolscache "k8s.io/client-go/tools/cache"
)

// addFactories makes the standalone factories in a namespace.
func (e *executor) addFactories(namespace string) error {
	for _, name := range slices.Sorted(maps.Keys(e.Config.Informers)) {
		own := e.Config.Informers[name]
		selector := cmp.Or(own.Labels, labels.Everything()).String()
		factory := e.addFactory(namespace, own.Resync, func(o *metav1.ListOptions) { o.LabelSelector = selector })
		for _, kind := range own.Kinds {
			resource, _ := meta.UnsafeGuessKindToResource(Kinds(nil)[kind])
			if _, err := factory.ForResource(resource); err != nil {
				return fmt.Errorf("the informers %s: %w", name, err)
			}
			e.record.add(InformerRecord{Owner: "standalone", Kind: kind, Namespace: namespace, Selector: selector}, "")
		}
	}
	// In Fission, poolmgr's pods report on their WebSockets in these Events. Here nothing sends one.
	for _, reason := range []string{"WsConnectionStarted", "NoActiveConnections"} {
		selector := fields.OneTermEqualSelector("reason", reason).String()
		factory := e.addFactory(namespace, 0, func(o *metav1.ListOptions) { o.FieldSelector = selector })
		// Only an informer that has stopped refuses a handler.
		_, _ = factory.Core().V1().Events().Informer().AddEventHandler(toolscache.ResourceEventHandlerFuncs{})
		e.record.add(InformerRecord{Owner: "standalone", Kind: "Event", Namespace: namespace, Selector: selector}, reason)
	}
	return nil
}

func (e *executor) addFactory(namespace string, resync time.Duration, narrow func(*metav1.ListOptions)) informers.SharedInformerFactory {
	factory := informers.NewSharedInformerFactoryWithOptions(e.kube, resync, informers.WithNamespace(namespace), informers.WithTweakListOptions(narrow))
	e.factories = append(e.factories, factory)
	return factory
}
