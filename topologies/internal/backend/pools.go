package backend

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

const (
	readyQueueName = "readyPodQueue"
	readyPodDelay  = 100 * time.Millisecond
)

// pool is the in-memory side of a pool Deployment.
type pool struct {
	name    string
	version string // of the Environment that the Deployment was last built from
	// ready holds the warm pods that an invocation may take. The model has no invocations, so it only fills.
	ready workqueue.TypedDelayingInterface[types.NamespacedName]
}

// ApplyEnvironment creates, updates or destroys an Environment's pool. If the Environment has not moved it makes no
// request, and so repairs nothing.
func (p *Poolmgr) ApplyEnvironment(ctx context.Context, _, env *v1.Environment) error {
	p.poolWork.Lock()
	defer p.poolWork.Unlock()
	existing, ok := p.pools.Get(env.UID)
	switch {
	case !ok:
		return p.createPool(ctx, env)
	case existing.version == env.ResourceVersion:
		return nil
	case objects.PoolSize(env) == 0:
		return p.destroyPool(ctx, env)
	}
	want := p.Pool(env, existing.name)
	if _, err := p.Kube.AppsV1().Deployments(want.Namespace).Update(ctx, want, metav1.UpdateOptions{}); err != nil {
		return failed("update the pool", err)
	}
	existing.version = env.ResourceVersion
	p.pools.Set(env.UID, existing)
	return nil
}

// DeleteEnvironment destroys an Environment's pool, and queues the pods that were specialized from it for deletion.
func (p *Poolmgr) DeleteEnvironment(ctx context.Context, env *v1.Environment) error {
	p.poolWork.Lock()
	err := p.destroyPool(ctx, env)
	p.poolWork.Unlock()
	if err != nil {
		return err
	}
	return p.RetireSpecialized(ctx, p.Config.WorkloadNamespace(env.Namespace), objects.PoolLabels(env))
}

// OfferPod puts a running warm pod in its pool's queue.
func (p *Poolmgr) OfferPod(pod *corev1.Pod) {
	if pool, ok := p.pools.Get(types.UID(pod.Labels[objects.EnvironmentUIDLabel])); ok {
		pool.ready.AddAfter(types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}, readyPodDelay)
	}
}

func (p *Poolmgr) ensurePool(ctx context.Context, env *v1.Environment) error {
	p.poolWork.Lock()
	defer p.poolWork.Unlock()
	if _, ok := p.pools.Get(env.UID); ok {
		return nil
	}
	return p.createPool(ctx, env)
}

func (p *Poolmgr) createPool(ctx context.Context, env *v1.Environment) error {
	want := p.Pool(env, objects.PoolName(env))
	deployments := p.Kube.AppsV1().Deployments(want.Namespace)
	if _, _, err := ensure(ctx, deployments, want, func(have *appsv1.Deployment) { have.Spec = want.Spec }); err != nil {
		return failed("create the pool", err)
	}
	ready := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[types.NamespacedName]{Name: readyQueueName})
	p.pools.Set(env.UID, pool{name: want.Name, version: env.ResourceVersion, ready: ready})
	return nil
}

func (p *Poolmgr) destroyPool(ctx context.Context, env *v1.Environment) error {
	existing, ok := p.pools.Get(env.UID)
	if !ok {
		return nil
	}
	if err := remove(ctx, p.Kube.AppsV1().Deployments(p.Config.WorkloadNamespace(env.Namespace)), existing.name); err != nil {
		return failed("delete the pool", err)
	}
	p.pools.Take(env.UID)
	existing.ready.ShutDown()
	return nil
}
