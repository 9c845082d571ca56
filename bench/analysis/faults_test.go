package analysis_test

import (
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
)

// leaving has a number of stale objects at churn in each round.
func leaving(counts ...int) operator {
	return operator{edit: func(t *result.Trial, _ map[string][]byte) {
		for i := 0; t.Round > 0 && i < counts[t.Round-1]; i++ {
			t.Phases[2].Violations = append(t.Phases[2].Violations, result.Violation{Kind: "stale", Object: fmt.Sprint("Widget default/w", i), Expected: "it is ready"})
		}
	}}
}

const panicLog = `starting
panic: assignment to entry in nil map

goroutine 7 [running]:
example.com/op/widgets.(*Reconciler).Reconcile(0xc000, {0x1, 0x2})
	example.com/op/widgets/reconciler.go:42 +0x1d
`

var _ = Describe("a gate and a side's faults", func() {
	gated := func(reference, side operator) *result.Folder {
		f := record(GinkgoT().TempDir(), 1, 6, reference, side)
		f.Run.Gate = bench.DefaultGate()
		return f
	}
	steady := func(reconciles float64) operator {
		return operator{edit: func(t *result.Trial, _ map[string][]byte) {
			for i := range 30 {
				t.Operations[i].Verb, t.Operations[i].Object = "create", fmt.Sprint("default/w", i)
			}
			t.Phases[1].Steady = &result.Steady{Seconds: 2, Reconciles: reconciles, Requests: reconciles}
		}}
	}

	DescribeTable("ends", func(reference, side operator, want result.GateVerdict) {
		s := summarize(gated(reference, side))
		Expect(s.Gate.Outcome).To(Equal(want), "%v %v", s.Opening, s.Gate.Notes)
	},
		Entry("failed with six stale objects against one", leaving(1, 1, 1, 1, 1, 1), leaving(6, 6, 6, 6, 6, 6), result.GateFailed),
		Entry("failed when half the trials drop all updates", operator{}, leaving(30, 0, 30, 0, 30, 0), result.GateFailed),
		Entry("inconclusive when two trials do", operator{}, leaving(30, 0, 30, 0, 0, 0), result.GateInconclusive),
		Entry("passed with violations that both have", leaving(1, 2, 0, 1, 3, 1), leaving(2, 1, 1, 3, 1, 2), result.GatePassed),
		Entry("failed on a leak that stays within the heap's budget", operator{}, operator{retainedPerReconcile: 2500}, result.GateFailed),
		Entry("passed with a leak that both have", operator{leakPerReconcile: 1}, operator{leakPerReconcile: 1}, result.GatePassed),
		Entry("failed when only the side's reconciles fail", operator{}, operator{failing: true}, result.GateFailed),
		Entry("failed on a new hot loop", operator{}, steady(2000), result.GateFailed),
		Entry("passed with polling that is within the budgets", operator{}, steady(60), result.GatePassed),
	)

	It("gives the rate of polling", func() {
		Expect(used(summarize(gated(operator{}, steady(60))))).To(ConsistOf(SatisfyAll(
			HaveField("Kind", result.FindingPolling), HaveField("Evidence", ContainSubstring("60 reconciles and 60 requests an object a minute, for 30 objects")))))
	})

	It("fails on panics in trials that were run again, and quotes one", func() {
		f := gated(operator{}, operator{})
		for round := 1; round <= 2; round++ {
			crashed := result.Trial{Side: "b", Round: round, Position: 2, Attempt: 2, Invalid: "the subject exited", Exits: []result.Exit{{Status: "exit status 2"}}}
			Expect(f.AddTrial(crashed, map[string][]byte{result.LogFile: []byte(panicLog)})).To(Succeed())
			Expect(summarize(f).Gate.Outcome).To(Equal([]result.GateVerdict{result.GateInconclusive, result.GateFailed}[round-1]))
		}
		Expect(summarize(f).Opening[1]).To(HavePrefix("Wrong: It crashed in 2 trials: panic: assignment to entry in nil map, in widgets.(*Reconciler).Reconcile (reconciler.go:42)."))
	})

	It("is inconclusive when every reconcile fails on both sides, and gives the error first", func() {
		broken := operator{failing: true, edit: func(_ *result.Trial, captures map[string][]byte) {
			captures[result.LogFile] = []byte(`ERROR	once	{"error": "a conflict"}
ERROR	Reconciler error	{"name": "w1", "error": "no image for \"w1\""}
{"level":"error","msg":"Reconciler error","error":"no image for \"w2\""}`)
		}}
		s := summarize(gated(broken, broken))
		Expect(s.Gate.Outcome).To(Equal(result.GateInconclusive))
		Expect(s.Opening[1]).To(Equal(`Caution: a and b: Its reconciles fail, 100% of them, in 6 of 6 trials. The commonest error is: no image for "w1".`))
	})

	It("says first that the reference never converges, and gives no latency", func() {
		stuck := operator{edit: func(t *result.Trial, captures map[string][]byte) {
			leaving(3, 3, 3, 3, 3, 3).edit(t, captures)
			for i := range t.Operations {
				t.Operations[i].Outcome, t.Operations[i].Latency = result.TimedOut, 60
			}
		}}
		s := summarize(gated(stuck, stuck))
		Expect(s.Gate.Outcome).To(Equal(result.GateInconclusive))
		Expect(s.Opening[1]).To(HavePrefix("Caution: a does not converge: most operations timed out in 6 of 6 trials. The expectation that fails most is: it is ready."))
		Expect(value(s, "converge/p50", "all", 0).Median).To(BeNil())
	})

	It("tells a side that costs more because it fixes violations how to accept that, and no more", func() {
		f := gated(leaving(9, 9, 9, 9, 9, 9), operator{getsPerReconcile: 1})
		s := summarize(f)
		Expect(s.Gate.Outcome).To(Equal(result.GateFailed))
		Expect(s.Opening).To(ContainElement(HavePrefix("Fixed: the stale objects that a leaves")))
		Expect(s.Gate.ToAccept.Costs).To(ConsistOf(result.Cost{Metric: "api/requests", Phase: "all", Max: new(0.75)}), "about 128 more than 178")

		f.Run.Gate.AcceptCosts = s.Gate.ToAccept.Costs
		Expect(summarize(f).Gate).To(And(HaveField("Outcome", result.GatePassed), HaveField("ToAccept", BeNil()),
			HaveField("Rows", ContainElement(And(HaveField("Metric", "api/requests"), HaveField("Status", result.Accepted))))))
		worse := gated(leaving(9, 9, 9, 9, 9, 9), operator{getsPerReconcile: 2})
		worse.Run.Gate = f.Run.Gate
		Expect(summarize(worse).Gate.Outcome).To(Equal(result.GateFailed))
	})

	It("offers no line to a side that would fail with it too", func() {
		wrong := leaving(9, 9, 9, 9, 9, 9)
		wrong.getsPerReconcile = 1
		Expect(summarize(gated(operator{}, wrong)).Gate).To(And(HaveField("Failed", true), HaveField("ToAccept", BeNil())))
	})

	It("claims no leak for the goroutines of objects that still exist", func() {
		keeping := func(deleted int) operator {
			return operator{leakPerObject: 1, edit: func(t *result.Trial, _ map[string][]byte) {
				drain := slices.IndexFunc(t.Operations, func(o result.Operation) bool { return o.Phase == "drain" })
				for i := range 30 {
					t.Operations[i].Verb, t.Operations[i].Object = "create", fmt.Sprint("default/w", i)
					if i < deleted {
						t.Operations[drain+i].Verb, t.Operations[drain+i].Object = "delete", fmt.Sprint("default/w", i)
					}
				}
			}}
		}
		Expect(summarize(gated(keeping(0), keeping(0))).Leaks).To(BeEmpty())
		Expect(summarize(gated(keeping(30), keeping(30))).Leaks).To(HaveLen(2))
	})
})
