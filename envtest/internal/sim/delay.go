package sim

import (
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	minReadyDelay = 50 * time.Millisecond
	maxReadyDelay = 250 * time.Millisecond
)

// generated matches what may be a resourceVersion, a time, or part of a UID or of a hash.
var generated = regexp.MustCompile(`[0-9a-f]{8}|^[0-9]+$`)

// seeded returns random numbers that depend only on the seed and on what is the same for a Pod in every trial, so that
// all sides fare alike. That rules out its name, which derives from its owners' generated ones, and
// its namespace, which a side may choose, and the namespaces' prefix in its labels.
func (o Options) seeded(pod *corev1.Pod, ignoredLabels ...string) *rand.Rand {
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
		if key != hashLabel && key != revisionLabel && !slices.Contains(ignoredLabels, key) {
			add(key, strings.ReplaceAll(pod.Labels[key], o.Scope.Prefix, ""))
		}
	}
	return rand.New(rand.NewPCG(o.Seed, identity.Sum64()))
}

func (o Options) readyDelay(pod *corev1.Pod) time.Duration {
	return minReadyDelay + time.Duration(o.seeded(pod).Int64N(int64(maxReadyDelay-minReadyDelay)))
}
