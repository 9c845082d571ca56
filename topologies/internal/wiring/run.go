// Package wiring assembles and runs the executor that a configuration describes, and keeps a record of what it registered.
package wiring

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/reconbench/reconbench/topologies/internal/backend"
	"github.com/reconbench/reconbench/topologies/internal/config"
	"github.com/reconbench/reconbench/topologies/internal/objects"
	"github.com/reconbench/reconbench/topologies/internal/reconcilers"
)

// Fission's rate limit. Each of the three clients has its own.
const (
	clientQPS   = 200
	clientBurst = 500
)

// Options describes one executor process.
type Options struct {
	Config config.Config
	// Process is empty for a topology of one. Knobs head the record.
	Process string
	Knobs   map[string]string

	Cluster                *rest.Config
	MetricsAddr, PprofAddr string // empty serves nothing
	Log                    logr.Logger
}

type executor struct {
	Options
	scheme    *runtime.Scheme
	kube      kubernetes.Interface
	indexed   []string // the kinds by which Functions are
	backends  backend.Set
	factories []informers.SharedInformerFactory
	record    Record       // complete before anything starts
	pending   atomic.Int32 // start-up tasks that readiness still waits for
}

// Run returns when ctx ends or the process fails.
func Run(ctx context.Context, o Options) error {
	o.Cluster = rest.CopyConfig(o.Cluster)
	o.Cluster.QPS, o.Cluster.Burst = clientQPS, clientBurst
	e := &executor{Options: o, scheme: newScheme(), record: Record{Topology: o.Config.Name, Knobs: o.Knobs, process: o.Process}}
	mgr, err := e.newManager()
	if err == nil {
		e.kube, err = kubernetes.NewForConfig(e.Cluster)
	}
	if err != nil {
		return fmt.Errorf("create the manager: %w", err)
	}
	deps := reconcilers.Deps{Config: e.Config, Client: metadataClient{mgr.GetClient(), e.Config.Caches}, Live: mgr.GetAPIReader(), Kube: e.kube, Ended: ctx.Done()}
	if reconcilers.HasExecutor(e.Config) {
		if err := e.addBackends(mgr, &deps); err != nil {
			return err
		}
		defer e.backends.Poolmgr.Close()
	}
	for _, logic := range reconcilers.All() {
		for _, name := range slices.Sorted(maps.Keys(e.Config.Controllers)) {
			if e.Config.Controllers[name].Reconciler == logic.Name {
				err = cmp.Or(err, e.register(ctx, mgr, deps, name))
			}
		}
	}
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func (e *executor) newManager() (manager.Manager, error) {
	caches, reads := e.cacheOptions()
	return manager.New(e.Cluster, manager.Options{
		Scheme: e.scheme, Logger: e.Log, Cache: caches, Client: client.Options{Cache: reads},
		Metrics: metricsserver.Options{
			BindAddress: cmp.Or(e.MetricsAddr, "0"),
			ExtraHandlers: map[string]http.Handler{
				"/readyz":       http.HandlerFunc(e.serveReadiness),
				"/debug/wiring": http.HandlerFunc(e.serveRecord),
			},
		},
		PprofBindAddress:              e.PprofAddr,
		LeaderElection:                e.Config.LeaderElect,
		LeaderElectionID:              "fission-" + cmp.Or(e.Process, "executor"),
		LeaderElectionNamespace:       e.Config.ResourceNamespace(),
		LeaderElectionReleaseOnCancel: true,
	})
}

// addBackends adds the executor's work outside its controllers.
func (e *executor) addBackends(mgr manager.Manager, deps *reconcilers.Deps) (err error) {
	if deps.Fission, err = backend.NewFission(e.Cluster, e.scheme); err != nil {
		return fmt.Errorf("create the clients: %w", err)
	}
	e.backends = backend.New(backend.Deps{
		Builder: objects.Builder{Config: e.Config, Instance: rand.String(8)},
		Kube:    e.kube, Fission: deps.Fission, Cache: deps.Client, Log: e.Log,
	})
	deps.Backends = e.backends
	deps.Shared = reconcilers.Shared(*deps)
	for _, namespace := range e.Config.WatchedNamespaces() {
		err = cmp.Or(err, e.addFactories(namespace))
	}
	e.pending.Add(1)
	return cmp.Or(err, mgr.Add(manager.RunnableFunc(e.runBackground)))
}

func (e *executor) serveReadiness(w http.ResponseWriter, _ *http.Request) {
	if n := e.pending.Load(); n > 0 {
		http.Error(w, fmt.Sprintf("%d start-up tasks to go", n), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (e *executor) serveRecord(w http.ResponseWriter, _ *http.Request) {
	record := e.record
	if e.backends.Poolmgr != nil {
		record.Queues = e.backends.Poolmgr.Queues()
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(record) // It fails only for a caller that has gone.
}
