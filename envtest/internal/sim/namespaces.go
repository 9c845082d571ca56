package sim

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
)

const (
	defaultAccount = "default"
	// recheckInterval is for a namespace that is held by an object of a kind that the collector does not follow.
	recheckInterval = 5 * time.Second
)

// namespaceController gives each namespace its default ServiceAccount, and empties and finalizes a deleted one.
type namespaceController struct {
	*cluster
	loop *loop[string]
}

func newNamespaces(c *cluster, t *tasks, g *graph) *namespaceController {
	nc := &namespaceController{cluster: c}
	nc.loop = newLoop(t, nc.sync)
	c.namespaces.handle(func(old, now *corev1.Namespace) { nc.loop.add(latest(old, now).Name) })
	g.onRemoval(func(n node) {
		namespace, ok := c.namespaces.get(cache.NewObjectName("", n.GetNamespace()))
		if ok && (namespace.DeletionTimestamp != nil || n.kind.kind == accountKind) {
			nc.loop.add(namespace.Name)
		}
	})
	return nc
}

func (nc *namespaceController) sync(ctx context.Context, name string) (time.Duration, error) {
	switch namespace, ok := nc.namespaces.get(cache.NewObjectName("", name)); {
	case ok && namespace.DeletionTimestamp == nil:
		if _, exists := nc.accounts.get(cache.NewObjectName(name, defaultAccount)); !exists {
			return 0, write(ctx, nc.accounts, nc.core.ServiceAccounts(name).Create, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: defaultAccount}})
		}
	case ok && slices.Contains(namespace.Spec.Finalizers, corev1.FinalizerKubernetes):
		return 0, nc.finalize(ctx, namespace.DeepCopy())
	}
	return 0, nil
}

func (nc *namespaceController) finalize(ctx context.Context, namespace *corev1.Namespace) error {
	// Pods go first, so that none outlives a policy that guards it.
	left, err := nc.purge(ctx, namespace.Name, podKind.resource)
	if err == nil && len(left) == 0 {
		left, err = nc.purgeAll(ctx, namespace.Name)
	}
	if err != nil {
		return err
	}
	if len(left) > 0 {
		nc.loop.remind(namespace.Name, recheckInterval)
		if !reportRemains(namespace, left) {
			return nil
		}
		return write(ctx, nc.namespaces, nc.core.Namespaces().UpdateStatus, namespace)
	}
	namespace.Spec.Finalizers = without(namespace.Spec.Finalizers, func(f corev1.FinalizerName) bool { return f == corev1.FinalizerKubernetes })
	_, err = nc.core.Namespaces().Finalize(ctx, namespace, metav1.UpdateOptions{})
	return afterChange(ctx, nc.namespaces, namespace, err)
}

func (nc *namespaceController) purgeAll(ctx context.Context, namespace string) (left []metav1.PartialObjectMetadata, err error) {
	kinds, err := nc.servedKinds(ctx, "list", "deletecollection")
	if err != nil {
		return nil, err
	}
	var (
		purges errgroup.Group // all at once, since a live list can wait 100 ms for etcd
		mu     sync.Mutex
	)
	for _, k := range without(kinds, func(k kind) bool { return !k.namespaced }) {
		purges.Go(func() error {
			held, err := nc.purge(ctx, namespace, k.resource)
			mu.Lock()
			defer mu.Unlock()
			left = append(left, held...)
			return err
		})
	}
	err = purges.Wait()
	return left, err
}

// purge deletes a resource's objects, and returns those that finalizers hold.
func (nc *namespaceController) purge(ctx context.Context, namespace string, resource schema.GroupVersionResource) ([]metav1.PartialObjectMetadata, error) {
	client := nc.meta.Resource(resource).Namespace(namespace)
	for {
		list, err := client.List(ctx, metav1.ListOptions{})
		switch {
		case apierrors.IsNotFound(err): // its CRD has just gone
			return nil, nil
		case err != nil:
			return nil, err
		case !slices.ContainsFunc(list.Items, func(obj metav1.PartialObjectMetadata) bool { return obj.DeletionTimestamp == nil }):
			return list.Items, nil
		}
		o := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground), GracePeriodSeconds: new(int64(0))}
		if err := client.DeleteCollection(ctx, o, metav1.ListOptions{}); err != nil {
			return nil, err
		}
	}
}

// reportRemains puts in the conditions what holds a namespace up.
func reportRemains(namespace *corev1.Namespace, left []metav1.PartialObjectMetadata) (changed bool) {
	finalizers := map[string]bool{}
	for _, obj := range left {
		for _, finalizer := range obj.Finalizers {
			finalizers[finalizer] = true
		}
	}
	now := metav1.Now()
	conditions := []corev1.NamespaceCondition{{
		Type: corev1.NamespaceContentRemaining, Status: corev1.ConditionTrue, LastTransitionTime: now,
		Reason: "SomeResourcesRemain", Message: fmt.Sprintf("Objects that remain: %d", len(left)),
	}, {
		Type: corev1.NamespaceFinalizersRemaining, Status: corev1.ConditionTrue, LastTransitionTime: now,
		Reason: "SomeFinalizersRemain", Message: "Their finalizers: " + strings.Join(slices.Sorted(maps.Keys(finalizers)), ", "),
	}}
	changed = !slices.EqualFunc(conditions, namespace.Status.Conditions, func(a, b corev1.NamespaceCondition) bool { return a.Message == b.Message })
	namespace.Status.Conditions = conditions
	return changed
}
