// Package objects computes the names, labels and specs of the objects that the executor creates. It makes no requests.
package objects

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

// The labels, annotations and variable by which the executor, and anyone who observes it, recognizes its objects.
const (
	ExecutorTypeLabel         = "executorType"
	FunctionNameLabel         = "functionName"
	FunctionNamespaceLabel    = "functionNamespace"
	FunctionUIDLabel          = "functionUid"
	EnvironmentNameLabel      = "environmentName"
	EnvironmentNamespaceLabel = "environmentNamespace"
	EnvironmentUIDLabel       = "environmentUid"
	ManagedLabel              = "managed"

	InstanceAnnotation        = "executorInstanceId"
	FunctionVersionAnnotation = "functionResourceVersion"

	VersionSumVariable = "RESOURCE_VERSION_COUNT"
)

// Name returns the name that a Function's Deployment, Service and HPA share.
func Name(fn *v1.Function) string {
	uid := string(fn.UID)
	return join(fn.Executor(), fn.Name, fn.Namespace, uid[max(0, len(uid)-17):], 17)
}

// PoolName returns the name of a pool Deployment created at this version of the Environment.
func PoolName(env *v1.Environment) string {
	return join(v1.ExecutorPoolmgr, env.Name, env.Namespace, env.ResourceVersion, 18)
}

// join cuts name and namespace to limit each when together they exceed twice that.
func join(executor v1.ExecutorType, name, namespace, suffix string, limit int) string {
	if len(name)+len(namespace) > 2*limit {
		name, namespace = name[:min(limit, len(name))], namespace[:min(limit, len(namespace))]
	}
	return strings.ToLower(string(executor) + "-" + name + "-" + namespace + "-" + suffix)
}

// ExecutorLabels selects everything that one backend made.
func ExecutorLabels(executor v1.ExecutorType) labels.Set {
	return labels.Set{ExecutorTypeLabel: string(executor)}
}

// FunctionLabels selects what runs the Function under its present type.
func FunctionLabels(fn *v1.Function) labels.Set {
	return labels.Set{
		ExecutorTypeLabel:      string(fn.Executor()),
		FunctionNameLabel:      fn.Name,
		FunctionNamespaceLabel: fn.Namespace,
		FunctionUIDLabel:       string(fn.UID),
	}
}

func environmentLabels(env *v1.Environment) labels.Set {
	return labels.Set{
		EnvironmentNameLabel:      env.Name,
		EnvironmentNamespaceLabel: env.Namespace,
		EnvironmentUIDLabel:       string(env.UID),
	}
}

// PoolLabels selects an Environment's warm pods.
func PoolLabels(env *v1.Environment) labels.Set {
	return labels.Merge(environmentLabels(env), labels.Set{ExecutorTypeLabel: string(v1.ExecutorPoolmgr), ManagedLabel: "true"})
}

// Specialized turns a selector of warm pods into one of the pods that were taken from among them.
func Specialized(warm labels.Set) labels.Set {
	return labels.Merge(warm, labels.Set{ManagedLabel: "false"})
}

// IsActive reports whether a pod runs or still may.
func IsActive(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

// IsReady reports whether a pod can serve.
func IsReady(pod *corev1.Pod) bool {
	ready := func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue }
	return IsActive(pod) && slices.ContainsFunc(pod.Status.Conditions, ready)
}
