package sim

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Scope is the part of a cluster that the simulator sees. The zero value is all of it.
type Scope struct {
	Prefix     string   // of every one of Namespaces
	Namespaces []string // by their full names
}

// whole is false on someone else's cluster, where nothing cluster-scoped is seen or made.
func (s Scope) whole() bool { return s.Prefix == "" }

func (s Scope) holds(namespace string) bool {
	return s.whole() || slices.Contains(s.Namespaces, namespace)
}

// withoutPrefix returns a Pod with its labels as they would be without the prefix, which differs in every trial.
func (s Scope) withoutPrefix(pod *corev1.Pod) *corev1.Pod {
	if s.whole() {
		return pod
	}
	pod = pod.DeepCopy()
	for key, value := range pod.Labels {
		pod.Labels[key] = strings.ReplaceAll(value, s.Prefix, "")
	}
	return pod
}
