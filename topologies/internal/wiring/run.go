// Package wiring assembles and runs the executor that a configuration describes, and keeps a record of what it registered.
package wiring

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	kubescheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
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
	// Topology and Knobs head the record.
	Topology string
	Knobs    map[string]string

	Cluster                *rest.Config
	MetricsAddr, PprofAddr string // empty serves nothing
	Log                    logr.Logger
}

type executor struct {
	Options
	kube      kubernetes.Interface
	backends  backend.Set
	factories []informers.SharedInformerFactory
	record    Record       // complete before anything starts
	pending   atomic.Int32 // start-up tasks that readiness still waits for
}

// Run returns when ctx ends or the executor fails.
func Run(ctx context.Context, o Options) error {
	o.Cluster = rest.CopyConfig(o.Cluster)
	o.Cluster.QPS, o.Cluster.Burst = clientQPS, clientBurst
	e := &executor{Options: o, record: Record{Topology: o.Topology, Knobs: o.Knobs}}
	mgr, err := e.newManager()
	if err != nil {
		return err
	}
	deps, err := e.newBackends(mgr)
	if err != nil {
		return err
	}
	defer e.backends.Poolmgr.Close()
	for _, namespace := range e.Config.WatchedNamespaces() {
		e.addEventInformer(ctx, namespace, "WsConnectionStarted", e.backends.Poolmgr.WebSocketOpened)
		e.addEventInformer(ctx, namespace, "NoActiveConnections", e.backends.Poolmgr.ConnectionsClosed)
	}
	for _, d := range declare(deps) {
		if err := e.register(ctx, mgr, d); err != nil {
			return err
		}
	}
	e.pending.Add(1)
	if err := mgr.Add(manager.RunnableFunc(e.runBackground)); err != nil {
		return fmt.Errorf("add the background work: %w", err)
	}
	return mgr.Start(ctx)
}

func (e *executor) newManager() (manager.Manager, error) {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(kubescheme.AddToScheme(scheme), v1.AddToScheme(scheme)))
	mgr, err := manager.New(e.Cluster, manager.Options{
		Scheme: scheme,
		Logger: e.Log,
		Cache:  e.cacheOptions(),
		Metrics: metricsserver.Options{
			BindAddress: cmp.Or(e.MetricsAddr, "0"),
			ExtraHandlers: map[string]http.Handler{
				"/readyz":       http.HandlerFunc(e.serveReadiness),
				"/debug/wiring": http.HandlerFunc(e.serveRecord),
			},
		},
		PprofBindAddress:              e.PprofAddr,
		LeaderElection:                e.Config.LeaderElect,
		LeaderElectionID:              "fission-executor",
		LeaderElectionNamespace:       e.Config.ResourceNamespace(),
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return nil, fmt.Errorf("create the manager: %w", err)
	}
	// Left to the controllers, a missing CRD shows only as a time-out two minutes later.
	for _, kind := range []string{"Function", "Environment"} {
		_, err := mgr.GetRESTMapper().RESTMapping(v1.GroupVersion.WithKind(kind).GroupKind(), v1.GroupVersion.Version)
		if meta.IsNoMatchError(err) {
			return nil, fmt.Errorf("install the %s CRD first: %w", kind, err)
		}
	}
	return mgr, nil
}

func (e *executor) newBackends(mgr manager.Manager) (reconcilers.Deps, error) {
	kube, kubeErr := kubernetes.NewForConfig(e.Cluster)
	fission, fissionErr := backend.NewFission(e.Cluster, mgr.GetScheme())
	if err := cmp.Or(kubeErr, fissionErr); err != nil {
		return reconcilers.Deps{}, fmt.Errorf("create the clients: %w", err)
	}
	e.kube = kube
	if !e.Config.OneCache {
		e.addWorkloadFactories()
	}
	e.backends = backend.New(backend.Deps{
		Builder: objects.Builder{Config: e.Config, Instance: rand.String(8)},
		Kube:    kube, Fission: fission, Cache: mgr.GetClient(), Log: e.Log,
	})
	return reconcilers.Deps{Config: e.Config, Client: mgr.GetClient(), Fission: fission, Backends: e.backends}, nil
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
	record.Queues = e.backends.Poolmgr.Queues()
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(record) // It fails only for a caller that has gone.
}
