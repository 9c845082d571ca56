package topologies_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

const apart = ",owner-refs=false,function-namespace=" + functionNamespace

// wake enqueues a Function with nothing changed, by deleting a Service that only bears its labels.
func wake(s *subject, fn *v1.Function) {
	GinkgoHelper()
	before := s.functionReconciles()
	decoy := &corev1.Service{ObjectMeta: named("decoy"), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}
	decoy.Labels = map[string]string{"executorType": "container", "functionName": fn.Name, "functionNamespace": fn.Namespace}
	remove(create(decoy))
	Eventually(s.functionReconciles).Should(BeNumerically(">", before))
	s.quiet()
}

func replicas(fn *v1.Function) func() int32 {
	return func() int32 { return *deployments(of(fn))[0].Spec.Replicas }
}

func generation(fn *v1.Function) int64 { return deployments(of(fn))[0].Generation }

var _ = Describe("healing", func() {
	DescribeTable("of deleted objects", func(side string, heals, healsHPA bool) {
		s := start(side)
		createInputs()
		fns := []*v1.Function{create(function("a", newdeploy)), create(function("b", container)), create(function("c", newdeploy))}
		s.settle()
		remove(deployments(of(fns[0]))[0])
		remove(services(of(fns[1]))[0])
		remove(hpas(of(fns[2]))[0])
		if side == "baseline" { // There, not even a spec update brings an object back.
			edit(fns[0], func(f *v1.Function) { f.Spec.Package.FunctionName, strategy(f).MaxScale = "other", 4 })
		}
		var lost []any
		if !heals {
			lost = append(lost, HavePrefix("missing: Deployment"), HavePrefix("missing: Service"))
		}
		if !healsHPA {
			lost = append(lost, HavePrefix("missing: HPA of newdeploy c"))
		}
		Eventually(problems).Should(ConsistOf(lost...))
		s.quiet()
		Expect(problems()).To(ConsistOf(lost...))
	},
		Entry(nil, "baseline", false, false),
		Entry(nil, "rfc0004"+apart, true, false),
		Entry(nil, "rfc0004,heal=owns", true, false),
		Entry(nil, "rfc0004,heal=owns"+apart, false, false),
		Entry(nil, "rfc0004-design"+apart, true, true),
	)

	Describe("in the level-triggered design", func() {
		It("reverts edits", func() {
			s := start("rfc0004-design")
			createInputs()
			fn := create(function("f", newdeploy))
			s.settle()
			for _, tamper := range []func(*appsv1.Deployment){
				func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Image = "example.invalid/wrong" },
				func(d *appsv1.Deployment) {
					d.Spec.Template.Spec.Containers[0].Env = append(d.Spec.Template.Spec.Containers[0].Env, corev1.EnvVar{Name: "ADDED"})
				},
				func(d *appsv1.Deployment) { delete(d.Labels, objects.ExecutorTypeLabel) },
			} {
				edit(deployments(of(fn))[0], tamper)
				s.settle()
			}
			edit(services(of(fn))[0], func(s *corev1.Service) { s.Spec.Ports[0].TargetPort = intstr.FromInt32(1) })
			edit(hpas(of(fn))[0], func(h *hpa) { h.Spec.MaxReplicas = 9 })
			s.settle()

			By("keeping replicas within the autoscaler's bounds")
			for _, scale := range []struct{ to, ends int32 }{{0, 1}, {2, 2}, {4, 3}} {
				edit(deployments(of(fn))[0], func(d *appsv1.Deployment) { d.Spec.Replicas = &scale.to })
				s.quiet()
				Eventually(replicas(fn)).Should(Equal(scale.ends))
			}
		})

		It("makes no request on a wake-up with nothing changed", func() {
			s := start("rfc0004-design")
			createInputs()
			fns := []*v1.Function{create(function("a", newdeploy)), create(function("b", container)), create(function("c", poolmgr))}
			s.settle()
			pod := specialize(fns[2])
			s.quiet()
			requests()
			for _, fn := range fns {
				wake(s, fn)
			}
			Expect(requests()).To(BeEmpty())
			Expect(exists(pod)).To(BeTrue())
		})

		It("waits for a missing Environment without failing", func() {
			s := start("rfc0004-design")
			create(function("f", newdeploy))
			Eventually(s.functionReconciles).Should(BeNumerically(">", 0))
			Expect(s.functionErrors()).To(BeZero())
			createInputs()
			s.settle()
		})
	})

	Describe("of a Function that the reaper has scaled to zero", func() {
		// idle returns such a Function, whose Deployment is at generation 2: the create and the reaper's one write.
		idle := func(side string) (*subject, *v1.Function) {
			GinkgoHelper()
			s := start(side + ",reaper=true")
			createInputs()
			fn := function("f", container)
			fn.Spec.IdleTimeout, strategy(fn).MinScale = new(1), 0
			create(fn)
			s.settle()
			Eventually(replicas(fn)).Should(BeZero())
			wake(s, fn)
			Expect(generation(fn)).To(BeEquivalentTo(2))
			return s, fn
		}

		It("wakes it on rfc0004, so that the reaper has to act again", func() {
			_, fn := idle("rfc0004")
			remove(services(of(fn))[0])
			Eventually(generation).WithArguments(fn).Should(BeEquivalentTo(4))
		})

		It("never fights the reaper in the design", func() {
			s, fn := idle("rfc0004-design")
			remove(services(of(fn))[0])
			s.settle()
			Expect(generation(fn)).To(BeEquivalentTo(2))

			By("keeping the reaper off a restored Deployment while the create waits")
			release := neverReady(fn.Name)
			remove(deployments(of(fn))[0])
			Eventually(problems).Should(BeEmpty())
			requests()
			passes := 0
			Eventually(func() int {
				passes += requests()["list functions"]
				return passes
			}).Should(BeNumerically(">=", 3))
			Expect(generation(fn)).To(BeEquivalentTo(1))
			release()
			s.settle()
		})
	})
})
