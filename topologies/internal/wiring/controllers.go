package wiring

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/config"
	"github.com/reconbench/reconbench/topologies/internal/objects"
	"github.com/reconbench/reconbench/topologies/internal/reconcilers"
)

// declaration is a controller that a topology wants.
type declaration struct {
	name       string
	workers    int
	reconciler reconcile.Reconciler
	watches    []watch
	indexes    []objects.Input // of Functions, for the watches' mappings
}

type watch struct {
	kind    client.Object
	route   string // the handler's name in the topology map
	handler handler.EventHandler
	filter  reconcilers.Filter
}

// Controllers returns how many controllers a configuration runs.
func Controllers(c config.Config) int {
	c.Heal = config.HealOff // Healing adds only watches, which may need a client.
	return len(declare(reconcilers.Deps{Config: c}))
}

// declare turns a configuration into its controllers, under Fission's names.
func declare(deps reconcilers.Deps) []declaration {
	all := functionControllers(deps)
	if !deps.Config.LevelTriggered {
		all = append(all, environmentControllers(deps)...)
		all = append(all,
			single("executor-configmap", &corev1.ConfigMap{}, reconcilers.UpdatesOnly(), reconcilers.Refresher(deps, objects.ConfigMaps())),
			single("executor-secret", &corev1.Secret{}, reconcilers.UpdatesOnly(), reconcilers.Refresher(deps, objects.Secrets())))
	}
	return append(all,
		single("poolmgr-replicaset", &appsv1.ReplicaSet{}, reconcilers.PoolGeneration(), reconcilers.ReplicaSet(deps)),
		single("poolmgr-readypod", &corev1.Pod{}, reconcilers.WarmPods(), reconcilers.ReadyPod(deps)))
}

// single declares a controller with one worker that watches one kind.
func single(name string, kind client.Object, filter reconcilers.Filter, reconciler reconcile.Reconciler) declaration {
	return declaration{name: name, workers: 1, reconciler: reconciler, watches: []watch{{kind, "self", &handler.EnqueueRequestForObject{}, filter}}}
}

func functionControllers(deps reconcilers.Deps) []declaration {
	c := deps.Config
	if !c.MergedFunction {
		return perTypeControllers(deps)
	}
	filter := reconcilers.Generation()
	if c.KnowsFinalizer() {
		filter = reconcilers.GenerationOrTerminating()
	}
	d := single("executor-function", &v1.Function{}, filter, reconcilers.Merged(deps))
	d.workers = c.Workers
	if c.LevelTriggered {
		d.reconciler = reconcilers.LevelTriggered(deps)
		d.indexes = []objects.Input{objects.Environments(), objects.ConfigMaps(), objects.Secrets()}
		mapped := handler.EnqueueRequestsFromMapFunc
		d.watches = append(d.watches,
			watch{&v1.Environment{}, "pool and users by index", mapped(reconcilers.PoolAndUsers(deps.Client)), reconcilers.Generation()},
			watch{&corev1.ConfigMap{}, "users by index", mapped(reconcilers.Users(deps.Client, objects.ConfigMaps())), reconcilers.Version()},
			watch{&corev1.Secret{}, "users by index", mapped(reconcilers.Users(deps.Client, objects.Secrets())), reconcilers.Version()})
	}
	d.watches = append(d.watches, healingWatches(deps)...)
	return []declaration{d}
}

func perTypeControllers(deps reconcilers.Deps) (three []declaration) {
	shared := reconcilers.Shared(deps)
	for _, executor := range []v1.ExecutorType{v1.ExecutorPoolmgr, v1.ExecutorNewdeploy, v1.ExecutorContainer} {
		filter, reconciler := reconcilers.Generation(), reconcilers.PerType(deps, executor)
		if deps.Config.SharedFunction {
			filter, reconciler = reconcilers.GenerationOfType(executor), shared
		}
		d := single(string(executor)+"-function", &v1.Function{}, filter, reconciler)
		d.workers = deps.Config.Workers
		three = append(three, d)
	}
	return three
}

func environmentControllers(deps reconcilers.Deps) []declaration {
	environments := func(name string, resync time.Duration, handlers ...reconcilers.EnvironmentHandler) declaration {
		return single(name, &v1.Environment{}, reconcilers.Generation(), reconcilers.Environment(deps, resync, handlers...))
	}
	if deps.Config.MergedEnvironment {
		return []declaration{environments("executor-environment", reconcilers.PoolResync, deps.Backends.Newdeploy, deps.Backends.Poolmgr)}
	}
	return []declaration{
		environments("poolmgr-environment", reconcilers.PoolResync, deps.Backends.Poolmgr),
		environments("newdeploy-environment", 0, deps.Backends.Newdeploy),
	}
}

// workloadKinds returns the kinds of a Function's objects that the executor keeps in memory.
func workloadKinds(c config.Config) []client.Object {
	kinds := []client.Object{&appsv1.Deployment{}, &corev1.Service{}}
	if c.LevelTriggered {
		kinds = append(kinds, &autoscalingv2.HorizontalPodAutoscaler{})
	}
	return kinds
}

func healingWatches(deps reconcilers.Deps) (watches []watch) {
	filter := reconcilers.DeletesOnly()
	if deps.Config.LevelTriggered {
		filter = reconcilers.DeletesAndEdits()
	}
	for _, kind := range workloadKinds(deps.Config) {
		switch deps.Config.Heal {
		case config.HealOff:
		case config.HealLabels:
			watches = append(watches, watch{kind, "function by labels", handler.EnqueueRequestsFromMapFunc(reconcilers.FunctionByLabels), filter})
		case config.HealOwns: // The handler that the builder's Owns installs.
			owner := handler.EnqueueRequestForOwner(deps.Client.Scheme(), deps.Client.RESTMapper(), &v1.Function{}, handler.OnlyControllerOwner())
			watches = append(watches, watch{kind, "controller owner", owner, filter})
		}
	}
	return watches
}
