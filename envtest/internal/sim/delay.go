package sim

import (
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

const (
	minReadyDelay = 50 * time.Millisecond
	maxReadyDelay = 250 * time.Millisecond
)

// generated matches what may be a resourceVersion, a time, or part of a UID or of a hash.
var generated = regexp.MustCompile(`[0-9a-f]{8}|^[0-9]+$`)

// readyDelay depends only on the seed and on what is the same for a Pod in every trial, so that
// all sides wait alike. That rules out its name, which derives from its owners' generated ones, and
// its namespace, which a side may choose.
func readyDelay(seed uint64, pod *corev1.Pod) time.Duration {
	identity := fnv.New64a()
	add := func(key, value string) {
		if !generated.MatchString(value) {
			fmt.Fprintf(identity, "%s=%s\n", key, value)
		}
	}
	for _, container := range pod.Spec.Containers {
		add("container", container.Name)
		add("image", container.Image)
	}
	for _, key := range slices.Sorted(maps.Keys(pod.Labels)) {
		if key != appsv1.DefaultDeploymentUniqueLabelKey {
			add(key, pod.Labels[key])
		}
	}
	return minReadyDelay + time.Duration(rand.New(rand.NewPCG(seed, identity.Sum64())).Int64N(int64(maxReadyDelay-minReadyDelay)))
}
