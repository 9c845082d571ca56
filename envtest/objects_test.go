package envtest_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// with sets fields of an object from YAML.
func with[T client.Object](obj T, fields string) T {
	GinkgoHelper()
	Expect(yaml.UnmarshalStrict([]byte(fields), obj)).To(Succeed())
	return obj
}

func statefulSet(replicas int32, spec string) *appsv1.StatefulSet {
	GinkgoHelper()
	d := deployment("db", replicas)
	set := &appsv1.StatefulSet{ObjectMeta: d.ObjectMeta, Spec: appsv1.StatefulSetSpec{Replicas: &replicas, Selector: d.Spec.Selector, Template: d.Spec.Template, ServiceName: "peers"}}
	return with(set, "spec: {"+spec+"}")
}

func daemonSet(spec string) *appsv1.DaemonSet {
	GinkgoHelper()
	d := deployment("agent", 0)
	return with(&appsv1.DaemonSet{ObjectMeta: d.ObjectMeta, Spec: appsv1.DaemonSetSpec{Selector: d.Spec.Selector, Template: d.Spec.Template}}, "spec: {"+spec+"}")
}

func job(spec string) *batchv1.Job {
	GinkgoHelper()
	d := deployment("task", 0)
	d.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return with(&batchv1.Job{ObjectMeta: d.ObjectMeta, Spec: batchv1.JobSpec{Template: d.Spec.Template}}, "spec: {"+spec+"}")
}

func barePod(name, spec string) *corev1.Pod {
	GinkgoHelper()
	return with(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: deployment(name, 0).Spec.Template.Spec}, "spec: {"+spec+"}")
}

func claim(spec string) *corev1.PersistentVolumeClaim {
	GinkgoHelper()
	return with(&corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}}, "spec: {"+spec+"}")
}

// await reads an object until it matches. Each read starts empty, so that a field that has gone does not linger.
func await[T any, P interface {
	*T
	client.Object
}](s space, obj P, matchers ...OmegaMatcher) P {
	GinkgoHelper()
	key := client.ObjectKeyFromObject(obj)
	Eventually(func() (P, error) {
		*obj = *new(T)
		return obj, s.Get(s.ctx, key, obj)
	}).WithPolling(slowPoll).Should(And(matchers...), func() string { return fmt.Sprintf("simulated=%t: %+v", s.root == admin, obj) })
	return obj
}

// awaitPods waits until a StatefulSet has seen its spec, and has so many Pods, all ready, and so many of them updated.
func (s space) awaitPods(set *appsv1.StatefulSet, pods, updated int32) *appsv1.StatefulSet {
	GinkgoHelper()
	return await(s, set, HaveField("Status.ObservedGeneration", set.Generation),
		HaveField("Status.Replicas", pods), HaveField("Status.ReadyReplicas", pods), HaveField("Status.UpdatedReplicas", updated))
}

func (s space) started(set *appsv1.StatefulSet) *appsv1.StatefulSet {
	GinkgoHelper()
	s.create(set)
	return s.awaitPods(set, *set.Spec.Replicas, *set.Spec.Replicas)
}

func (s space) deleteNamespace() {
	GinkgoHelper()
	Expect(s.root.Delete(s.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name}})).To(Succeed())
}
