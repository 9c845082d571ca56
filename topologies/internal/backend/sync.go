package backend

import (
	"context"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

type childKey struct {
	function types.UID
	kind     reflect.Type
}

// write records what an object was last built from, and what the apiserver made of it. Comparing with the stored form
// needs no knowledge of defaults, and sees added fields as well as changed ones. Memory is enough, because a new
// process rewrites every object as it adopts it.
type write struct{ inputs, content objects.Digest }

func (d *Deployer) recordWrite(w objects.Workload, stored client.Object) {
	if d.Config.LevelTriggered() {
		d.written.Set(childKey{w.Function.UID, reflect.TypeOf(stored)}, write{objects.Inputs(w, stored), objects.Content(stored)})
	}
}

func (d *Deployer) forgetWrites(function types.UID) {
	for _, kind := range []client.Object{&appsv1.Deployment{}, &corev1.Service{}, &autoscalingv2.HorizontalPodAutoscaler{}} {
		d.written.Take(childKey{function, reflect.TypeOf(kind)})
	}
}

// lastWrite returns the record of an object, and whether it was built from the present inputs.
func (d *Deployer) lastWrite(w objects.Workload, kind client.Object) (write, bool) {
	last, ok := d.written.Get(childKey{w.Function.UID, reflect.TypeOf(kind)})
	return last, ok && last.inputs == objects.Inputs(w, kind)
}

// isCurrent reports whether an object was built from the present inputs and has not been edited since.
func (d *Deployer) isCurrent(w objects.Workload, obj client.Object) bool {
	last, ok := d.lastWrite(w, obj)
	return ok && last.content == objects.Content(obj)
}

// Sync implements [Backend]. The cache may lag behind this process's own writes, so when it shows a difference, a
// live read decides whether to write.
func (d *Deployer) Sync(ctx context.Context, fn *v1.Function) error {
	w, err := d.cachedWorkload(ctx, fn)
	if err != nil {
		return client.IgnoreNotFound(err) // A missing input wakes the Function when it arrives.
	}
	_, provisioned := d.entries.Get(fn.UID)
	if !provisioned {
		if err := d.provision(ctx, fn); err != nil {
			return err
		}
	}
	c := d.childrenOf(fn)
	for _, child := range []struct {
		cached    client.Object
		syncChild func(context.Context, children, objects.Workload) error
	}{
		{&appsv1.Deployment{}, d.syncDeployment},
		{&corev1.Service{}, d.syncService},
		{&autoscalingv2.HorizontalPodAutoscaler{}, d.syncHPA},
	} {
		if _, built := d.lastWrite(w, child.cached); built && !provisioned {
			continue // Written a moment ago. An edit since then brings its own wake-up.
		}
		err := d.Cache.Get(ctx, c.key, child.cached)
		if client.IgnoreNotFound(err) != nil {
			return failed("read the cache", err)
		}
		if err == nil && d.isCurrent(w, child.cached) && !d.isMisscaled(fn, child.cached) {
			continue
		}
		if err := child.syncChild(ctx, c, w); err != nil {
			return err
		}
	}
	return nil
}

// allowedReplicas returns the count nearest to have that needs no correction: anything the autoscaler may choose, or the
// executor's own last choice. The reaper's scale-down is such a choice, so healing leaves it alone.
func (d *Deployer) allowedReplicas(fn *v1.Function, have int32) int32 {
	e, ok := d.entries.Get(fn.UID)
	if !ok {
		return have
	}
	lowest := min(e.replicas, objects.Replicas(fn))
	highest := max(e.replicas, int32(fn.Spec.InvokeStrategy.ExecutionStrategy.MaxScale))
	return min(max(have, lowest), highest)
}

func (d *Deployer) isMisscaled(fn *v1.Function, obj client.Object) bool {
	deployment, ok := obj.(*appsv1.Deployment)
	return ok && d.allowedReplicas(fn, *deployment.Spec.Replicas) != *deployment.Spec.Replicas
}

func (d *Deployer) syncDeployment(ctx context.Context, c children, cached objects.Workload) error {
	fn := cached.Function
	have, err := c.deployments.Get(ctx, c.key.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		// With the old entry in place, the reaper would scale the new Deployment down while the create waits for its pods.
		d.entries.Take(fn.UID)
		return d.provision(ctx, fn)
	}
	if err != nil {
		return failed("read the Deployment", err)
	}
	if !d.isCurrent(cached, have) {
		w, err := d.liveWorkload(ctx, fn)
		if err == nil {
			w.VersionSum, err = d.liveSum(ctx, fn)
		}
		if err == nil && !d.isCurrent(w, have) {
			err = d.overwrite(ctx, c, w, have)
		}
		if err != nil {
			return err
		}
	}
	if d.isMisscaled(fn, have) {
		return c.scale(ctx, d.allowedReplicas(fn, *have.Spec.Replicas))
	}
	return nil
}

func (d *Deployer) syncService(ctx context.Context, c children, w objects.Workload) error {
	want := d.Service(w)
	return failed("repair the Service", syncChild(ctx, d, c.services, w, want, func(have *corev1.Service) {
		have.Spec = want.Spec // The apiserver keeps the addresses that it allocated.
	}))
}

func (d *Deployer) syncHPA(ctx context.Context, c children, w objects.Workload) error {
	want := d.HPA(w)
	return failed("repair the HPA", syncChild(ctx, d, c.hpas, w, want, func(have *autoscalingv2.HorizontalPodAutoscaler) { have.Spec = want.Spec }))
}

// ensureChild is ensure for one of a Function's objects, whose writes are recorded.
func ensureChild[T client.Object](ctx context.Context, d *Deployer, api resource[T], w objects.Workload, want T, copySpec func(have T)) (T, origin, error) {
	have, from, err := ensure(ctx, api, want, copySpec)
	if err == nil && from != found {
		d.recordWrite(w, have)
	}
	return have, from, err
}

// syncChild creates or rewrites one object, unless a live read shows that it is current.
func syncChild[T client.Object](ctx context.Context, d *Deployer, api resource[T], w objects.Workload, want T, copySpec func(have T)) error {
	have, from, err := ensureChild(ctx, d, api, w, want, copySpec)
	if err != nil || from != found || d.isCurrent(w, have) {
		return err
	}
	// As on the other rows, a change to the Function reaches only the spec. Labels are rewritten to undo an edit.
	if last, _ := d.lastWrite(w, have); last.content != objects.Content(have) {
		copyMeta(have, want)
	}
	copySpec(have)
	if have, err = api.Update(ctx, have, metav1.UpdateOptions{}); err == nil {
		d.recordWrite(w, have)
	}
	return err
}
