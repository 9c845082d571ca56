package main

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

// across puts the workloads in another namespace than their Functions.
const across = ",function-namespace=fission-function"

var _ = Describe("how topologies behave", func() {
	It("type-switch: only the new type's objects remain, but baseline takes a queued re-create for an update", func() {
		o := quick("baseline fn-merged rfc0004 rfc0004-design --workload type-switch --set functions=3")
		for side := range o.Sides {
			Expect(o.violations(side, "switch")).To(BeEmpty())
			Expect(o.operations(side, "switch")).To(HaveEach(HaveField("Outcome", result.Converged)))
			if side > 0 {
				Expect(o.violations(side, "recreate")).To(BeEmpty())
			}
		}
		Expect(o.violations(0, "recreate")).To(ContainElement("missing Deployment"))
	})

	DescribeTable("drift", func(side string, healed ...string) {
		// What never heals is missing after any wait, and what does must have time on a busy machine.
		patience := "1s"
		if len(healed) > 0 {
			patience = "8s"
		}
		o := quick(side + " --workload drift --set timeout=1m --set patience=" + patience)
		Expect(o.violations(0, "populate")).To(BeEmpty())
		for phase, violation := range map[string]string{
			"delete-deployment": "missing Deployment", "delete-service": "missing Service",
			"delete-hpa": "missing HorizontalPodAutoscaler", "edit-deployment": "stale Deployment",
		} {
			if slices.Contains(healed, phase) {
				Expect(o.violations(0, phase)).NotTo(ContainElement(violation))
				Expect(o.operations(0, phase)).To(ConsistOf(HaveField("Outcome", result.Converged)), phase)
			} else {
				Expect(o.violations(0, phase)).To(ContainElement(violation))
			}
		}
	},
		Entry(nil, "baseline"),
		Entry(nil, "rfc0004", "delete-deployment", "delete-service"),
		Entry(nil, "rfc0004-design", "delete-deployment", "delete-service", "delete-hpa", "edit-deployment"),
		Entry(nil, "rfc0004,heal=owns", "delete-deployment", "delete-service"),
		Entry(nil, "rfc0004,heal=owns,owner-refs=false"+across),
		Entry(nil, "rfc0004,heal=labels,owner-refs=false"+across, "delete-deployment", "delete-service"),
	)

	It("drift: owner references across namespaces lose the workloads to the collector", func() {
		o := quick("rfc0004,heal=owns,owner-refs=true" + across + " --workload drift --set timeout=10s --set patience=1s")
		Expect(o.violations(0, "populate")).To(ContainElement(HavePrefix("missing")))
		Expect(o.medians("api/create/deployments", "populate")).To(HaveEach(BeNumerically(">", 4)), "they were made, and the pool too")
	})

	DescribeTable("downtime: whether workloads outlive their Function for the length of the outage", func(side string, outlive bool) {
		o := quick(side + " --workload downtime --set timeout=1m --set patience=1m")
		Expect(o.Violations).To(BeEmpty())
		Expect(o.operations(0, "outage")).To(HaveEach(HaveField("Outcome", result.Converged)))
		Expect(o.medians("outlived/max", "outage")[0] > 2).To(Equal(outlive), "the outage lasts 3 s")
	},
		Entry("not in one namespace, where the collector takes them", "baseline", false),
		Entry("across two", "baseline,owner-refs=false"+across, true),
		Entry("also with adoption", "rfc0004,finalizer=false,adopt=true,owner-refs=false"+across, true),
		Entry("not with the finalizer, in one namespace", "rfc0004", false),
		Entry("nor across two", "rfc0004,owner-refs=false"+across, false),
	)

	It("downtime: with the finalizer and adoption, no Function stays held", func() {
		o := quick("rfc0004,adopt=true,owner-refs=false" + across + " --workload downtime --set downtime=1s --set patience=10s")
		Expect(o.violations(0, "outage")).NotTo(ContainElement("stuck Function"))
		Expect(o.medians("api/update/deployments", "outage")).To(HaveEach(BeNumerically(">=", 3)), "the survivors were adopted")
	})

	It("downtime: the shipped teardown leaves Functions stuck until the force-remove patch", func() {
		o := quick("rfc0004,teardown=cached,owner-refs=false" + across + " --workload downtime --set downtime=1s --set patience=4s")
		Expect(o.violations(0, "outage")).To(ContainElement("stuck Function"))
		Expect(o.violations(0, "force-remove")).NotTo(ContainElement("stuck Function"))
	})

	DescribeTable("slow-create: which bystanders wait behind one slow create, and behind ten", func(side string, behindOne, behindTen []string) {
		o := quick(side + " --workload slow-create --set patience=10s --set timeout=1m")
		blocked := func(phase string) (kinds []string) {
			for _, op := range o.operations(0, phase) {
				if op.Outcome == result.TimedOut {
					kinds = append(kinds, op.Kind)
				}
			}
			return kinds
		}
		Expect(blocked("one-slow")).To(ConsistOf(behindOne))
		Expect(blocked("many-slow")).To(ConsistOf(behindTen))
		Expect(o.violations(0, "release-many")).To(BeEmpty())
	},
		Entry("its own type on baseline", "baseline", []string{"create-newdeploy"}, []string{"create-newdeploy"}),
		Entry("every type on fn-merged", "fn-merged", []string{"create-newdeploy", "create-container"}, []string{"create-newdeploy", "create-container"}),
		Entry("none on rfc0004, until its workers run out", "rfc0004", nil, []string{"create-newdeploy", "create-container"}),
	)
})
