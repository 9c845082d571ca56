package reconcilers

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

// Filters returns the predicates that a topology can name for a kind.
func Filters(kind string) map[string]predicate.Predicate {
	generation, version := predicate.GenerationChangedPredicate{}, predicate.ResourceVersionChangedPredicate{}
	updates := func(pass func(event.UpdateEvent) bool) predicate.Predicate {
		return predicate.Funcs{CreateFunc: never[event.CreateEvent], DeleteFunc: never[event.DeleteEvent], UpdateFunc: pass}
	}
	deletes := predicate.Funcs{CreateFunc: never[event.CreateEvent], UpdateFunc: never[event.UpdateEvent]}
	filters := map[string]predicate.Predicate{
		"all": predicate.Funcs{}, "generation": generation, "version": version, "updates": updates(version.Update), "deletes": deletes,
		"generation-or-terminating": predicate.Or(generation, updates(func(e event.UpdateEvent) bool { return e.ObjectNew.GetDeletionTimestamp() != nil })),
		"pool-generation":           predicate.And(predicate.NewPredicateFuncs(isPooled), generation),
		"warm-pods":                 predicate.NewPredicateFuncs(isWarm),
	}
	if slices.Contains(Workloads(), kind) {
		// An edit is of what the executor owns, or of the replica count. Status does not pass.
		filters["deletes-and-edits"] = predicate.Or(deletes, updates(func(e event.UpdateEvent) bool {
			return replicasOf(e.ObjectOld) != replicasOf(e.ObjectNew) || objects.Content(e.ObjectOld) != objects.Content(e.ObjectNew)
		}))
	}
	for _, executor := range []v1.ExecutorType{v1.ExecutorPoolmgr, v1.ExecutorNewdeploy, v1.ExecutorContainer} {
		if kind == "Function" {
			filters[string(executor)+"-generation"] = predicate.And(generation, predicate.NewPredicateFuncs(func(obj client.Object) bool {
				fn, whole := obj.(*v1.Function)
				return whole && fn.Executor() == executor
			}))
		}
	}
	return filters
}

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
