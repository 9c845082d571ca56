package wiring

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	toolscache "k8s.io/client-go/tools/cache"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

const factoryResync = 30 * time.Minute

// addWorkloadFactories makes a factory of Deployments and Services for each type in each namespace. They stand beside
// the manager's cache, and have no handlers.
func (e *executor) addWorkloadFactories() {
	for _, namespace := range e.Config.WatchedNamespaces() {
		for _, executor := range []v1.ExecutorType{v1.ExecutorNewdeploy, v1.ExecutorContainer} {
			selector := objects.ExecutorLabels(executor).String()
			factory := e.addFactory(namespace, factoryResync, func(o *metav1.ListOptions) { o.LabelSelector = selector })
			factory.Apps().V1().Deployments().Informer()
			e.record.informer(ownerStandalone, &appsv1.Deployment{}, namespace, selector)
			factory.Core().V1().Services().Informer()
			e.record.informer(ownerStandalone, &corev1.Service{}, namespace, selector)
		}
	}
}

// addEventInformer makes one of the informers by which poolmgr's pods report on their WebSockets.
func (e *executor) addEventInformer(ctx context.Context, namespace, reason string, handle func(context.Context, types.NamespacedName)) {
	selector := fields.OneTermEqualSelector("reason", reason).String()
	factory := e.addFactory(namespace, 0, func(o *metav1.ListOptions) { o.FieldSelector = selector })
	// Only an informer that has stopped refuses a handler.
	_, _ = factory.Core().V1().Events().Informer().AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: func(obj any) {
		if event, ok := obj.(*corev1.Event); ok && event.InvolvedObject.Kind == "Pod" {
			handle(ctx, types.NamespacedName{Namespace: event.Namespace, Name: event.InvolvedObject.Name})
		}
	}})
	e.record.listen(e.record.informer(ownerStandalone, &corev1.Event{}, namespace, selector), reason)
}

func (e *executor) addFactory(namespace string, resync time.Duration, narrow func(*metav1.ListOptions)) informers.SharedInformerFactory {
	factory := informers.NewSharedInformerFactoryWithOptions(e.kube, resync, informers.WithNamespace(namespace), informers.WithTweakListOptions(narrow))
	e.factories = append(e.factories, factory)
	return factory
}
