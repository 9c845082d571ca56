package topologies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/topologies/internal/wiring"
)

// ServeOptions says where a topology works and listens.
type ServeOptions struct {
	// Kubeconfig is a file's path. It is required, because no other source of credentials is ever tried.
	Kubeconfig string
	// MetricsAddr serves /metrics, /debug/wiring and /readyz, and PprofAddr /debug/pprof/. An empty one serves nothing.
	MetricsAddr, PprofAddr string
	// NamespacePrefix goes before "default" and the knobs' namespaces, the only ones that it watches or writes to.
	NamespacePrefix string
	// Process is the one to run, if the topology names any.
	Process string
	// Log gets start-up messages and errors. Nil discards them.
	Log io.Writer
}

// Serve runs a topology until ctx ends, and then returns nil. Like the real executor, it takes over or deletes the
// workloads of any other, so call [CheckVacant] first on a cluster that is not your own.
//
// /readyz answers 200 once the caches have synced, the workers run, and adoption and the start-up sweep are done.
// controller-runtime's metrics and root logger belong to the process, so a topology to be measured needs its own.
func Serve(ctx context.Context, t Topology, o ServeOptions) error {
	if t.Name == "" {
		return errors.New("no topology to serve; get one from Parse")
	}
	names := slices.Sorted(maps.Keys(t.config.Processes))
	if !slices.Contains(names, o.Process) && len(names)+len(o.Process) > 0 {
		return fmt.Errorf("--process: %w", yamlfile.Unknown("process", o.Process, names))
	}
	cluster, err := loadKubeconfig(o.Kubeconfig)
	if err != nil {
		return err
	}
	t.config.NamespacePrefix = o.NamespacePrefix
	name := t.Name // so that its CRDs can be collected
	logger := logr.FromSlogHandler(slog.NewTextHandler(cmp.Or(o.Log, io.Discard), nil))
	log.SetLogger(logger)
	err = wiring.Run(ctx, wiring.Options{
		Config: t.config.In(o.Process), Process: o.Process, Knobs: knobValues(t.config),
		Cluster: cluster, MetricsAddr: o.MetricsAddr, PprofAddr: o.PprofAddr, Log: logger,
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("serve %s: %w", name, err)
	}
	return nil
}

// loadKubeconfig avoids client-go's usual loaders, which fall back to the environment and to in-cluster credentials.
func loadKubeconfig(path string) (*rest.Config, error) {
	if path == "" {
		return nil, errors.New("no kubeconfig given; a topology never looks for one by itself")
	}
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	cluster, err := clientcmd.NewDefaultClientConfig(*file, &clientcmd.ConfigOverrides{}).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("use the kubeconfig %s: %w", path, err)
	}
	cluster.UserAgent = rest.DefaultKubernetesUserAgent()
	return cluster, nil
}
