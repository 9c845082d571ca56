package main

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("how topologies behave while a create holds a worker", Ordered, ContinueOnFailure, longest, slow, func() {
	plane := sharePlane()

	It("type-switch: only the new type's objects remain, but baseline takes a queued re-create for an update", func(ctx context.Context) {
		// The workload counts on a create that takes a second.
		o := plane.quick(ctx, polling("1s", "baseline", "fn-merged", "rfc0004", "rfc0004-design")+" --workload type-switch --set functions=3")
		for side := range o.Sides {
			Expect(o.violations(side, "switch")).To(BeEmpty())
			Expect(o.operations(side, "switch")).To(HaveEach(HaveField("Outcome", result.Converged)))
			if side > 0 {
				Expect(o.violations(side, "recreate")).To(BeEmpty())
			}
		}
		Expect(o.violations(0, "recreate")).To(ContainElement("missing Deployment"))
	})

	It("slow-create: which bystanders wait behind one slow create, and behind ten", func(ctx context.Context) {
		o := plane.quick(ctx, polling("250ms", "baseline", "fn-merged", "rfc0004")+" --workload slow-create --set patience=10s --set timeout=1m")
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

var _ = Describe("how topologies recover", Ordered, ContinueOnFailure, longest, slow, func() {
	plane := sharePlane()

	DescribeTable("drift", func(ctx context.Context, side string, healed ...string) {
		violations := map[string]string{
			"delete-deployment": "missing Deployment", "delete-service": "missing Service",
			"delete-hpa": "missing HorizontalPodAutoscaler", "edit-deployment": "stale Deployment",
		}
		options := plane.options(ctx, side+" --workload drift --set timeout=1m --set patience=1m")
		// What heals gets time enough on a busy machine. What never heals is missing after any wait.
		for i, phase := range options.Plan.Phases {
			if violations[phase.Name] != "" && !slices.Contains(healed, phase.Name) {
				options.Plan.Phases[i].Timeout = time.Second
			}
		}
		o := runInProcess(ctx, options)
		Expect(o.violations(0, "populate")).To(BeEmpty())
		for phase, violation := range violations {
			if slices.Contains(healed, phase) {
				Expect(o.violations(0, phase)).NotTo(ContainElement(violation))
				Expect(o.operations(0, phase)).To(ConsistOf(HaveField("Outcome", result.Converged)), phase)
			} else {
				Expect(o.violations(0, phase)).To(ContainElement(violation))
				Expect(o.violations(0, "edit-deployment")).To(ContainElement(violation), "it lasts")
			}
		}
	},
		func(side string, _ ...string) string { return side },
		Entry(nil, "baseline"),
		Entry(nil, "rfc0004", "delete-deployment", "delete-service"),
		Entry(nil, "rfc0004-design", "delete-deployment", "delete-service", "delete-hpa", "edit-deployment"),
		Entry(nil, "rfc0004,heal=owns", "delete-deployment", "delete-service"),
		Entry(nil, "rfc0004,heal=owns,owner-refs=false"+across),
		Entry(nil, "rfc0004,heal=labels,owner-refs=false"+across, "delete-deployment", "delete-service"),
	)

	It("drift: owner references across namespaces lose the workloads to the collector", func(ctx context.Context) {
		o := plane.quick(ctx, "rfc0004,heal=owns,owner-refs=true,wait-interval=1s"+across+" --workload "+onlyPhases("drift", "populate")+" --set timeout=10s")
		Expect(o.violations(0, "populate")).To(ContainElement(HavePrefix("missing")))
		Expect(o.medians("api/create/deployments", "populate")).To(HaveEach(BeNumerically(">", 4)), "they were made, and the pool too")
	})

	It("downtime: workloads outlive their Function for the length of the outage only across namespaces, with no finalizer", func(ctx context.Context) {
		outlive := map[string]bool{
			"baseline":                           false, // in one namespace the collector takes them
			"baseline,owner-refs=false" + across: true,
			"rfc0004,finalizer=false,adopt=true,owner-refs=false" + across: true,
			"rfc0004":                           false,
			"rfc0004,owner-refs=false" + across: false,
		}
		o := plane.quick(ctx, sidesOf(outlive)+" --workload downtime --set timeout=1m --set patience=1m")
		Expect(o.Violations).To(BeEmpty())
		for side, name := range o.Sides {
			Expect(o.operations(side, "outage")).To(HaveEach(HaveField("Outcome", result.Converged)), name)
			Expect(o.medians("outlived/max", "outage")[side] > 2).To(Equal(outlive[name]), "%s, in an outage of 3 s", name)
		}
	})

	It("downtime: with the finalizer and adoption, no Function stays held", func(ctx context.Context) {
		o := plane.quick(ctx, "rfc0004,adopt=true,owner-refs=false"+across+" --workload downtime --set downtime=1s --set timeout=1m --set patience=10s")
		Expect(o.violations(0, "outage")).NotTo(ContainElement("stuck Function"))
		Expect(o.medians("api/update/deployments", "outage")).To(HaveEach(BeNumerically(">=", 3)), "the survivors were adopted")
	})

	It("downtime: the shipped teardown leaves Functions stuck until the force-remove patch", func(ctx context.Context) {
		o := plane.quick(ctx, "rfc0004,teardown=cached,owner-refs=false"+across+" --workload downtime --set downtime=1s --set timeout=1m --set patience=4s")
		Expect(o.violations(0, "outage")).To(ContainElement("stuck Function"))
		Expect(o.violations(0, "force-remove")).NotTo(ContainElement("stuck Function"))
	})

})

// polling gives each side a time between the polls of a create.
func polling(interval string, sides ...string) string {
	knob := ",wait-interval=" + interval + " "
	return strings.Join(sides, knob) + knob
}

// sidesOf puts all the sides of a table in one run.
func sidesOf[V any](table map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(table)), " ")
}
