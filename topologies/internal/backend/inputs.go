package backend

import (
	"context"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

// versions holds the resourceVersion of each Secret and ConfigMap of a Function that exists.
type versions map[types.UID]string

func (v versions) sum() (sum int64) {
	for _, version := range v {
		// A version that is no number cannot be added, and counts as 0.
		n, _ := strconv.ParseInt(version, 10, 64)
		sum += n
	}
	return sum
}

// referenceReader reads one Secret or ConfigMap, told apart by the empty object it is given.
type referenceReader func(ctx context.Context, key types.NamespacedName, kind client.Object) (client.Object, error)

func (d Deps) readLive(ctx context.Context, key types.NamespacedName, kind client.Object) (client.Object, error) {
	if _, ok := kind.(*corev1.Secret); ok {
		return d.Kube.CoreV1().Secrets(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	}
	return d.Kube.CoreV1().ConfigMaps(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
}

func (d Deps) readCached(ctx context.Context, key types.NamespacedName, kind client.Object) (client.Object, error) {
	return kind, d.Cache.Get(ctx, key, kind)
}

// readVersions reads each reference once. A missing one is an error if required, and is otherwise skipped.
func readVersions(ctx context.Context, read referenceReader, fn *v1.Function, required bool) (versions, error) {
	seen := versions{}
	for _, in := range []objects.Input{objects.Secrets(), objects.ConfigMaps()} {
		for _, name := range in.Names(fn) {
			obj, err := read(ctx, types.NamespacedName{Namespace: fn.Namespace, Name: name}, in.New())
			if apierrors.IsNotFound(err) && !required {
				continue
			}
			if err != nil {
				return nil, fmt.Errorf("read a reference of Function %s: %w", fn.Name, err)
			}
			seen[obj.GetUID()] = obj.GetResourceVersion()
		}
	}
	return seen, nil
}

// liveSum returns the version sum for a new Deployment spec.
func (d Deps) liveSum(ctx context.Context, fn *v1.Function) (int64, error) {
	if fn.Executor() == v1.ExecutorContainer { // Fission reads each reference a first time to build envFrom.
		if _, err := readVersions(ctx, d.readLive, fn, true); err != nil {
			return 0, err
		}
	}
	seen, err := readVersions(ctx, d.readLive, fn, false)
	return seen.sum(), err
}

// liveWorkload validates a Function and reads its Environment, if its type has one. It leaves the version sum unset.
func (d Deps) liveWorkload(ctx context.Context, fn *v1.Function) (objects.Workload, error) {
	w := objects.Workload{Function: fn}
	err := objects.Validate(fn)
	if err != nil || fn.Executor() == v1.ExecutorContainer {
		return w, err
	}
	w.Environment, err = d.Fission.Environments(fn.Namespace).Get(ctx, fn.Spec.Environment.Name, metav1.GetOptions{})
	return w, failed("read the Environment", err)
}

// cachedWorkload gathers all that a Function's objects are built from without a request.
func (d Deps) cachedWorkload(ctx context.Context, fn *v1.Function) (objects.Workload, error) {
	w := objects.Workload{Function: fn}
	if err := objects.Validate(fn); err != nil {
		return w, err
	}
	isContainer := fn.Executor() == v1.ExecutorContainer
	if !isContainer {
		w.Environment = &v1.Environment{}
		if err := d.Cache.Get(ctx, types.NamespacedName{Namespace: fn.Namespace, Name: fn.Spec.Environment.Name}, w.Environment); err != nil {
			return w, failed("read the Environment", err)
		}
	}
	seen, err := readVersions(ctx, d.readCached, fn, isContainer)
	w.VersionSum = seen.sum()
	return w, err
}
