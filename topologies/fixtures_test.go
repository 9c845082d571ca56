package topologies_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

const (
	poolmgr   = v1.ExecutorPoolmgr
	newdeploy = v1.ExecutorNewdeploy
	container = v1.ExecutorContainer
)

type hpa = autoscalingv2.HorizontalPodAutoscaler

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "default", Name: name, Labels: map[string]string{"fixture": "true"}}
}

func environment(name string) *v1.Environment {
	return &v1.Environment{ObjectMeta: named(name), Spec: v1.EnvironmentSpec{Version: 3, Poolsize: 1, Runtime: v1.Runtime{Image: "example.invalid/rt:1"}}}
}

// function returns a Function that uses all the inputs, and that is valid under every type.
func function(name string, executor v1.ExecutorType) *v1.Function {
	return &v1.Function{ObjectMeta: named(name), Spec: v1.FunctionSpec{
		Environment:    v1.EnvironmentReference{Namespace: "default", Name: "rt"},
		Package:        v1.FunctionPackageRef{PackageRef: v1.PackageRef{Namespace: "default", Name: "code"}, FunctionName: "main"},
		ConfigMaps:     []v1.Reference{{Namespace: "default", Name: "settings"}},
		Secrets:        []v1.Reference{{Namespace: "default", Name: "token"}},
		InvokeStrategy: v1.InvokeStrategy{ExecutionStrategy: v1.ExecutionStrategy{ExecutorType: executor, MinScale: 1, MaxScale: 3}},
		PodSpec: &corev1.PodSpec{TerminationGracePeriodSeconds: new(int64(0)), Containers: []corev1.Container{
			{Name: name, Image: "example.invalid/box:1", Ports: []corev1.ContainerPort{{ContainerPort: 8080}}},
		}},
	}}
}

func strategy(fn *v1.Function) *v1.ExecutionStrategy {
	return &fn.Spec.InvokeStrategy.ExecutionStrategy
}

// inputs holds the objects that every Function here refers to.
type inputs struct {
	env      *v1.Environment
	settings *corev1.ConfigMap
	token    *corev1.Secret
}

func createInputs() inputs {
	GinkgoHelper()
	return inputs{create(environment("rt")), create(&corev1.ConfigMap{ObjectMeta: named("settings")}), create(&corev1.Secret{ObjectMeta: named("token")})}
}

func create[T client.Object](obj T) T {
	GinkgoHelper()
	Expect(api.Create(context.Background(), obj)).To(Succeed())
	return obj
}

func remove(obj client.Object) {
	GinkgoHelper()
	Expect(api.Delete(context.Background(), obj)).To(Succeed())
}

func reload[T client.Object](obj T) T {
	GinkgoHelper()
	Expect(api.Get(context.Background(), client.ObjectKeyFromObject(obj), obj)).To(Succeed())
	return obj
}

func edit[T client.Object](obj T, change func(T)) {
	GinkgoHelper()
	Expect(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		change(reload(obj))
		return api.Update(context.Background(), obj)
	})).To(Succeed())
}

// touch makes a metadata-only update.
func touch(obj client.Object) {
	GinkgoHelper()
	edit(obj, func(o client.Object) { o.SetAnnotations(map[string]string{"touched": o.GetResourceVersion()}) })
}

// exists reports whether this very object is there, and not merely one of its name.
func exists(obj client.Object) bool {
	GinkgoHelper()
	current := obj.DeepCopyObject().(client.Object)
	err := api.Get(context.Background(), client.ObjectKeyFromObject(obj), current)
	Expect(client.IgnoreNotFound(err)).To(Succeed())
	return err == nil && current.GetUID() == obj.GetUID()
}

func all[T client.Object](list client.ObjectList, options ...client.ListOption) []T {
	GinkgoHelper()
	Expect(api.List(context.Background(), list, options...)).To(Succeed())
	var items []T
	Expect(meta.EachListItem(list, func(item runtime.Object) error {
		items = append(items, item.(T))
		return nil
	})).To(Succeed())
	return items
}

func of(fn *v1.Function) client.MatchingLabels {
	return client.MatchingLabels{"functionUid": string(fn.UID)}
}

func deployments(options ...client.ListOption) []*appsv1.Deployment {
	return all[*appsv1.Deployment](&appsv1.DeploymentList{}, options...)
}

func services(options ...client.ListOption) []*corev1.Service {
	return all[*corev1.Service](&corev1.ServiceList{}, options...)
}

func hpas(options ...client.ListOption) []*hpa {
	return all[*hpa](&autoscalingv2.HorizontalPodAutoscalerList{}, options...)
}

func warmPod() *corev1.Pod {
	GinkgoHelper()
	var warm []*corev1.Pod
	Eventually(func() []*corev1.Pod {
		warm = all[*corev1.Pod](&corev1.PodList{}, client.MatchingLabels{"managed": "true"}, client.MatchingFields{"status.phase": "Running"})
		return warm
	}).ShouldNot(BeEmpty())
	return warm[0]
}

// specialize does what an invocation would: it takes a warm pod for the Function.
func specialize(fn *v1.Function) *corev1.Pod {
	GinkgoHelper()
	pod := warmPod()
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{"managed":"false","functionName":%q,"functionNamespace":"default","functionUid":%q}}}`, fn.Name, fn.UID)
	Expect(api.Patch(context.Background(), pod, client.RawPatch(types.MergePatchType, patch))).To(Succeed())
	Eventually(func() []metav1.OwnerReference { return reload(pod).OwnerReferences }).Should(BeEmpty())
	return pod
}

// emptyCluster deletes everything that a spec or its subject made.
func emptyCluster() {
	Eventually(func() (left int) {
		fixtures, made := client.HasLabels{"fixture"}, client.HasLabels{"executorType"}
		for _, kind := range []struct {
			list     client.ObjectList
			selector client.HasLabels
		}{
			{&v1.FunctionList{}, fixtures}, {&v1.EnvironmentList{}, fixtures}, {&corev1.ConfigMapList{}, fixtures}, {&corev1.SecretList{}, fixtures},
			{&corev1.EventList{}, fixtures}, {&autoscalingv2.HorizontalPodAutoscalerList{}, made}, {&corev1.ServiceList{}, made},
			{&appsv1.DeploymentList{}, made}, {&appsv1.ReplicaSetList{}, made}, {&corev1.PodList{}, made},
		} {
			for _, obj := range all[client.Object](kind.list, kind.selector) {
				left++
				var err error
				if len(obj.GetFinalizers()) > 0 {
					err = api.Patch(context.Background(), obj, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))
				}
				if err == nil {
					err = api.Delete(context.Background(), obj, client.GracePeriodSeconds(0))
				}
				Expect(err).To(Or(Succeed(), MatchError(apierrors.IsNotFound, "IsNotFound")))
			}
		}
		return left
	}).Should(BeZero())
}
