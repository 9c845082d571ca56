package backend

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/internal/lists"
	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

// Adopt implements [Backend]. It shares each Function's flight with the controller's initial sync.
func (d *Deployer) Adopt(ctx context.Context) error {
	list, err := d.Fission.Functions(d.Config.ResourceNamespace()).List(ctx, metav1.ListOptions{})
	if err != nil {
		return failed("list Functions", err)
	}
	return forEachParallel(list.Items, func(fn v1.Function) error {
		if fn.Executor() != d.executor {
			return nil
		}
		return d.provision(ctx, &fn)
	})
}

// Adopt implements [Backend]. It takes over the non-empty pools, and stamps every ready pod with this process's id.
func (p *Poolmgr) Adopt(ctx context.Context) error {
	list, err := p.Fission.Environments(p.Config.ResourceNamespace()).List(ctx, metav1.ListOptions{})
	if err != nil {
		return failed("list Environments", err)
	}
	var errs []error
	for i := range list.Items {
		if env := &list.Items[i]; objects.PoolSize(env) > 0 {
			errs = append(errs, p.ensurePool(ctx, env))
		}
	}
	for _, namespace := range p.Config.WatchedNamespaces() {
		errs = append(errs, p.stampReadyPods(ctx, namespace))
	}
	return errors.Join(errs...)
}

func (p *Poolmgr) stampReadyPods(ctx context.Context, namespace string) error {
	pods := p.Kube.CoreV1().Pods(namespace)
	list, err := pods.List(ctx, matching(objects.ExecutorLabels(v1.ExecutorPoolmgr)))
	if err != nil {
		return failed("list pool pods", err)
	}
	stamp := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, objects.InstanceAnnotation, p.Instance)
	ready := lists.Filter(list.Items, func(pod corev1.Pod) bool { return objects.IsReady(&pod) })
	return forEachParallel(ready, func(pod corev1.Pod) error {
		_, err := pods.Patch(ctx, pod.Name, types.StrategicMergePatchType, stamp, metav1.PatchOptions{})
		return failed("stamp a pod", client.IgnoreNotFound(err))
	})
}

// Sweep implements [Backend].
func (d *Deployer) Sweep(ctx context.Context, namespace string) error {
	return errors.Join(
		sweep(ctx, d.Kube.AutoscalingV2().HorizontalPodAutoscalers(namespace), d.executor, d.Instance),
		sweep(ctx, d.Kube.AppsV1().Deployments(namespace), d.executor, d.Instance),
		sweep(ctx, d.Kube.CoreV1().Services(namespace), d.executor, d.Instance))
}

// Sweep implements [Backend].
func (p *Poolmgr) Sweep(ctx context.Context, namespace string) error {
	return errors.Join(
		sweep(ctx, p.Kube.AppsV1().Deployments(namespace), v1.ExecutorPoolmgr, p.Instance),
		sweep(ctx, p.Kube.CoreV1().Pods(namespace), v1.ExecutorPoolmgr, p.Instance))
}

// isLeftover reports whether an object is an earlier process's. Fission stamps a pod as it specializes it, and a
// workload does not, so a specialized pod counts even with no id.
func isLeftover(obj client.Object, instance string) bool {
	id := instanceOf(obj)
	return id != instance && (id != "" || obj.GetLabels()[objects.ManagedLabel] == "false")
}

type listable[T client.Object, L runtime.Object] interface {
	resource[T]
	List(ctx context.Context, opts metav1.ListOptions) (L, error)
}

func sweep[T client.Object, L runtime.Object](ctx context.Context, api listable[T, L], executor v1.ExecutorType, instance string) error {
	list, err := api.List(ctx, matching(objects.ExecutorLabels(executor)))
	if err != nil {
		return failed("list leftovers", err)
	}
	items, err := meta.ExtractList(list)
	for _, item := range items {
		err = errors.Join(err, failed("delete a leftover", deleteLeftover(ctx, api, item.(T), instance)))
	}
	return err
}

// deleteLeftover deletes only the version that it judged, because a controller may adopt the object meanwhile.
func deleteLeftover[T client.Object](ctx context.Context, api resource[T], obj T, instance string) error {
	name, stale := obj.GetName(), false
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		if stale {
			if obj, err = api.Get(ctx, name, metav1.GetOptions{}); err != nil {
				return err
			}
		}
		if stale = true; !isLeftover(obj, instance) {
			return nil
		}
		options := inBackground()
		options.Preconditions = &metav1.Preconditions{ResourceVersion: new(obj.GetResourceVersion())}
		return api.Delete(ctx, name, options)
	}))
}
