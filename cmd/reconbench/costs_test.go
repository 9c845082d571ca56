package main

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

// shapes are the topologies with 9, 6 and 3 controllers.
const shapes = "baseline rfc0004 rfc0004-design"

var _ = Describe("what the built-in workloads cost", Ordered, ContinueOnFailure, longest, slow, func() {
	plane := sharePlane()

	It("mixed: the RFC's six rows come from the classic queue against one worker", func(ctx context.Context) {
		o := plane.quick(ctx, "baseline,queue=classic self-heal --workload "+onlyPhases("mixed", "idle", "populate")+small)
		for row, want := range map[string][]float64{
			"machinery": {27, 18}, "workers": {9, 6}, "workqueue": {34, 7}, "reflectors": {24, 20}, "processors": {12, 10}, "listeners": {22, 20},
		} {
			Expect(o.medians("rfc/"+row, "populate")).To(Equal(want), row)
		}
		Expect(o.Warnings).To(ContainElement(ContainSubstring("queue implementation")))
	})

	It("function-churn: an event is reconciled once and not three times, but a delete costs more", func(ctx context.Context) {
		o := plane.quick(ctx, "baseline rfc0004 --workload function-churn --set functions=6 --set operations=24")
		Expect(o.Violations).To(BeEmpty())
		Expect(o.reconciles("function", "populate")).To(Equal([]float64{18, 6}))
		Expect(o.reconciles("function", "update")).To(Equal([]float64{18, 6}))

		deletes := float64(len(o.operations(0, "delete")))
		Expect(o.reconciles("function", "delete")).To(HaveExactElements(Equal(3*deletes), BeNumerically(">", deletes)))

		By("folding a hot key's events together in the queue")
		Expect(o.reconciles("function", "hot-keys")).To(HaveExactElements(BeNumerically("<", 3*24), BeNumerically("<", 24)))
	})

	It("function-churn: on a sparse spec the finalizer's write costs a second reconcile", func(ctx context.Context) {
		o := plane.quick(ctx, "baseline rfc0004 --workload "+onlyPhases("function-churn", "populate")+" --set sparse=true"+small)
		Expect(o.reconciles("function", "populate")).To(Equal([]float64{9, 6}))
	})

	It("env-rollout: the fan-out moves from the Environment controllers to the Function's", func(ctx context.Context) {
		o := plane.quick(ctx, shapes+" --workload env-rollout --set functions=6 --set operations=12 --set patience=15s")
		Expect(o.medians("controllers/count", "idle")).To(Equal([]float64{9, 6, 3}))
		Expect(o.reconciles("environment", "rollout")).To(Equal([]float64{4, 2, 0}))
		Expect(o.reconciles("function", "rollout")).To(HaveExactElements(BeZero(), BeZero(), BeNumerically(">=", 4)))
		for side := range o.Sides {
			Expect(o.violations(side, "rollout")).To(BeEmpty())
			Expect(o.operations(side, "rollout")).To(HaveEach(HaveField("Outcome", result.Converged)))
			Expect(o.operations(side, "rollout-churn")).To(HaveLen(14))
		}
		Expect(o.medians("api/delete/pods", "rollout")).To(HaveEach(BeNumerically(">=", 2)), "the specialized pods")
		Expect(o.violations(2, "rollout-churn")).To(BeEmpty(), "one controller has nobody to race with")
	})

	It("config-rotation: a rotation is one reconcile with a live list, or one for each Function", func(ctx context.Context) {
		o := plane.quick(ctx, shapes+" --workload config-rotation --set functions=6 --set operations=12 --set patience=15s")
		for _, kind := range []string{"configmap", "secret"} {
			Expect(o.reconciles(kind, kind)).To(Equal([]float64{1, 1, 0}))
			Expect(o.reconciles("function", kind)).To(HaveExactElements(BeZero(), BeZero(), BeNumerically(">=", 6)))
			for side := range o.Sides {
				Expect(o.violations(side, kind)).To(BeEmpty())
				Expect(o.operations(side, kind)).To(ConsistOf(HaveField("Outcome", result.Converged)))
			}
		}
		Expect(o.violations(2, "rotation-churn")).To(BeEmpty(), "one controller has nobody to race with")
	})

	It("restart: without adoption the workloads are rebuilt, and with it they are kept", func(ctx context.Context) {
		o := plane.quick(ctx, "rfc0004 rfc0004,adopt=true --workload restart --set functions=6")
		for _, phase := range []string{"restart", "crash"} {
			Expect(o.medians("api/delete/deployments", phase)).To(HaveExactElements(BeNumerically(">", 0), BeZero()))
			Expect(o.reconciles("function", phase)).To(HaveEach(BeNumerically(">=", 6)))
			Expect(o.violations(1, phase)).To(BeEmpty())
			Expect(o.medians("phase/seconds", phase)).To(HaveEach(BeNumerically(">", 0.25)), "a resync is seen to settle")
		}
		Expect(o.violations(0, "crash")).To(BeEmpty())
	})

	It("noise: nothing is written, and of other people's objects only ReplicaSets reach the subject", func(ctx context.Context) {
		// The reaper's lists would add bytes for as long as a phase lasts.
		o := plane.quick(ctx, "baseline,reaper=false rfc0004,reaper=false rfc0004-design,reaper=false --workload noise --set functions=3 --set operations=20 --set foreign=60")
		Expect(o.Violations).To(BeEmpty())
		for _, phase := range []string{"status", "unreferenced", "foreign", "foreign-replicasets"} {
			Expect(o.medians("api/writes", phase)).To(HaveEach(BeZero()), phase)
		}
		Expect(o.medians("reconciles/total", "status")).To(HaveEach(BeZero()))
		// The smallest of the 120 objects is over 300 bytes on the wire.
		Expect(o.medians("api/bytes-received", "foreign")).To(HaveEach(BeNumerically("<", 60*300)))
		Expect(o.medians("api/bytes-received", "foreign-replicasets")).To(HaveEach(BeNumerically(">", 60*300)))
	})

	It("flaky-api: the faults reach the subject, and a level-triggered one still converges", func(ctx context.Context) {
		o := plane.quick(ctx, "rfc0004-design --workload flaky-api --set failures=0.1 --set patience=1m")
		Expect(o.Violations).To(BeEmpty())
		Expect(o.medians("api/watch/functions", "dropped-watches")).To(Equal([]float64{1}))
		for _, status := range []string{"429", "500"} {
			Expect(o.medians("api-status/"+status, "failing")).To(HaveEach(BeNumerically(">", 0)))
		}
	})
})
