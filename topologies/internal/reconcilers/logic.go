package reconcilers

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconbench/reconbench/internal/lists"
	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/config"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

const poolResync = 30 * time.Minute

// Logic is a reconciler that a topology can name.
type Logic struct {
	Name string
	// Kind is the one that its requests name, or empty for any. It also reads the content of the kinds in Reads.
	Kind  string
	Reads []string
	// Executor is set if it works through the backends.
	Executor bool
	New      func(Deps) reconcile.Reconciler
}

// All lists the reconcilers, in the order in which a topology's map shows them.
func All() []Logic {
	executor := func(name, kind string, build func(Deps) reconcile.Reconciler, reads ...string) Logic {
		return Logic{name, kind, append(reads, "Function", "Environment", "ReplicaSet", "Pod"), true, build}
	}
	ofType := func(own v1.ExecutorType) Logic {
		return executor(string(own)+"-function", "Function", func(d Deps) reconcile.Reconciler { return &perType{Deps: d, executor: own} })
	}
	return []Logic{
		executor("function", "Function", func(d Deps) reconcile.Reconciler { return &merged{Deps: d, heals: Healing(d.Own) != ""} }),
		executor("function-level", "Function", func(d Deps) reconcile.Reconciler {
			return &levelTriggered{Deps: d, pools: Resync(environments(d, d.Backends.Poolmgr), d.Client, &v1.Environment{}, poolResync)}
		}, Workloads()...),
		executor("function-shared", "Function", func(d Deps) reconcile.Reconciler { return d.Shared }),
		ofType(v1.ExecutorPoolmgr), ofType(v1.ExecutorNewdeploy), ofType(v1.ExecutorContainer),
		executor("environment", "Environment", func(d Deps) reconcile.Reconciler { return environments(d, d.Backends.Newdeploy, d.Backends.Poolmgr) }),
		executor("poolmgr-environment", "Environment", func(d Deps) reconcile.Reconciler { return environments(d, d.Backends.Poolmgr) }),
		executor("newdeploy-environment", "Environment", func(d Deps) reconcile.Reconciler { return environments(d, d.Backends.Newdeploy) }),
		executor("configmap", "ConfigMap", func(d Deps) reconcile.Reconciler { return refresher(d, objects.ConfigMaps()) }),
		executor("secret", "Secret", func(d Deps) reconcile.Reconciler { return refresher(d, objects.Secrets()) }),
		executor("replicaset", "ReplicaSet", replicaSet),
		executor("ready-pod", "Pod", readyPod),
		{"timer", "TimeTrigger", []string{"TimeTrigger"}, false, timer},
		{"kubewatcher", "KubernetesWatchTrigger", []string{"KubernetesWatchTrigger"}, false, kubewatcher},
		{"canary", "CanaryConfig", []string{"CanaryConfig", "HTTPTrigger"}, false, canary},
		{"read", "", nil, false, read},
	}
}

func environments(d Deps, handlers ...environmentHandler) reconcile.Reconciler {
	return &environment{Deps: d, handlers: handlers}
}

// Of returns a controller's logic, with the kind that the controller gives to one which takes any.
func Of(c *config.Controller) Logic {
	logic, _ := lists.Find(All(), func(l Logic) bool { return l.Name == c.Reconciler })
	for _, kind := range slices.Sorted(maps.Keys(c.Watches)) {
		if c.Watches[kind].Handler == "self" {
			logic.Kind = cmp.Or(logic.Kind, kind)
		}
	}
	return logic
}

// HasExecutor reports whether a controller needs the backends.
func HasExecutor(c config.Config) bool {
	return slices.ContainsFunc(All(), func(l Logic) bool { return l.Executor && len(c.Using(l.Name)) > 0 })
}

// Workloads lists the kinds of a Function's objects.
func Workloads() []string { return []string{"Deployment", "Service", "HorizontalPodAutoscaler"} }

// Healing returns the handler by which a controller hears of a Function's objects, or "".
func Healing(c *config.Controller) string {
	return cmp.Or(lists.Map(Workloads(), func(kind string) string { return c.Watches[kind].Handler })...)
}
