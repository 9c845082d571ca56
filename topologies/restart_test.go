package topologies_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
	"github.com/reconbench/reconbench/topologies/internal/reconcilers"
)

var _ = Describe("a restart", func() {
	// populate leaves a stopped subject's work behind, with nothing for the garbage collector to go by.
	populate := func(side string) (kept, doomed *v1.Function, pod *corev1.Pod) {
		GinkgoHelper()
		s := start(side + apart)
		createInputs()
		kept, doomed = create(function("kept", newdeploy)), create(function("doomed", container))
		pooled := create(function("pooled", poolmgr))
		s.settle()
		pod = specialize(pooled)
		s.stop()
		return kept, doomed, pod
	}

	DescribeTable("sweeps what was deleted meanwhile and brings the rest up to date", func(side string) {
		kept, doomed, pod := populate(side)
		remove(doomed)
		edit(kept, func(f *v1.Function) { f.Spec.Package.FunctionName = "other" })
		Expect(deployments(of(doomed))).To(HaveLen(1))
		start(side + apart).settle()
		Expect(exists(doomed)).To(BeFalse())
		Eventually(exists).WithArguments(pod).Should(BeFalse())
	}, Entry(nil, "baseline"), Entry(nil, "rfc0004"), Entry(nil, "rfc0004-design"))

	DescribeTable("with adoption keeps every object", func(side string) {
		_, _, pod := populate(side)
		before := deployments()
		requests()
		start(side + apart + ",adopt=true").settle()
		Expect(requests()).NotTo(HaveKey(MatchRegexp("^(create|delete) ")))
		Expect(before).To(HaveLen(3))
		for _, old := range before {
			Expect(exists(old)).To(BeTrue())
			id := old.Annotations[objects.InstanceAnnotation]
			Expect(reload(old).Annotations).To(HaveKeyWithValue(objects.InstanceAnnotation, And(HaveLen(8), Not(Equal(id)))))
		}
		Expect(exists(pod)).To(BeTrue())
	}, Entry(nil, "baseline"), Entry(nil, "rfc0004"), Entry(nil, "rfc0004-design"))

	It("leaves a Function stuck with teardown=cached, until its finalizers are emptied", func() {
		_, doomed, _ := populate("rfc0004")
		remove(doomed)
		s := start("rfc0004,teardown=cached" + apart)
		Eventually(s.functionErrors).Should(BeNumerically(">", 5))
		Eventually(problems).Should(ConsistOf("missing: the end of Function doomed"))
		edit(doomed, func(f *v1.Function) { f.Finalizers = nil })
		s.settle()
	})

	It("with the finalizer off drains it, and still releases what it holds", func() {
		kept, doomed, _ := populate("rfc0004")
		Expect(reload(kept).Finalizers).To(ConsistOf(reconcilers.Finalizer))
		remove(doomed)
		start("rfc0004,finalizer=false" + apart).settle()
		Expect(reload(kept).Finalizers).To(BeEmpty())
		Expect(exists(doomed)).To(BeFalse())
	})

	It("with leader election waits for the lease, which a stopping leader gives up", func() {
		leader := start("rfc0004,leader-elect=true")
		follower := launch("rfc0004,leader-elect=true")
		Eventually(follower.ready).Should(MatchError(HavePrefix("503")))
		create(environment("rt"))
		leader.settle()
		Expect(follower.ready()).To(MatchError(HavePrefix("503")))
		lease := &coordinationv1.Lease{ObjectMeta: named("fission-executor")}
		holder := *reload(lease).Spec.HolderIdentity
		leader.stop()
		Expect(reload(lease).Spec.HolderIdentity).NotTo(HaveValue(Equal(holder)))
		Eventually(follower.ready).Should(Succeed())
		follower.settle()
	})
})
