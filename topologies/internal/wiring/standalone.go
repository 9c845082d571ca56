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
	"k8s.io/client-go/kubernetes"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

const factoryResync = 30 * time.Minute

type factoryKey struct {
	executor  v1.ExecutorType
	namespace string
}

// factoryInventory reads workloads from informer factories that stand beside the manager's cache.
type factoryInventory map[factoryKey]informers.SharedInformerFactory

func (f factoryInventory) has(_ context.Context, executor v1.ExecutorType, key types.NamespacedName) (bool, error) {
	factory := f[factoryKey{executor, key.Namespace}]
	_, err := factory.Apps().V1().Deployments().Lister().Deployments(key.Namespace).Get(key.Name)
	if err == nil {
		_, err = factory.Core().V1().Services().Lister().Services(key.Namespace).Get(key.Name)
	}
	return err == nil, client.IgnoreNotFound(err)
}

// addWorkloadFactories makes a factory of Deployments and Services for each type in each namespace. They have no handlers.
func (e *executor) addWorkloadFactories(kube kubernetes.Interface) factoryInventory {
	inventory := factoryInventory{}
	for _, namespace := range e.Config.WatchedNamespaces() {
		for _, executor := range []v1.ExecutorType{v1.ExecutorNewdeploy, v1.ExecutorContainer} {
			selector := objects.ExecutorLabels(executor).String()
			factory := e.addFactory(kube, namespace, factoryResync, func(o *metav1.ListOptions) { o.LabelSelector = selector })
			factory.Apps().V1().Deployments().Informer()
			e.record.informer(ownerStandalone, &appsv1.Deployment{}, namespace, selector)
			factory.Core().V1().Services().Informer()
			e.record.informer(ownerStandalone, &corev1.Service{}, namespace, selector)
			inventory[factoryKey{executor, namespace}] = factory
		}
	}
	return inventory
}

// addEventInformers makes poolmgr's two informers in each namespace, by which pods report on their WebSockets.
func (e *executor) addEventInformers(ctx context.Context, kube kubernetes.Interface) {
	for _, namespace := range e.Config.WatchedNamespaces() {
		for _, report := range []struct {
			reason string
			handle func(context.Context, types.NamespacedName)
		}{
			{"WsConnectionStarted", e.backends.Poolmgr.WebSocketOpened},
			{"NoActiveConnections", e.backends.Poolmgr.ConnectionsClosed},
		} {
			selector := fields.OneTermEqualSelector("reason", report.reason).String()
			factory := e.addFactory(kube, namespace, 0, func(o *metav1.ListOptions) { o.FieldSelector = selector })
			// Only an informer that has stopped refuses a handler.
			_, _ = factory.Core().V1().Events().Informer().AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: func(obj any) {
				if event, ok := obj.(*corev1.Event); ok && event.InvolvedObject.Kind == "Pod" {
					report.handle(ctx, types.NamespacedName{Namespace: event.Namespace, Name: event.InvolvedObject.Name})
				}
			}})
			e.record.listen(e.record.informer(ownerStandalone, &corev1.Event{}, namespace, selector), report.reason)
		}
	}
}

func (e *executor) addFactory(kube kubernetes.Interface, namespace string, resync time.Duration, narrow func(*metav1.ListOptions)) informers.SharedInformerFactory {
	factory := informers.NewSharedInformerFactoryWithOptions(kube, resync, informers.WithNamespace(namespace), informers.WithTweakListOptions(narrow))
	e.factories = append(e.factories, factory)
	return factory
}
