// Package sim plays the parts of Kubernetes that a bare apiserver lacks. Some are kube-controller-manager's: the
// controllers of workloads, volumes, accounts, tokens and namespaces, and the garbage collector. The others are a
// scheduler, a kubelet, a provisioner of volumes, a load balancer and cert-manager.
//
// Each part is a loop over keys, fed by mirrors of the cluster. A loop that writes waits until the
// mirror shows the write. So no loop acts on state older than its own writes, and work that one
// loop hands to another through the apiserver always counts for Busy.
package sim

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/reconbench/reconbench/envtest/internal/kube"
	"github.com/reconbench/reconbench/internal/address"
)

// Options configure the simulator.
type Options struct {
	Seed            uint64
	Ranges          address.Ranges
	RealControllers bool // kube-controller-manager plays its own parts
	Scope           Scope
}

// Scope is the part of a cluster that the simulator sees. The zero value is all of it.
type Scope struct {
	Prefix     string   // of every one of Namespaces
	Namespaces []string // by their full names
}

// whole is false on someone else's cluster, where nothing cluster-scoped is seen or made.
func (s Scope) whole() bool { return s.Prefix == "" }

func (s Scope) holds(namespace string) bool {
	return s.whole() || slices.Contains(s.Namespaces, namespace)
}

// Simulator is the running set of loops.
type Simulator struct {
	*cluster
	kubelet *kubelet
	cancel  context.CancelFunc
}

// Start returns once the simulator has seen the cluster, and has added what a new one has: Nodes, a StorageClass and
// default ServiceAccounts. Within a Scope it adds none. ctx bounds only that wait.
func Start(ctx context.Context, cfg *rest.Config, o Options) (*Simulator, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.UserAgent = "reconbench-simulator"
	cfg.ContentType = runtime.ContentTypeProtobuf
	cfg.DisableCompression = true
	clients, err := kube.NewClients(cfg)
	if err != nil {
		return nil, err
	}
	life, cancel := context.WithCancel(logr.NewContext(context.Background(), logr.Discard()))
	t := &tasks{life: life, listed: make(chan struct{})}
	c := &cluster{Clients: clients, tasks: t, Options: o, serverCA: cfg.CAData}
	c.mirrorInfrastructure()
	s := &Simulator{cluster: c, cancel: cancel, kubelet: newKubelet(c)}
	c.addBalancer()
	if o.Scope.whole() {
		c.addStorage()
		c.addCertManager()
	}
	if o.RealControllers {
		err = c.list(ctx)
	} else {
		err = c.listWithControllers(ctx)
	}
	close(t.listed)
	if err == nil && o.Scope.whole() {
		err = s.addDefaults(ctx)
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// listWithControllers adds the parts of kube-controller-manager before it lists.
func (c *cluster) listWithControllers(ctx context.Context) error {
	c.mirrorWorkloads()
	gc := newCollector(c)
	controllers := []*objectLoop{
		control(c.tasks, c.replicaSets, c.syncReplicaSet, c.pods.store),
		control(c.tasks, c.deployments, c.syncDeployment, c.replicaSets.store),
		control(c.tasks, c.statefulSets, unlessDeleted(c.syncStatefulSet), c.pods.store, c.revisions.store),
		c.addJobs(),
	}
	if c.Scope.whole() {
		controllers = append(controllers, c.addDaemonSets())
		c.addNamespaces(gc)
		c.addTokens()
	}
	c.retryRefusedPods(controllers)
	if err := gc.followBuiltIn(ctx); err != nil {
		return err
	}
	if err := c.list(ctx); err != nil {
		return err
	}
	return awaitListed(ctx, slices.Collect(maps.Values(gc.kinds.Snapshot()))) // complete only now that the CRDs are known
}

// list starts the mirrors, which must have their handlers, and waits until they are filled.
func (c *cluster) list(ctx context.Context) error {
	c.stores = append(c.stores, c.crds.store)
	for _, s := range c.stores {
		c.tasks.Go(func() { s.run(c.tasks.life) })
	}
	return awaitListed(ctx, c.stores)
}

func awaitListed(ctx context.Context, stores []*store) error {
	for _, s := range stores {
		s.await(ctx, func() bool { return s.listed })
	}
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("waiting for the simulator to list the cluster: %w", err)
	}
	return nil
}

func (s *Simulator) addDefaults(ctx context.Context) error {
	if err := cmp.Or(s.createDefaultClass(ctx), s.createNodes(ctx)); err != nil {
		return fmt.Errorf("creating the default StorageClass and the Nodes: %w", err)
	}
	return wait.PollUntilContextCancel(ctx, time.Millisecond, true, func(context.Context) (bool, error) { return !s.Busy(), nil })
}

// Busy reports whether any loop has pending work.
func (s *Simulator) Busy() bool { return s.tasks.pending.Load() > 0 && s.tasks.life.Err() == nil }

// Stop returns when every goroutine has ended.
func (s *Simulator) Stop() {
	s.cancel()
	s.tasks.Wait()
}
