package backend

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

// Update implements [Backend]. It never waits for pods, and never touches the Service.
func (d *Deployer) Update(ctx context.Context, old, fn *v1.Function) error {
	if old.ResourceVersion == fn.ResourceVersion {
		return nil
	}
	if !equality.Semantic.DeepEqual(old.Spec.InvokeStrategy, fn.Spec.InvokeStrategy) {
		if err := d.updateHPA(ctx, old, fn); err != nil {
			return failed("update the HPA", err)
		}
	}
	if equality.Semantic.DeepEqual(objects.DeploymentFields(old), objects.DeploymentFields(fn)) {
		return nil
	}
	return d.rebuildLive(ctx, fn)
}

func (d *Deployer) updateHPA(ctx context.Context, old, fn *v1.Function) error {
	c := d.childrenOf(fn)
	hpa, err := c.hpas.Get(ctx, c.key.Name, metav1.GetOptions{})
	if err != nil || equality.Semantic.DeepEqual(objects.HPAFields(old), objects.HPAFields(fn)) {
		return err
	}
	hpa.Spec = objects.HPASpec(fn)
	_, err = c.hpas.Update(ctx, hpa, metav1.UpdateOptions{})
	return err
}

func (d *Deployer) rebuildLive(ctx context.Context, fn *v1.Function) error {
	w, err := d.liveWorkload(ctx, fn)
	if err != nil {
		return err
	}
	return d.rebuild(ctx, w)
}

// rebuild replaces the Deployment's spec. It does not bring back a missing Deployment.
func (d *Deployer) rebuild(ctx context.Context, w objects.Workload) error {
	c := d.childrenOf(w.Function)
	have, err := c.deployments.Get(ctx, c.key.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) && d.executor == v1.ExecutorNewdeploy {
		return nil
	}
	if err != nil {
		return failed("read the Deployment", err)
	}
	if w.VersionSum, err = d.liveSum(ctx, w.Function); err != nil {
		return err
	}
	return d.overwrite(ctx, c, w, have)
}

// overwrite sends no resourceVersion, so the last writer wins.
func (d *Deployer) overwrite(ctx context.Context, c children, w objects.Workload, have *appsv1.Deployment) error {
	stored, err := c.deployments.Update(ctx, d.Deployment(w, *have.Spec.Replicas), metav1.UpdateOptions{})
	if err == nil {
		d.recordWrite(w, stored)
	}
	return failed("update the Deployment", err)
}

// Refresh implements [Backend].
func (d *Deployer) Refresh(ctx context.Context, fn *v1.Function) error {
	w, err := d.liveWorkload(ctx, fn)
	if err != nil {
		return err
	}
	selector := objects.FunctionLabels(fn)
	if w.Environment != nil { // The patch finds the main container by this name.
		selector[objects.EnvironmentNameLabel] = w.Environment.Name
	}
	c := d.childrenOf(fn)
	list, err := c.deployments.List(ctx, matching(selector))
	if err != nil {
		return failed("list the Function's Deployments", err)
	}
	for i := range list.Items {
		seen, err := readVersions(ctx, d.readLive, fn, false)
		if err != nil {
			return err
		}
		w.VersionSum = seen.sum()
		if _, err := c.deployments.Patch(ctx, list.Items[i].Name, types.StrategicMergePatchType, objects.RefreshPatch(w), metav1.PatchOptions{}); err != nil {
			return failed("patch the Deployment", err)
		}
	}
	return nil
}

// ApplyEnvironment rolls a changed image out to the Environment's users, one by one. Failures are logged, not retried.
func (d *Deployer) ApplyEnvironment(ctx context.Context, old, env *v1.Environment) error {
	if old == nil || old.Spec.Runtime.Image == env.Spec.Runtime.Image {
		return nil
	}
	uses := func(fn *v1.Function) bool {
		return fn.Executor() == d.executor && fn.Spec.Environment == v1.EnvironmentReference{Namespace: env.Namespace, Name: env.Name}
	}
	functions := d.Fission.Functions(env.Namespace)
	list, err := functions.List(ctx, metav1.ListOptions{})
	if err != nil {
		d.Log.Error(err, "Listing an Environment's Functions failed", "environment", client.ObjectKeyFromObject(env))
		return nil
	}
	for i := range list.Items {
		if !uses(&list.Items[i]) {
			continue
		}
		fn, err := functions.Get(ctx, list.Items[i].Name, metav1.GetOptions{})
		if err == nil && uses(fn) {
			err = d.rebuild(ctx, objects.Workload{Function: fn, Environment: env})
		}
		if err != nil {
			d.Log.Error(err, "Image rollout failed", "function", client.ObjectKeyFromObject(&list.Items[i]))
		}
	}
	return nil
}

// DeleteEnvironment does nothing: Functions keep running without their Environment.
func (d *Deployer) DeleteEnvironment(context.Context, *v1.Environment) error { return nil }
