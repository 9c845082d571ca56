package sim

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/envtest/internal/kube"
	"github.com/reconbench/reconbench/internal/lists"
)

const (
	defaultAccount = "default"
	// recheckInterval is for a namespace that is held by an object of a kind that the collector does not follow.
	recheckInterval = 5 * time.Second
)

// namespaceController gives each namespace its default ServiceAccount, and empties and finalizes a deleted one.
type namespaceController struct {
	*cluster
	loop *objectLoop
}

func (c *cluster) addNamespaces(gc *collector) {
	nc := &namespaceController{cluster: c}
	nc.loop = reconcile(c.tasks, c.namespaces, nc.sync)
	gc.removed = func(n node) {
		namespace, ok := c.namespaces.get(cache.NewObjectName("", n.GetNamespace()))
		if ok && (namespace.DeletionTimestamp != nil || n.store == c.accounts.store) {
			wake(nc.loop, namespace)
		}
	}
}

func (nc *namespaceController) sync(ctx context.Context, namespace *corev1.Namespace) (time.Duration, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: defaultAccount}}
	_, hasAccount := nc.accounts.get(cache.MetaObjectToName(account))
	switch deleted := namespace.DeletionTimestamp != nil; {
	case !deleted && !hasAccount:
		return 0, nc.accounts.create(ctx, account)
	case deleted && slices.Contains(namespace.Spec.Finalizers, corev1.FinalizerKubernetes):
		return 0, nc.finalize(ctx, namespace.DeepCopy())
	}
	return 0, nil
}

func (nc *namespaceController) finalize(ctx context.Context, namespace *corev1.Namespace) error {
	// Pods go first, so that none outlives a policy that guards it.
	left, err := nc.purge(ctx, namespace.Name, podKind.Resource)
	if err == nil && len(left) == 0 {
		left, err = nc.purgeAll(ctx, namespace.Name)
	}
	if err != nil {
		return err
	}
	if len(left) > 0 {
		nc.loop.remind(cache.MetaObjectToName(namespace), recheckInterval)
		if !reportRemains(namespace, left) {
			return nil
		}
		return nc.namespaces.updateStatus(ctx, namespace)
	}
	namespace.Spec.Finalizers = without(namespace.Spec.Finalizers, func(f corev1.FinalizerName) bool { return f == corev1.FinalizerKubernetes })
	_, err = nc.CoreV1().Namespaces().Finalize(ctx, namespace, metav1.UpdateOptions{})
	return nc.namespaces.afterChange(ctx, namespace, err)
}

func (nc *namespaceController) purgeAll(ctx context.Context, namespace string) (left []metav1.PartialObjectMetadata, err error) {
	kinds, _, err := nc.Served(ctx, "list", "deletecollection")
	if err != nil {
		return nil, err
	}
	kinds = lists.Filter(kinds, func(k kube.Kind) bool { return k.Namespaced })
	var purges errgroup.Group // all at once, since a live list can wait 100 ms for etcd
	held := make([][]metav1.PartialObjectMetadata, len(kinds))
	for i, k := range kinds {
		purges.Go(func() (err error) {
			held[i], err = nc.purge(ctx, namespace, k.Resource)
			return err
		})
	}
	err = purges.Wait()
	return slices.Concat(held...), err
}

// purge deletes a resource's objects, and returns those that finalizers hold.
func (nc *namespaceController) purge(ctx context.Context, namespace string, resource schema.GroupVersionResource) ([]metav1.PartialObjectMetadata, error) {
	objects := nc.Metadata.Resource(resource).Namespace(namespace)
	for {
		list, err := objects.List(ctx, metav1.ListOptions{})
		switch {
		case err != nil:
			return nil, client.IgnoreNotFound(err) // Its CRD may just have gone.
		case !slices.ContainsFunc(list.Items, func(obj metav1.PartialObjectMetadata) bool { return obj.DeletionTimestamp == nil }):
			return list.Items, nil
		}
		o := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground), GracePeriodSeconds: new(int64(0))}
		if err := objects.DeleteCollection(ctx, o, metav1.ListOptions{}); err != nil {
			return nil, err
		}
	}
}

// reportRemains puts in the conditions what holds a namespace up.
func reportRemains(namespace *corev1.Namespace, left []metav1.PartialObjectMetadata) (changed bool) {
	finalizers := sets.New[string]()
	for _, obj := range left {
		finalizers.Insert(obj.Finalizers...)
	}
	now := metav1.Now()
	conditions := []corev1.NamespaceCondition{{
		Type: corev1.NamespaceContentRemaining, Status: corev1.ConditionTrue, LastTransitionTime: now,
		Reason: "SomeResourcesRemain", Message: fmt.Sprintf("Objects that remain: %d", len(left)),
	}, {
		Type: corev1.NamespaceFinalizersRemaining, Status: corev1.ConditionTrue, LastTransitionTime: now,
		Reason: "SomeFinalizersRemain", Message: "Their finalizers: " + strings.Join(sets.List(finalizers), ", "),
	}}
	changed = !slices.EqualFunc(conditions, namespace.Status.Conditions, func(a, b corev1.NamespaceCondition) bool { return a.Message == b.Message })
	namespace.Status.Conditions = conditions
	return changed
}
