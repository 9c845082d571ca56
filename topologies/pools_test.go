package topologies_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

var _ = Describe("pools", func() {
	DescribeTable("lose a specialized pod to the same changes, and to no others", func(side string) {
		s := start(side + apart)
		in := createInputs()
		fn, other := create(function("f", poolmgr)), create(function("other", poolmgr))
		late, unused := &corev1.ConfigMap{ObjectMeta: named("late")}, create(&corev1.ConfigMap{ObjectMeta: named("unused")})
		edit(fn, func(f *v1.Function) {
			f.Spec.ConfigMaps = append(f.Spec.ConfigMaps, v1.Reference{Namespace: "default", Name: late.Name})
		})
		s.settle()

		pod := specialize(fn)
		touch(fn)
		touch(unused)
		create(late)
		edit(other, func(f *v1.Function) { f.Spec.Package.FunctionName = "other" })
		edit(in.env, func(e *v1.Environment) { e.Spec.Poolsize = 2 })
		s.settle()
		Expect(exists(pod)).To(BeTrue())

		for i, change := range []func(){
			func() { edit(fn, func(f *v1.Function) { f.Spec.Package.FunctionName = "other" }) },
			func() { touch(late) },
			func() { touch(in.token) },
			func() { edit(in.env, func(e *v1.Environment) { e.Spec.Runtime.Image += "b" }) },
			func() { remove(in.env) },
		} {
			if i > 0 {
				pod = specialize(fn)
				s.quiet()
			}
			change()
			Eventually(exists).WithArguments(pod).Should(BeFalse(), "change %d", i)
			s.settle()
		}
	}, Entry(nil, "baseline"), Entry(nil, "rfc0004"), Entry(nil, "rfc0004-design"))

	DescribeTable("exist with no Function, and go at size 0", func(side string) {
		s := start(side)
		env := create(environment("alone"))
		s.settle()
		edit(env, func(e *v1.Environment) { e.Spec.Poolsize = 0 })
		Eventually(func() int { return len(deployments()) }).Should(BeZero())
		Expect(s.scrape().sum("controller_runtime_reconcile_total", "requeue_after")).To(BeNumerically(">", 0), "the resync")
	}, Entry(nil, "env-merged"), Entry(nil, "rfc0004-design"))

	It("lose idle specialized pods to the reaper", func() {
		s := start("rfc0004,reaper=true")
		createInputs()
		brief, patient := function("brief", poolmgr), create(function("patient", poolmgr))
		brief.Spec.IdleTimeout = new(2)
		create(brief)
		s.settle()
		kept, idle := specialize(patient), specialize(brief)

		Eventually(exists).WithArguments(idle).Should(BeFalse())
		Expect(exists(kept)).To(BeTrue())
	})
})
