// Package sim plays the parts of Kubernetes that a bare apiserver lacks: the Deployment and
// ReplicaSet controllers, the garbage collector and a kubelet.
//
// Each part is a loop over keys, fed by mirrors of the cluster. A loop that writes waits until the
// mirror shows the write. So no loop acts on state older than its own writes, and work that one
// loop hands to another through the apiserver always counts for Busy.
package sim

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/reconbench/reconbench/internal/fault"
)

// Options configure the simulator.
type Options struct {
	Seed        uint64
	KubeletOnly bool // something else runs the controllers
	Scope       Scope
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

// cluster is the loops' access to the apiserver.
type cluster struct {
	scope       Scope
	core        coreclient.CoreV1Interface
	apps        appsclient.AppsV1Interface
	crds        crdclient.CustomResourceDefinitionInterface
	meta        metadata.Interface
	pods        *mirror[*corev1.Pod]
	replicaSets *mirror[*appsv1.ReplicaSet]
	deployments *mirror[*appsv1.Deployment]
}

func connect(cfg *rest.Config) (*cluster, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.UserAgent = "reconbench-simulator"
	cfg.ContentType = runtime.ContentTypeProtobuf
	cfg.DisableCompression = true
	core, err := coreclient.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	apps, err := appsclient.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	extensions, err := crdclient.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	meta, err := metadata.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	return &cluster{
		core: core, apps: apps, crds: extensions.CustomResourceDefinitions(), meta: meta,
		pods:        newMirror(&corev1.Pod{}, listWatch(core.Pods("")), func(pod *corev1.Pod) []string { return childKeys(pod) }),
		replicaSets: newMirror(&appsv1.ReplicaSet{}, listWatch(apps.ReplicaSets("")), replicaSetKeys),
		deployments: newMirror(&appsv1.Deployment{}, listWatch(apps.Deployments("")), deploymentKeys),
	}, nil
}

// Start returns once the simulator has seen the cluster. ctx bounds only that wait.
func Start(ctx context.Context, cfg *rest.Config, o Options) (*Simulator, error) {
	c, err := connect(cfg)
	if err != nil {
		return nil, err
	}
	c.scope, c.pods.scope, c.replicaSets.scope, c.deployments.scope = o.Scope, o.Scope, o.Scope, o.Scope
	life, cancel := context.WithCancel(logr.NewContext(context.Background(), logr.Discard()))
	s := &Simulator{tasks: &tasks{}, cancel: cancel}
	s.kubelet = newKubelet(c, s.tasks, o.Seed)
	mirrors, loops := []runner{c.pods}, []func(context.Context){s.kubelet.loop.start}
	var gc *collector
	if !o.KubeletOnly {
		gc = newCollector(life, c, s.tasks)
		mirrors = append(mirrors, c.replicaSets, c.deployments, gc.crds)
		loops = append(loops, newReplicaSets(c, s.tasks).loop.start, newDeployments(c, s.tasks).loop.start, gc.loop.start)
	}
	for _, m := range mirrors {
		s.tasks.Go(func() { m.run(life) })
	}
	err = awaitSynced(ctx, mirrors)
	if err == nil && gc != nil {
		err = awaitSynced(ctx, gc.mirrors()) // complete only now that the CRDs are known
	}
	for _, start := range loops {
		start(life)
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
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
