package reconcilers

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
)

// passing returns which of a fixed set of events, about an object with the given labels, get through.
func passing(name string, labels map[string]string) []string {
	filter := Filters("Deployment")[name]
	old := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Labels: labels, Generation: 1, ResourceVersion: "1"}}
	update := func(change func(*appsv1.Deployment)) bool {
		changed := old.DeepCopy()
		changed.ResourceVersion = "2"
		change(changed)
		return filter.Update(event.UpdateEvent{ObjectOld: old, ObjectNew: changed})
	}
	var passed []string
	for name, passes := range map[string]bool{
		"create":      filter.Create(event.CreateEvent{Object: old}),
		"delete":      filter.Delete(event.DeleteEvent{Object: old}),
		"resync":      update(func(d *appsv1.Deployment) { d.ResourceVersion = "1" }),
		"status":      update(func(d *appsv1.Deployment) { d.Status.Replicas = 1 }),
		"annotate":    update(func(d *appsv1.Deployment) { d.Annotations = map[string]string{"a": "b"} }),
		"terminating": update(func(d *appsv1.Deployment) { d.DeletionTimestamp = new(metav1.Now()) }),
		"spec":        update(func(d *appsv1.Deployment) { d.Generation, d.Spec.Paused = 2, true }),
		"scale":       update(func(d *appsv1.Deployment) { d.Generation, d.Spec.Replicas = 2, new(int32(0)) }),
		"unlabel":     update(func(d *appsv1.Deployment) { d.Labels = nil }),
	} {
		if passes {
			passed = append(passed, name)
		}
	}
	return passed
}

var _ = Describe("predicates", func() {
	warm := map[string]string{"executorType": "poolmgr", "managed": "true"}

	DescribeTable("pass", func(filter string, labels map[string]string, want ...string) {
		Expect(passing(filter, labels)).To(ConsistOf(want))
	},
		Entry("Generation", "generation", warm, "create", "delete", "spec", "scale"),
		Entry("GenerationOrTerminating", "generation-or-terminating", warm, "create", "delete", "spec", "scale", "terminating"),
		Entry("Version", "version", warm, "create", "delete", "status", "annotate", "terminating", "spec", "scale", "unlabel"),
		Entry("UpdatesOnly", "updates", warm, "status", "annotate", "terminating", "spec", "scale", "unlabel"),
		Entry("DeletesOnly", "deletes", warm, "delete"),
		Entry("DeletesAndEdits", "deletes-and-edits", warm, "delete", "spec", "scale", "unlabel"),
		Entry("PoolGeneration", "pool-generation", warm, "create", "delete", "spec", "scale"),
		Entry("PoolGeneration, another type", "pool-generation", map[string]string{"executorType": "newdeploy"}),
		Entry("PoolGeneration, no labels", "pool-generation", nil),
		Entry("WarmPods", "warm-pods", warm, "create", "delete", "resync", "status", "annotate", "terminating", "spec", "scale"),
		Entry("WarmPods, specialized", "warm-pods", map[string]string{"executorType": "poolmgr", "managed": "false"}),
		Entry("WarmPods, no type", "warm-pods", map[string]string{"managed": "true"}),
		Entry("WarmPods, no managed label", "warm-pods", map[string]string{"executorType": "poolmgr"}),
	)

	DescribeTable("DeletesAndEdits on the kinds that have no generation", func(old, changed client.Object, want bool) {
		Expect(Filters("Service")["deletes-and-edits"].Update(event.UpdateEvent{ObjectOld: old, ObjectNew: changed})).To(Equal(want))
	},
		Entry("a Service's selector", &corev1.Service{}, &corev1.Service{Spec: corev1.ServiceSpec{Selector: warm}}, true),
		Entry("a Service's status", &corev1.Service{}, &corev1.Service{Status: corev1.ServiceStatus{Conditions: []metav1.Condition{{}}}}, false),
		Entry("an HPA's bound", &autoscalingv2.HorizontalPodAutoscaler{},
			&autoscalingv2.HorizontalPodAutoscaler{Spec: autoscalingv2.HorizontalPodAutoscalerSpec{MaxReplicas: 9}}, true),
		Entry("an HPA's status", &autoscalingv2.HorizontalPodAutoscaler{},
			&autoscalingv2.HorizontalPodAutoscaler{Status: autoscalingv2.HorizontalPodAutoscalerStatus{DesiredReplicas: 2}}, false),
	)
})
