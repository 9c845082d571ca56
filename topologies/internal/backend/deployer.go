package backend

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	autoscalingclient "k8s.io/client-go/kubernetes/typed/autoscaling/v2"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/internal/syncmap"
	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/config"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

// Deployer is the newdeploy or the container backend: each Function gets a Service, a Deployment and an HPA.
type Deployer struct {
	Deps
	executor v1.ExecutorType

	entries   syncmap.Map[types.UID, entry] // the service cache, empty after a restart
	flights   syncmap.Map[types.UID, *flight]
	written   syncmap.Map[childKey, write] // kept only when level-triggered
	firstRead sync.Once
}

// entry is what the service cache knows of a Function that was created.
type entry struct {
	function types.NamespacedName
	lastUse  time.Time
	replicas int32 // the count that the executor last chose or accepted
}

// children holds the name of a Function's three objects, and their clients.
type children struct {
	key         types.NamespacedName
	services    coreclient.ServiceInterface
	deployments appsclient.DeploymentInterface
	hpas        autoscalingclient.HorizontalPodAutoscalerInterface
}

func (d *Deployer) childrenOf(fn *v1.Function) children {
	namespace := d.Config.WorkloadNamespace(fn.Namespace)
	return children{
		key:         types.NamespacedName{Namespace: namespace, Name: objects.Name(fn)},
		services:    d.Kube.CoreV1().Services(namespace),
		deployments: d.Kube.AppsV1().Deployments(namespace),
		hpas:        d.Kube.AutoscalingV2().HorizontalPodAutoscalers(namespace),
	}
}

func (c children) scale(ctx context.Context, replicas int32) error {
	_, err := c.deployments.UpdateScale(ctx, c.key.Name, &autoscalingv1.Scale{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.key.Namespace, Name: c.key.Name},
		Spec:       autoscalingv1.ScaleSpec{Replicas: replicas},
	}, metav1.UpdateOptions{})
	return failed("scale the Deployment", err)
}

func (c children) remove(ctx context.Context) error {
	return errors.Join(
		failed("delete the Service", remove(ctx, c.services, c.key.Name)),
		failed("delete the HPA", remove(ctx, c.hpas, c.key.Name)),
		failed("delete the Deployment", remove(ctx, c.deployments, c.key.Name)),
	)
}

// Delete implements [Backend].
func (d *Deployer) Delete(ctx context.Context, fn *v1.Function) error {
	if _, known := d.entries.Take(fn.UID); !known && d.Config.Teardown == config.TeardownCached {
		return fmt.Errorf("no service-cache entry for Function %s/%s, and teardown=cached needs one", fn.Namespace, fn.Name)
	}
	d.forgetWrites(fn.UID)
	return d.childrenOf(fn).remove(ctx)
}

// Repair implements [Backend].
func (d *Deployer) Repair(ctx context.Context, fn *v1.Function) error {
	whole, err := d.isWhole(ctx, d.childrenOf(fn).key)
	if err != nil || whole {
		return err
	}
	return d.provision(ctx, fn)
}

// isWhole reports whether the manager's cache holds both the Deployment and the Service. It needs Config.OneCache.
func (d *Deployer) isWhole(ctx context.Context, key types.NamespacedName) (bool, error) {
	// Both are always read, since a first read starts an informer.
	deploymentErr, serviceErr := d.Cache.Get(ctx, key, &appsv1.Deployment{}), d.Cache.Get(ctx, key, &corev1.Service{})
	err := errors.Join(client.IgnoreNotFound(deploymentErr), client.IgnoreNotFound(serviceErr))
	return deploymentErr == nil && serviceErr == nil, failed("read the cache", err)
}
