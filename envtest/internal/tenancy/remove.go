package tenancy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/envtest/internal/kube"
)

const (
	removalTimeout = 3 * time.Minute
	// finalizerGrace lets a controller that is still there do its own finalizing.
	finalizerGrace = 5 * time.Second
)

func (c Client) deleteNamespace(ctx context.Context, name string, only metav1.Preconditions) error {
	if err := c.CoreV1().Namespaces().Delete(ctx, name, metav1.DeleteOptions{Preconditions: &only}); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting the namespace %s: %w", name, err)
	}
	return nil
}

// finishRemoval waits until deleted namespaces are gone, and then removes unused CRDs.
func (c Client) finishRemoval(ctx context.Context, deleted []string, note func(string)) error {
	ctx, cancel := context.WithTimeout(ctx, removalTimeout)
	defer cancel()
	left, due := slices.Clone(deleted), map[string]time.Time{}
	var trouble error // may pass, so it is told only if the time runs out
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		left = slices.DeleteFunc(left, func(name string) bool {
			ns, err := c.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
			switch {
			case err != nil:
				trouble = cmp.Or(client.IgnoreNotFound(err), trouble)
			case due[name].IsZero(), !heldByFinalizers(ns):
				due[name] = time.Now().Add(finalizerGrace)
			case time.Now().After(due[name]):
				trouble, due[name] = c.dropFinalizers(ctx, name), time.Now().Add(finalizerGrace)
			}
			return apierrors.IsNotFound(err)
		})
		return len(left) == 0, nil
	})
	if err != nil {
		return fmt.Errorf("the namespaces %v are still there (is the cluster's namespace controller running?): %w", left, cmp.Or(trouble, err))
	}
	return c.removeCRDs(ctx, note)
}

func heldByFinalizers(ns *corev1.Namespace) bool {
	return slices.ContainsFunc(ns.Status.Conditions, func(c corev1.NamespaceCondition) bool {
		return c.Type == corev1.NamespaceFinalizersRemaining && c.Status == corev1.ConditionTrue
	})
}

// dropFinalizers frees the deleted objects in a namespace from a subject that is gone.
func (c Client) dropFinalizers(ctx context.Context, namespace string) error {
	kinds, _, err := c.Served(ctx, "list", "patch")
	for _, kind := range slices.DeleteFunc(kinds, func(kind kube.Kind) bool { return !kind.Namespaced }) {
		err = cmp.Or(c.dropFinalizersOf(ctx, kind.Resource, namespace), err) // The other resources may be the ones that matter.
	}
	return err
}

func (c Client) dropFinalizersOf(ctx context.Context, resource schema.GroupVersionResource, namespace string) error {
	api := c.Metadata.Resource(resource).Namespace(namespace)
	list, err := api.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, object := range list.Items {
		kept := slices.DeleteFunc(slices.Clone(object.Finalizers), func(f string) bool { return !isBuiltInFinalizer(f) })
		if object.DeletionTimestamp == nil || len(kept) == len(object.Finalizers) {
			continue
		}
		patch := kube.JSON(map[string]any{"metadata": map[string]any{"finalizers": kept, "resourceVersion": object.ResourceVersion}})
		if _, err := api.Patch(ctx, object.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// isBuiltInFinalizer matches finalizers of volumes, load balancers and the like. Dropping one would leak those.
func isBuiltInFinalizer(finalizer string) bool {
	domain, _, _ := strings.Cut("."+finalizer, "/")
	return strings.HasSuffix(domain, ".kubernetes.io") || strings.HasSuffix(domain, ".k8s.io")
}
