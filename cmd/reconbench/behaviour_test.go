package main

import (
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

// across puts the workloads in another namespace than their Functions.
const across = ",function-namespace=fission-function"

var _ = Describe("how topologies behave", longest, func() {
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

	DescribeTable("drift", func(patience string, healedBy map[string][]string) {
		o := quick(sidesOf(healedBy) + " --workload drift --set timeout=1m --set patience=" + patience)
		for side, name := range o.Sides {
			By(name)
			Expect(o.violations(side, "populate")).To(BeEmpty())
			for phase, violation := range map[string]string{
				"delete-deployment": "missing Deployment", "delete-service": "missing Service",
				"delete-hpa": "missing HorizontalPodAutoscaler", "edit-deployment": "stale Deployment",
			} {
				if slices.Contains(healedBy[name], phase) {
					Expect(o.violations(side, phase)).NotTo(ContainElement(violation))
					Expect(o.operations(side, phase)).To(ConsistOf(HaveField("Outcome", result.Converged)), phase)
				} else {
					Expect(o.violations(side, phase)).To(ContainElement(violation))
				}
			}
		}
	},
		Entry("what heals, given time on a busy machine", "8s", map[string][]string{
			"rfc0004":           {"delete-deployment", "delete-service"},
			"rfc0004-design":    {"delete-deployment", "delete-service", "delete-hpa", "edit-deployment"},
			"rfc0004,heal=owns": {"delete-deployment", "delete-service"},
			"rfc0004,heal=labels,owner-refs=false" + across: {"delete-deployment", "delete-service"},
		}),
		Entry("what never heals is missing after any wait", "1s", map[string][]string{
			"baseline": nil, "rfc0004,heal=owns,owner-refs=false" + across: nil,
		}),
	)

	It("drift: owner references across namespaces lose the workloads to the collector", func() {
		o := quick("rfc0004,heal=owns,owner-refs=true" + across + " --workload drift --set timeout=10s --set patience=1s")
		Expect(o.violations(0, "populate")).To(ContainElement(HavePrefix("missing")))
		Expect(o.medians("api/create/deployments", "populate")).To(HaveEach(BeNumerically(">", 4)), "they were made, and the pool too")
	})

	It("downtime: workloads outlive their Function for the length of the outage only across namespaces, with no finalizer", func() {
		outlive := map[string]bool{
			"baseline":                           false, // in one namespace the collector takes them
			"baseline,owner-refs=false" + across: true,
			"rfc0004,finalizer=false,adopt=true,owner-refs=false" + across: true,
			"rfc0004":                           false,
			"rfc0004,owner-refs=false" + across: false,
		}
		o := quick(sidesOf(outlive) + " --workload downtime --set timeout=1m --set patience=1m")
		Expect(o.Violations).To(BeEmpty())
		for side, name := range o.Sides {
			Expect(o.operations(side, "outage")).To(HaveEach(HaveField("Outcome", result.Converged)), name)
			Expect(o.medians("outlived/max", "outage")[side] > 2).To(Equal(outlive[name]), "%s, in an outage of 3 s", name)
		}
	})

	It("downtime: with the finalizer and adoption, no Function stays held", func() {
		o := quick("rfc0004,adopt=true,owner-refs=false" + across + " --workload downtime --set downtime=1s --set timeout=1m --set patience=10s")
		Expect(o.violations(0, "outage")).NotTo(ContainElement("stuck Function"))
		Expect(o.medians("api/update/deployments", "outage")).To(HaveEach(BeNumerically(">=", 3)), "the survivors were adopted")
	})

	It("downtime: the shipped teardown leaves Functions stuck until the force-remove patch", func() {
		o := quick("rfc0004,teardown=cached,owner-refs=false" + across + " --workload downtime --set downtime=1s --set timeout=1m --set patience=4s")
		Expect(o.violations(0, "outage")).To(ContainElement("stuck Function"))
		Expect(o.violations(0, "force-remove")).NotTo(ContainElement("stuck Function"))
	})

	It("slow-create: which bystanders wait behind one slow create, and behind ten", func() {
		o := quick("baseline fn-merged rfc0004 --workload slow-create --set patience=10s --set timeout=1m")
		blocked := func(side int, phase string) (kinds []string) {
			for _, op := range o.operations(side, phase) {
				if op.Outcome == result.TimedOut {
					kinds = append(kinds, op.Kind)
				}
			}
			return kinds
		}
		ownType, everyType := []string{"create-newdeploy"}, []string{"create-newdeploy", "create-container"}
		for side, want := range []struct{ behindOne, behindTen []string }{
			{ownType, ownType},
			{everyType, everyType},
			{nil, everyType}, // none, until its workers run out
		} {
			By(o.Sides[side])
			Expect(blocked(side, "one-slow")).To(ConsistOf(want.behindOne))
			Expect(blocked(side, "many-slow")).To(ConsistOf(want.behindTen))
			Expect(o.violations(side, "release-many")).To(BeEmpty())
		}
	})
})

// sidesOf puts all the sides of a table in one run, so that they share its control plane and its reports.
func sidesOf[V any](table map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(table)), " ")
}
