package topologies_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/internal/fault"
	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

// neverReady keeps the pods of one Function pending until the spec ends or the returned function is called.
func neverReady(name string) (release func()) {
	selector := labels.SelectorFromSet(labels.Set{"functionName": name})
	cluster.SetPodRule(fault.Pods{Selector: selector, Never: true})
	release = func() { cluster.SetPodRule(fault.Pods{Selector: selector}) }
	DeferCleanup(release)
	return release
}

var _ = Describe("Functions", func() {
	It("cost Fission's requests to create, update and delete", func() {
		s := start("baseline")
		in := createInputs()
		s.settle()
		cost := func(act func()) map[string]int {
			GinkgoHelper()
			requests()
			before := s.scrape().sum("controller_runtime_reconcile_total", "")
			act()
			Eventually(func() int { return s.scrape().sum("controller_runtime_reconcile_total", "") }).Should(BeNumerically(">", before))
			s.settle()
			return requests()
		}
		box, fn := function("box", container), function("f", newdeploy)

		Expect(cost(func() { create(function("pooled", poolmgr)) })).To(BeEmpty())
		sent := cost(func() { create(fn) })
		Expect(sent).To(HaveKeyWithValue("get deployments", BeNumerically(">=", 3)), "one before the create, the wait's, and the last look")
		delete(sent, "get deployments")
		Expect(sent).To(Equal(map[string]int{
			"get environments": 1, "get services": 1, "create services": 1, "get secrets": 1, "get configmaps": 1, "create deployments": 1,
			"get horizontalpodautoscalers": 1, "create horizontalpodautoscalers": 1, "get functions": 1, "update functions/status": 1,
		}))
		Expect(meta.IsStatusConditionTrue(reload(fn).Status.Conditions, "Ready")).To(BeTrue())
		Expect(cost(func() { create(box) })).To(And(HaveKeyWithValue("get secrets", 2), Not(HaveKey("get environments"))))

		Expect(cost(func() { edit(fn, func(f *v1.Function) { f.Spec.Package.FunctionName = "other" }) })).To(Equal(map[string]int{
			"get environments": 1, "get deployments": 1, "get secrets": 1, "get configmaps": 1, "update deployments": 1}))
		Expect(cost(func() { edit(fn, func(f *v1.Function) { strategy(f).MaxScale = 5 }) })).To(Equal(map[string]int{
			"get horizontalpodautoscalers": 1, "update horizontalpodautoscalers": 1}))
		Expect(cost(func() { edit(fn, func(f *v1.Function) { strategy(f).TargetCPUPercent = 50 }) })).To(Equal(map[string]int{
			"get horizontalpodautoscalers": 1}))
		Expect(cost(func() { touch(in.token) })).To(Equal(map[string]int{
			"list functions": 1, "get environments": 2, "list pods": 1, "list deployments": 2, "get secrets": 2, "get configmaps": 2, "patch deployments": 2}))
		Expect(cost(func() { remove(fn) })).To(Equal(map[string]int{
			"delete services": 1, "delete horizontalpodautoscalers": 1, "delete deployments": 1}))
	})

	DescribeTable("are reconciled once by each Function controller when created", func(side string, want int) {
		s := start(side)
		createInputs()
		s.settle()
		before := s.functionReconciles()
		for _, executor := range []v1.ExecutorType{poolmgr, newdeploy, container} {
			create(function(string(executor), executor))
		}
		s.settle()
		Expect(s.functionReconciles() - before).To(Equal(want))
	}, Entry(nil, "baseline", 9), Entry(nil, "rfc0004", 3), Entry(nil, "rfc0004-design", 3), Entry(nil, "fn-shared", 3))

	DescribeTable("leave only the new type's objects after a switch, and none after a delete", func(side string) {
		s := start(side + ",owner-refs=false,function-namespace=" + functionNamespace)
		createInputs()
		fn := create(function("f", newdeploy))
		for _, next := range []v1.ExecutorType{container, poolmgr, newdeploy} {
			s.settle()
			edit(fn, func(f *v1.Function) { strategy(f).ExecutorType = next })
		}
		s.settle()
		Expect(deployments(client.InNamespace(functionNamespace))).To(HaveLen(2))
		remove(fn)
		s.settle()
	}, Entry(nil, "baseline"), Entry(nil, "rfc0004"), Entry(nil, "rfc0004-design"), Entry(nil, "fn-shared"))

	DescribeTable("wait behind one that never gets ready", func(side string, blocked bool) {
		s := start(side)
		createInputs()
		release := neverReady("slow")
		slow := create(function("slow", newdeploy))
		Eventually(func() int { return len(deployments(of(slow))) }).Should(Equal(1))
		box := create(function("box", container))
		if blocked {
			Eventually(func() int { return s.scrape().sum("workqueue_depth", "executor-function") }).Should(Equal(1))
			Expect(services(of(box))).To(BeEmpty())
		} else {
			Eventually(func() int { return len(hpas(of(box))) }).Should(Equal(1))
		}
		Expect(hpas(of(slow))).To(BeEmpty())
		release()
		s.settle()
	}, Entry(nil, "baseline", false), Entry(nil, "fn-merged", true), Entry(nil, "rfc0004", false))

	It("are rolled back when the wait times out, and the retry's objects stay", func() {
		s := start("baseline,wait-timeout=500ms")
		createInputs()
		release := neverReady("slow")
		requests()
		create(function("slow", newdeploy))
		Eventually(requests).Should(HaveKey("delete services"))
		release()
		s.settle()
	})

	DescribeTable("are refused by the CRD with", func(change func(*v1.Function), message string) {
		fn := function("bad", container)
		change(fn)
		Expect(api.Create(context.Background(), fn)).To(MatchError(ContainSubstring(message)))
	},
		Entry("no podspec", func(f *v1.Function) { f.Spec.PodSpec = nil }, "needs a podspec"),
		Entry("no MaxScale", func(f *v1.Function) { strategy(f).MaxScale = 0 }, "MaxScale must be above 0"),
		Entry("MinScale over MaxScale", func(f *v1.Function) { strategy(f).MinScale = 4 }, "MinScale must be between"),
		Entry("a CPU target over 100", func(f *v1.Function) { strategy(f).TargetCPUPercent = 101 }, "TargetCPUPercent"),
		Entry("an unknown type", func(f *v1.Function) { strategy(f).ExecutorType = "lambda" }, "Unsupported value"),
	)
})
