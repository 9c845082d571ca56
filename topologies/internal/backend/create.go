package backend

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

// concurrentCreateTimeout is how long a create waits for another of the same Function.
const concurrentCreateTimeout = time.Minute

// flight is a create in progress, its rollback included.
type flight struct {
	done chan struct{}
	err  error // set before done closes
}

// Create implements [Backend]. It blocks until the Function's pods are available.
func (d *Deployer) Create(ctx context.Context, fn *v1.Function) error {
	if err := d.provision(ctx, fn); err != nil || d.executor != v1.ExecutorNewdeploy {
		return err
	}
	// The Deployment may have been there already, made from another version of the Function.
	c := d.childrenOf(fn)
	deployment, err := c.deployments.Get(ctx, c.key.Name, metav1.GetOptions{})
	if err != nil || deployment.Annotations[objects.FunctionVersionAnnotation] == fn.ResourceVersion {
		return failed("read the Deployment", err)
	}
	return d.rebuildLive(ctx, fn)
}

// provision makes whichever of a Function's objects are absent. Calls for one Function share a single flight.
func (d *Deployer) provision(ctx context.Context, fn *v1.Function) error {
	for {
		f, mine := d.flights.Add(fn.UID, &flight{done: make(chan struct{})})
		if mine {
			return d.runFlight(ctx, fn, f)
		}
		select {
		case <-f.done:
			if f.err == nil {
				return nil
			}
		case <-time.After(concurrentCreateTimeout):
			return fmt.Errorf("another create of Function %s/%s has not ended after %s", fn.Namespace, fn.Name, concurrentCreateTimeout)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (d *Deployer) runFlight(ctx context.Context, fn *v1.Function, f *flight) error {
	land := func(err error) {
		f.err = err
		d.flights.Take(fn.UID)
		close(f.done)
	}
	w, err := d.liveWorkload(ctx, fn)
	if err != nil {
		land(err)
		return err
	}
	c := d.childrenOf(fn)
	replicas, err := d.ensureChildren(ctx, c, w)
	switch {
	case err == nil:
		d.entries.Set(fn.UID, entry{function: client.ObjectKeyFromObject(fn), lastUse: time.Now(), replicas: replicas})
		d.markReady(ctx, fn)
		d.firstRead.Do(func() { d.simulateInvocationRead(ctx, c) })
		land(nil)
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || ctx.Err() != nil:
		land(err)
	default:
		// The worker moves on, but the flight stays open, so that the rollback cannot delete a retry's objects.
		go func() {
			defer land(err)
			d.forgetWrites(fn.UID)
			if err := c.remove(ctx); err != nil && ctx.Err() == nil {
				d.Log.Error(err, "Rollback failed", "workload", c.key)
			}
		}()
	}
	return err
}

// ensureChildren returns the Deployment's replica count.
func (d *Deployer) ensureChildren(ctx context.Context, c children, w objects.Workload) (int32, error) {
	service := d.Service(w)
	_, _, err := ensureChild(ctx, d, c.services, w, service, func(have *corev1.Service) {
		have.Spec.Ports, have.Spec.Selector = service.Spec.Ports, service.Spec.Selector
	})
	if err != nil {
		return 0, failed("ensure the Service", err)
	}
	if w.VersionSum, err = d.liveSum(ctx, w.Function); err != nil {
		return 0, err
	}
	replicas, err := d.ensureDeployment(ctx, c, w)
	if err != nil {
		return 0, err
	}
	hpa := d.HPA(w)
	_, _, err = ensureChild(ctx, d, c.hpas, w, hpa, func(have *autoscalingv2.HorizontalPodAutoscaler) { have.Spec = hpa.Spec })
	return replicas, failed("ensure the HPA", err)
}

func (d *Deployer) ensureDeployment(ctx context.Context, c children, w objects.Workload) (int32, error) {
	replicas := objects.Replicas(w.Function)
	want := d.Deployment(w, replicas)
	have, from, err := ensureChild(ctx, d, c.deployments, w, want, func(have *appsv1.Deployment) { have.Spec.Template = want.Spec.Template })
	if err != nil {
		return 0, failed("ensure the Deployment", err)
	}
	if from == adopted {
		return *have.Spec.Replicas, nil
	}
	if *have.Spec.Replicas < replicas {
		if err := c.scale(ctx, replicas); err != nil {
			return 0, err
		}
	}
	if have.Status.AvailableReplicas >= replicas {
		return replicas, nil
	}
	return replicas, d.waitForPods(ctx, c, w.Function)
}

// waitForPods polls the apiserver, holding the caller's worker all the while.
func (d *Deployer) waitForPods(ctx context.Context, c children, fn *v1.Function) error {
	limit := max(d.Config.WaitTimeout, time.Duration(fn.Spec.InvokeStrategy.ExecutionStrategy.SpecializationTimeout)*time.Second)
	for range limit / d.Config.WaitInterval {
		deployment, err := c.deployments.Get(ctx, c.key.Name, metav1.GetOptions{})
		if err != nil || deployment.Status.AvailableReplicas >= objects.Replicas(fn) {
			return failed("wait for the Deployment", err)
		}
		select {
		case <-time.After(d.Config.WaitInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return fmt.Errorf("the pods of Deployment %s were not available within %s", c.key, limit)
}

// markReady makes one attempt, as Fission does: a lost race with another writer leaves the condition unset.
func (d *Deployer) markReady(ctx context.Context, fn *v1.Function) {
	functions := d.Fission.Functions(fn.Namespace)
	current, err := functions.Get(ctx, fn.Name, metav1.GetOptions{})
	if err != nil || current.UID != fn.UID {
		return
	}
	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "Available", ObservedGeneration: current.Generation}
	if meta.SetStatusCondition(&current.Status.Conditions, ready) {
		current.Status.ObservedGeneration = current.Generation
		_, _ = functions.UpdateStatus(ctx, current, metav1.UpdateOptions{})
	}
}

// simulateInvocationRead makes the cached read of Fission's request path. Where the manager's cache holds
// Deployments and Services but nothing watches them, this is what starts their informers.
func (d *Deployer) simulateInvocationRead(ctx context.Context, c children) {
	if !d.Config.OneCache() {
		return // The standalone informers run from the start.
	}
	if _, err := d.isWhole(ctx, c.key); err != nil && ctx.Err() == nil {
		d.Log.Error(err, "Cached read failed", "workload", c.key)
	}
}
