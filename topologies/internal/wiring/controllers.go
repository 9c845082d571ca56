package wiring

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/config"
	"github.com/reconbench/reconbench/topologies/internal/reconcilers"
)

// declaration is a controller that a topology wants.
type declaration struct {
	name       string
	workers    int
	reconciler func(reconcilers.Deps) reconcile.Reconciler
	watches    []watch
	indexes    []reconcilers.Input // of Functions, for the watches' mappings
}

type watch struct {
	kind   client.Object
	route  route
	filter reconcilers.Filter
}

// route is an event handler with a name for the topology map.
type route struct {
	name    string
	handler func(client.Client) handler.EventHandler
}

// Controllers returns how many controllers a configuration runs.
func Controllers(c config.Config) int { return len(declare(c)) }

// declare turns a configuration into its controllers, under Fission's names.
func declare(c config.Config) []declaration {
	all := functionControllers(c)
	if !c.LevelTriggered {
		all = append(all, environmentControllers(c)...)
		all = append(all, refresher("executor-configmap", reconcilers.ConfigMaps()), refresher("executor-secret", reconcilers.Secrets()))
	}
	return append(all,
		single("poolmgr-replicaset", &appsv1.ReplicaSet{}, reconcilers.PoolGeneration(), reconcilers.ReplicaSet),
		single("poolmgr-readypod", &corev1.Pod{}, reconcilers.WarmPods(), reconcilers.ReadyPod))
}

// single declares a controller with one worker that watches one kind.
func single(name string, kind client.Object, filter reconcilers.Filter, reconciler func(reconcilers.Deps) reconcile.Reconciler) declaration {
	self := route{"self", func(client.Client) handler.EventHandler { return &handler.EnqueueRequestForObject{} }}
	return declaration{name: name, workers: 1, reconciler: reconciler, watches: []watch{{kind, self, filter}}}
}

func functionControllers(c config.Config) []declaration {
	if !c.MergedFunction {
		return perTypeControllers(c)
	}
	filter := reconcilers.Generation()
	if c.KnowsFinalizer() {
		filter = reconcilers.GenerationOrTerminating()
	}
	d := single("executor-function", &v1.Function{}, filter, reconcilers.Merged)
	d.workers = c.Workers
	if c.LevelTriggered {
		d.reconciler = reconcilers.LevelTriggered
		d.indexes = []reconcilers.Input{reconcilers.Environments(), reconcilers.ConfigMaps(), reconcilers.Secrets()}
		d.watches = append(d.watches,
			watch{&v1.Environment{}, mapped("pool and users by index", reconcilers.PoolAndUsers), reconcilers.Generation()},
			usersOf(reconcilers.ConfigMaps()), usersOf(reconcilers.Secrets()))
	}
	d.watches = append(d.watches, healingWatches(c)...)
	return []declaration{d}
}

func perTypeControllers(c config.Config) (three []declaration) {
	var shared reconcile.Reconciler
	for _, executor := range []v1.ExecutorType{v1.ExecutorPoolmgr, v1.ExecutorNewdeploy, v1.ExecutorContainer} {
		filter, reconciler := reconcilers.Generation(), func(deps reconcilers.Deps) reconcile.Reconciler { return reconcilers.PerType(deps, executor) }
		if c.SharedFunction {
			filter, reconciler = reconcilers.GenerationOfType(executor), func(deps reconcilers.Deps) reconcile.Reconciler {
				if shared == nil {
					shared = reconcilers.Shared(deps)
				}
				return shared
			}
		}
		d := single(string(executor)+"-function", &v1.Function{}, filter, reconciler)
		d.workers = c.Workers
		three = append(three, d)
	}
	return three
}

func environmentControllers(c config.Config) []declaration {
	environments := func(name string, reconciler func(reconcilers.Deps) reconcile.Reconciler) declaration {
		return single(name, &v1.Environment{}, reconcilers.Generation(), reconciler)
	}
	if c.MergedEnvironment {
		return []declaration{environments("executor-environment", func(d reconcilers.Deps) reconcile.Reconciler {
			return reconcilers.Environment(d, reconcilers.PoolResync, d.Backends.Newdeploy, d.Backends.Poolmgr)
		})}
	}
	return []declaration{
		environments("poolmgr-environment", func(d reconcilers.Deps) reconcile.Reconciler {
			return reconcilers.Environment(d, reconcilers.PoolResync, d.Backends.Poolmgr)
		}),
		environments("newdeploy-environment", func(d reconcilers.Deps) reconcile.Reconciler {
			return reconcilers.Environment(d, 0, d.Backends.Newdeploy)
		}),
	}
}

func refresher(name string, in reconcilers.Input) declaration {
	return single(name, in.New(), reconcilers.UpdatesOnly(),
		func(deps reconcilers.Deps) reconcile.Reconciler { return reconcilers.Refresher(deps, in) })
}

// workloadKinds returns the kinds of a Function's objects that the executor keeps in memory.
func workloadKinds(c config.Config) []client.Object {
	kinds := []client.Object{&appsv1.Deployment{}, &corev1.Service{}}
	if c.LevelTriggered {
		kinds = append(kinds, &autoscalingv2.HorizontalPodAutoscaler{})
	}
	return kinds
}

func healingWatches(c config.Config) []watch {
	var back route
	switch c.Heal {
	case config.HealOff:
		return nil
	case config.HealLabels:
		back = mapped("function by labels", func(client.Reader) handler.MapFunc { return reconcilers.FunctionByLabels })
	case config.HealOwns: // The handler that the builder's Owns installs.
		back = route{"controller owner", func(c client.Client) handler.EventHandler {
			return handler.EnqueueRequestForOwner(c.Scheme(), c.RESTMapper(), &v1.Function{}, handler.OnlyControllerOwner())
		}}
	}
	filter := reconcilers.DeletesOnly()
	if c.LevelTriggered {
		filter = reconcilers.DeletesAndEdits()
	}
	var watches []watch
	for _, kind := range workloadKinds(c) {
		watches = append(watches, watch{kind, back, filter})
	}
	return watches
}

func usersOf(in reconcilers.Input) watch {
	users := func(cache client.Reader) handler.MapFunc { return reconcilers.Users(cache, in) }
	return watch{in.New(), mapped("users by index", users), reconcilers.Version()}
}

func mapped(name string, mapping func(client.Reader) handler.MapFunc) route {
	return route{name, func(c client.Client) handler.EventHandler { return handler.EnqueueRequestsFromMapFunc(mapping(c)) }}
}
