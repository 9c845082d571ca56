package objects

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/config"
)

// Builder makes the objects of one executor process.
type Builder struct {
	Config   config.Config
	Instance string
}

// Workload is what a newdeploy or container Function's objects are built from.
type Workload struct {
	Function    *v1.Function
	Environment *v1.Environment // nil for a container Function
	VersionSum  int64           // of the resourceVersions of the Secrets and ConfigMaps it refers to
}

// Validate makes the checks that the schema leaves to Fission's webhook.
func Validate(fn *v1.Function) error {
	if fn.Executor() != v1.ExecutorContainer {
		if ns := fn.Spec.Environment.Namespace; ns != fn.Namespace {
			return fmt.Errorf("the Environment of Function %s/%s must be in the same namespace, not in %q", fn.Namespace, fn.Name, ns)
		}
		return nil
	}
	if pod := fn.Spec.PodSpec; pod == nil || len(pod.Containers) != 1 || pod.Containers[0].Name != fn.Name || len(pod.Containers[0].Ports) != 1 {
		return fmt.Errorf("the podspec of Function %s/%s must have one container, named %q, with one port", fn.Namespace, fn.Name, fn.Name)
	}
	return nil
}

// Replicas returns the number of pods that a Function starts with: at least one, even with a MinScale of 0.
func Replicas(fn *v1.Function) int32 {
	return int32(max(fn.Spec.InvokeStrategy.ExecutionStrategy.MinScale, 1))
}

// PoolSize returns the number of warm pods that an Environment asks for.
func PoolSize(env *v1.Environment) int32 {
	if env.Spec.Version < 3 {
		return 3
	}
	return int32(env.Spec.Poolsize)
}

// Service returns the Service of a valid Function.
func (b Builder) Service(w Workload) *corev1.Service {
	port := int32(runtimePort)
	if w.Environment == nil {
		port = w.Function.Spec.PodSpec.Containers[0].Ports[0].ContainerPort
	}
	return &corev1.Service{
		ObjectMeta: b.functionMeta(w),
		Spec: corev1.ServiceSpec{
			Type:     corev1.ServiceTypeClusterIP,
			Selector: FunctionLabels(w.Function),
			Ports:    []corev1.ServicePort{{Name: portName, Port: 80, TargetPort: intstr.FromInt32(port)}},
		},
	}
}

// Deployment returns the Deployment of a valid Function.
func (b Builder) Deployment(w Workload, replicas int32) *appsv1.Deployment {
	template, meta := functionPod(w), b.functionMeta(w)
	template.Labels = meta.Labels
	step := intstr.FromString("20%")
	return &appsv1.Deployment{
		ObjectMeta: meta,
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas,
			Selector: &metav1.LabelSelector{MatchLabels: FunctionLabels(w.Function)},
			Template: template,
			Strategy: appsv1.DeploymentStrategy{
				Type:          appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: &step, MaxUnavailable: &step},
			},
			RevisionHistoryLimit: new(int32(0)),
		},
	}
}

// HPA returns the autoscaler of a Function.
func (b Builder) HPA(w Workload) *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: b.functionMeta(w), Spec: HPASpec(w.Function)}
}

// HPASpec returns the spec of a Function's autoscaler.
func HPASpec(fn *v1.Function) autoscalingv2.HorizontalPodAutoscalerSpec {
	strategy := fn.Spec.InvokeStrategy.ExecutionStrategy
	metrics := slices.Clone(strategy.Metrics)
	if cpu := strategy.TargetCPUPercent; cpu > 0 && cpu < 100 {
		metrics = slices.Insert(metrics, 0, autoscalingv2.MetricSpec{
			Type: autoscalingv2.ResourceMetricSourceType,
			Resource: &autoscalingv2.ResourceMetricSource{
				Name:   corev1.ResourceCPU,
				Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(cpu))},
			},
		})
	}
	return autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: Name(fn)},
		MinReplicas:    new(Replicas(fn)),
		MaxReplicas:    int32(strategy.MaxScale),
		Metrics:        metrics,
		Behavior:       strategy.Behavior,
	}
}

// Pool returns an Environment's pool Deployment. The name is given because it outlives the version it was made from.
func (b Builder) Pool(env *v1.Environment, name string) *appsv1.Deployment {
	replicas := PoolSize(env)
	if env.Spec.AllowedFunctionsPerContainer == "infinite" {
		replicas = 1
	}
	template := runtimePod(env, nil)
	template.Labels = labels.Merge(env.Labels, PoolLabels(env))
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{
			Name:            name,
			Namespace:       b.Config.WorkloadNamespace(env.Namespace),
			Labels:          template.Labels,
			Annotations:     labels.Merge(env.Annotations, labels.Set{InstanceAnnotation: b.Instance}),
			OwnerReferences: b.ownedBy(env, "Environment"),
		},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas,
			Selector: &metav1.LabelSelector{MatchLabels: PoolLabels(env)},
			Template: template,
		},
	}
}

// functionMeta applies the identity labels last, so that no user's label can break a selector.
func (b Builder) functionMeta(w Workload) metav1.ObjectMeta {
	fn := w.Function
	inherited, annotations := fn.Labels, fn.Annotations
	if env := w.Environment; env != nil {
		inherited = labels.Merge(labels.Merge(env.Labels, fn.Labels), environmentLabels(env))
		annotations = labels.Merge(env.Annotations, fn.Annotations)
	}
	return metav1.ObjectMeta{
		Name:            Name(fn),
		Namespace:       b.Config.WorkloadNamespace(fn.Namespace),
		Labels:          labels.Merge(inherited, FunctionLabels(fn)),
		Annotations:     labels.Merge(annotations, labels.Set{InstanceAnnotation: b.Instance, FunctionVersionAnnotation: fn.ResourceVersion}),
		OwnerReferences: b.ownedBy(fn, "Function"),
	}
}

// ownedBy, like Fission, does not ask whether the owner is in the same namespace.
func (b Builder) ownedBy(owner metav1.Object, kind string) []metav1.OwnerReference {
	if !b.Config.OwnerRefs {
		return nil
	}
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, v1.GroupVersion.WithKind(kind))}
}
