package tenancy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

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
	heldSince := map[string]time.Time{}
	var left []string
	var trouble error // may pass, so it is told only if the time runs out
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		trials, err := c.trials(ctx)
		if trouble = err; err != nil {
			return false, nil //nolint:nilerr // it is tried again
		}
		left = nil
		for _, ns := range slices.Concat(slices.Collect(maps.Values(trials))...) {
			if !slices.Contains(deleted, ns.Name) {
				continue
			}
			left = append(left, ns.Name)
			switch since, seen := heldSince[ns.Name]; {
			case !heldByFinalizers(ns):
			case !seen:
				heldSince[ns.Name] = time.Now()
			case time.Since(since) > finalizerGrace:
				trouble, heldSince[ns.Name] = c.dropFinalizers(ctx, ns.Name), time.Now()
			}
		}
		return len(left) == 0, nil
	})
	if err != nil {
		return fmt.Errorf("the namespaces %v are still there (is the cluster's namespace controller running?): %w", left, cmp.Or(trouble, err))
	}
	return c.removeCRDs(ctx, note)
}

func heldByFinalizers(ns corev1.Namespace) bool {
	return slices.ContainsFunc(ns.Status.Conditions, func(c corev1.NamespaceCondition) bool {
		return c.Type == corev1.NamespaceFinalizersRemaining && c.Status == corev1.ConditionTrue
	})
}

// dropFinalizers frees the deleted objects in a namespace from a subject that is gone.
func (c Client) dropFinalizers(ctx context.Context, namespace string) error {
	kinds, _, err := c.Served(ctx, "list", "patch")
	for _, kind := range slices.DeleteFunc(kinds, func(kind kube.Kind) bool { return !kind.Namespaced }) {
		if failure := c.dropFinalizersOf(ctx, kind.Resource, namespace); failure != nil {
			err = failure // the other resources may be the ones that matter
		}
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
