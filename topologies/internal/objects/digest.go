package objects

import (
	"encoding/json"
	"hash/fnv"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

// Digest stands for a value in comparisons.
type Digest uint64

// DeploymentFields returns the part of a Function's spec whose change calls for a new Deployment.
func DeploymentFields(fn *v1.Function) v1.FunctionSpec {
	fields := v1.FunctionSpec{Secrets: fn.Spec.Secrets, ConfigMaps: fn.Spec.ConfigMaps}
	if fn.Executor() == v1.ExecutorContainer {
		fields.PodSpec = fn.Spec.PodSpec
	} else {
		fields.Environment, fields.Package = fn.Spec.Environment, fn.Spec.Package
	}
	return fields
}

// HPAFields returns the part of a Function's spec whose change calls for a new autoscaler.
func HPAFields(fn *v1.Function) v1.ExecutionStrategy {
	s := fn.Spec.InvokeStrategy.ExecutionStrategy
	return v1.ExecutionStrategy{MinScale: s.MinScale, MaxScale: s.MaxScale, Metrics: s.Metrics, Behavior: s.Behavior}
}

// Inputs digests all that calls for a rewrite of the given kind of object when it changes. For a Service that is nothing.
func Inputs(w Workload, kind metav1.Object) Digest {
	switch kind.(type) {
	case *appsv1.Deployment:
		image := ""
		if w.Environment != nil {
			image = w.Environment.Spec.Runtime.Image
		}
		return digest(DeploymentFields(w.Function), image, w.VersionSum)
	case *autoscalingv2.HorizontalPodAutoscaler:
		return digest(HPAFields(w.Function))
	default:
		return 0
	}
}

// Content digests what the executor owns of a Deployment, Service or HPA. That leaves out replicas, which it shares
// with the autoscaler and the reaper, and annotations, which other controllers add to.
func Content(obj metav1.Object) Digest {
	var spec any
	switch o := obj.(type) {
	case *appsv1.Deployment:
		unscaled := o.Spec
		unscaled.Replicas = nil
		spec = unscaled
	case *corev1.Service:
		spec = o.Spec
	case *autoscalingv2.HorizontalPodAutoscaler:
		spec = o.Spec
	}
	return digest(obj.GetLabels(), obj.GetOwnerReferences(), spec)
}

func digest(parts ...any) Digest {
	hash := fnv.New64a()
	_ = json.NewEncoder(hash).Encode(parts) // API types always encode, and a hash takes any write.
	return Digest(hash.Sum64())
}
