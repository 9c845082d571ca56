package reconcilers

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

// Input is a kind of object that Functions refer to by name.
type Input struct {
	// Field names the cache index of these references.
	Field string
	// New returns an empty object of the kind.
	New        func() client.Object
	references func(*v1.Function) []v1.Reference
}

// ConfigMaps is the input that spec.configmaps refers to.
func ConfigMaps() Input {
	return Input{"spec.configmaps", func() client.Object { return &corev1.ConfigMap{} },
		func(fn *v1.Function) []v1.Reference { return fn.Spec.ConfigMaps }}
}

// Secrets is the input that spec.secrets refers to.
func Secrets() Input {
	return Input{"spec.secrets", func() client.Object { return &corev1.Secret{} },
		func(fn *v1.Function) []v1.Reference { return fn.Spec.Secrets }}
}

// Environments is the input that spec.environment refers to. Container Functions have none.
func Environments() Input {
	return Input{"spec.environment", func() client.Object { return &v1.Environment{} }, func(fn *v1.Function) []v1.Reference {
		if fn.Executor() == v1.ExecutorContainer || fn.Spec.Environment.Name == "" {
			return nil
		}
		return []v1.Reference{v1.Reference(fn.Spec.Environment)}
	}}
}

// Names returns the objects of this kind that a Function uses, all in its own namespace. It serves as the index function.
func (in Input) Names(obj client.Object) []string {
	fn, ok := obj.(*v1.Function)
	if !ok {
		return nil
	}
	var names []string
	for _, ref := range objects.Local(fn, in.references(fn)) {
		names = append(names, ref.Name)
	}
	return names
}

// Refresher returns the reconciler of ConfigMaps or Secrets. It finds an object's users by a live list of every Function
// in the namespace, even when there are none, and refreshes them one by one. A refresh that fails is only logged.
func Refresher(deps Deps, in Input) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		if err := deps.Client.Get(ctx, req.NamespacedName, in.New()); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		list, err := deps.Fission.Functions(req.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return reconcile.Result{}, fmt.Errorf("list Functions: %w", err)
		}
		for i := range list.Items {
			fn := &list.Items[i]
			if !slices.Contains(in.Names(fn), req.Name) {
				continue
			}
			if err := deps.Backends.For(fn).Refresh(ctx, fn); err != nil {
				log.FromContext(ctx).Error(err, "Refresh failed", "function", fn.Name)
			}
		}
		return reconcile.Result{}, nil
	})
}
