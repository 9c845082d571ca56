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
	It("type-switch: only the new type's objects remain, also after a delete and a create together", func() {
		o := quick("rfc0004 rfc0004-design baseline --workload type-switch --set functions=3")
		for side := range o.Sides {
			Expect(o.violations(side, "switch")).To(BeEmpty())
			Expect(o.operations(side, "switch")).To(HaveEach(HaveField("Outcome", result.Converged)))
		}
		Expect(o.violations(0, "recreate")).To(BeEmpty())
		Expect(o.violations(1, "recreate")).To(BeEmpty())
	})

	DescribeTable("drift", func(side string, healed ...string) {
		o := quick(side + " --workload drift")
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
		o := quick("rfc0004,heal=owns,owner-refs=true" + across + " --workload drift --set timeout=4s --set patience=1s")
		Expect(o.violations(0, "populate")).To(ContainElements("missing Deployment", "missing Service"))
	})

	DescribeTable("downtime: what is wrong while the subject is down, and nothing once it is back", func(side string, whileDown ...string) {
		o := quick(side + " --workload downtime --set downtime=1s --set patience=15s")
		Expect(o.violations(0, "down")).To(ConsistOf(whileDown))
		Expect(o.operations(0, "outage")).To(ContainElement(HaveField("Outcome", result.Converged)))
		if len(whileDown) > 0 {
			Expect(o.medians("converge/p50", "outage")).To(HaveEach(BeNumerically(">", 1)), "a workload lasts as long as the outage")
		}
		for _, phase := range []string{"outage", "recover", "drain"} {
			Expect(o.violations(0, phase)).NotTo(ContainElement(MatchRegexp("^(leaked|stuck)")), phase)
		}
	},
		Entry("the collector cleans up in one namespace", "baseline"),
		Entry("workloads outlive their Function across two", "baseline,owner-refs=false"+across,
			"leaked Deployment", "leaked Service", "leaked HorizontalPodAutoscaler"),
		Entry("adoption does not change that", "rfc0004,finalizer=false,adopt=true,owner-refs=false"+across,
			"leaked Deployment", "leaked Service", "leaked HorizontalPodAutoscaler"),
		Entry("the finalizer holds the Function in one namespace", "rfc0004", "stuck Function"),
		Entry("and across two", "rfc0004,adopt=true,owner-refs=false"+across, "stuck Function"),
	)

	It("downtime: the shipped teardown leaves Functions stuck until the force-remove patch", func() {
		o := quick("rfc0004,teardown=cached,owner-refs=false" + across + " --workload downtime --set downtime=1s --set patience=4s")
		Expect(o.violations(0, "recover")).To(ContainElement("stuck Function"))
		Expect(o.violations(0, "force-remove")).NotTo(ContainElement("stuck Function"))
	})

	DescribeTable("slow-create: which bystanders wait behind one slow create, and behind ten", func(side string, behindOne, behindTen []string) {
		o := quick(side + " --workload slow-create")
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
