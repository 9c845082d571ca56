// Package sim plays the parts of Kubernetes that a bare apiserver lacks. Some are kube-controller-manager's: the
// controllers of workloads, volumes, accounts, tokens and namespaces, and the garbage collector. The others are a
// scheduler, a kubelet, a provisioner of volumes, a load balancer and cert-manager.
//
// Each part is a loop over keys, fed by mirrors of the cluster. A loop that writes waits until the
// mirror shows the write. So no loop acts on state older than its own writes, and work that one
// loop hands to another through the apiserver always counts for Busy.
package sim

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/reconbench/reconbench/internal/address"
	"github.com/reconbench/reconbench/internal/fault"
)

// Options configure the simulator.
type Options struct {
	Seed            uint64
	Ranges          address.Ranges
	RealControllers bool // kube-controller-manager plays its own parts
	Scope           Scope
}

// Simulator is the running set of loops.
type Simulator struct {
	tasks   *tasks
	cancel  context.CancelFunc
	kubelet *kubelet
}

// tasks are the simulator's goroutines.
type tasks struct {
	sync.WaitGroup
	busyLoops atomic.Int32
}

// starter is a loop over any type of key.
type starter interface {
	start(ctx context.Context)
	retryFailed()
}

// Start returns once the simulator has seen the cluster, and has added what a new one has: Nodes, a StorageClass and
// default ServiceAccounts. Within a Scope it adds none. ctx bounds only that wait.
func Start(ctx context.Context, cfg *rest.Config, o Options) (*Simulator, error) {
	c, err := connect(cfg, o)
	if err != nil {
		return nil, err
	}
	life, cancel := context.WithCancel(logr.NewContext(context.Background(), logr.Discard()))
	t := &tasks{}
	s := &Simulator{tasks: t, cancel: cancel, kubelet: newKubelet(c, t, o.Seed)}
	mirrors := []runner{c.pods, c.nodes, c.services, c.claims, c.volumes, c.crds}
	loops := []starter{s.kubelet.loop, newBalancer(c, t).loop}
	if o.Scope.whole() {
		loops = append(loops, newStorage(c, t, !o.RealControllers).loop, newCertManager(life, c, t).loop)
	}
	var gc *collector
	if !o.RealControllers {
		gc = newCollector(life, c, t)
		mirrors = append(mirrors, c.replicaSets, c.deployments, c.statefulSets, c.daemonSets, c.revisions, c.jobs, c.namespaces, c.accounts, c.priorities)
		controllers := []starter{newReplicaSets(c, t).loop, newDeployments(c, t).loop, newStatefulSets(c, t).loop, newJobs(c, t).loop}
		if o.Scope.whole() {
			mirrors = append(mirrors, c.tokens)
			controllers = append(controllers, newDaemonSets(c, t).loop)
			loops = append(loops, newNamespaces(c, t, gc.graph).loop, newTokens(c, t).loop)
		}
		c.retryRefusedPods(controllers)
		loops = append(append(loops, controllers...), gc.loop)
	}
	for _, m := range mirrors {
		t.Go(func() { m.run(life) })
	}
	if gc != nil {
		err = gc.followBuiltIn(ctx, life)
	}
	if err == nil {
		err = awaitSynced(ctx, mirrors)
	}
	if err == nil && gc != nil {
		err = awaitSynced(ctx, gc.mirrors()) // complete only now that the CRDs are known
	}
	for _, l := range loops {
		l.start(life)
	}
	if err == nil && o.Scope.whole() {
		err = s.furnish(ctx, c)
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Simulator) furnish(ctx context.Context, c *cluster) error {
	if err := c.createDefaultClass(ctx); err != nil {
		return fmt.Errorf("creating the default StorageClass: %w", err)
	}
	if err := c.createNodes(ctx); err != nil {
		return fmt.Errorf("creating the Nodes: %w", err)
	}
	return wait.PollUntilContextCancel(ctx, time.Millisecond, true, func(context.Context) (bool, error) { return !s.Busy(), nil })
}

// Busy reports whether any loop has pending work.
func (s *Simulator) Busy() bool { return s.tasks.busyLoops.Load() > 0 }

// SetPodRule adds a rule, which wins over those before it.
func (s *Simulator) SetPodRule(rule fault.Pods) { s.kubelet.setRule(rule) }

// Stop returns when every goroutine has ended.
func (s *Simulator) Stop() {
	s.cancel()
	s.tasks.Wait()
}
