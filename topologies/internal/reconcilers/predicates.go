package reconcilers

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

// Filter is a predicate with a name for the topology map.
type Filter struct {
	Name string
	predicate.Predicate
}

// Generation passes creates, deletes and changes of spec.
func Generation() Filter { return Filter{"generation changed", predicate.GenerationChangedPredicate{}} }

// GenerationOfType is Generation for the Functions that now have one type.
func GenerationOfType(executor v1.ExecutorType) Filter {
	own := predicate.NewPredicateFuncs(func(obj client.Object) bool { return obj.(*v1.Function).Executor() == executor })
	return Filter{string(executor) + " and generation changed", predicate.And(own, Generation().Predicate)}
}

// GenerationOrTerminating also passes every update of an object that is being deleted.
func GenerationOrTerminating() Filter {
	terminating := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return e.ObjectNew.GetDeletionTimestamp() != nil }}
	return Filter{"generation changed or terminating", predicate.Or(Generation().Predicate, terminating)}
}

// Version passes everything but a resync.
func Version() Filter {
	return Filter{"resourceVersion changed", predicate.ResourceVersionChangedPredicate{}}
}

// UpdatesOnly passes real updates, and neither creates nor deletes.
func UpdatesOnly() Filter {
	return Filter{"updates only", predicate.Funcs{
		CreateFunc: never[event.CreateEvent], DeleteFunc: never[event.DeleteEvent], GenericFunc: never[event.GenericEvent],
		UpdateFunc: Version().Update,
	}}
}

// DeletesOnly passes deletes.
func DeletesOnly() Filter {
	return Filter{"deletes only", predicate.Funcs{
		CreateFunc: never[event.CreateEvent], UpdateFunc: never[event.UpdateEvent], GenericFunc: never[event.GenericEvent],
	}}
}

// DeletesAndEdits passes deletes, and updates of what the executor owns or of the replica count. Status does not pass.
func DeletesAndEdits() Filter {
	return Filter{"deletes and edits", predicate.Funcs{
		CreateFunc: never[event.CreateEvent], GenericFunc: never[event.GenericEvent],
		UpdateFunc: func(e event.UpdateEvent) bool {
			return replicasOf(e.ObjectOld) != replicasOf(e.ObjectNew) || objects.Content(e.ObjectOld) != objects.Content(e.ObjectNew)
		},
	}}
}

// PoolGeneration is Generation for the objects of pools alone.
func PoolGeneration() Filter {
	return Filter{"poolmgr and generation changed", predicate.And(predicate.NewPredicateFuncs(isPooled), Generation().Predicate)}
}

// WarmPods passes every event of a pool's pod that is not specialized.
func WarmPods() Filter { return Filter{"poolmgr and managed", predicate.NewPredicateFuncs(isWarm)} }

func never[E any](E) bool { return false }

func isPooled(obj client.Object) bool {
	return obj.GetLabels()[objects.ExecutorTypeLabel] == string(v1.ExecutorPoolmgr)
}

func isWarm(obj client.Object) bool {
	return isPooled(obj) && obj.GetLabels()[objects.ManagedLabel] == "true"
}

func replicasOf(obj client.Object) int32 {
	if deployment, ok := obj.(*appsv1.Deployment); ok {
		return ptr.Deref(deployment.Spec.Replicas, 1)
	}
	return 0
}
