package analysis_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("a trial that was ended for a hot loop", func() {
	endedIn := func(rounds ...int) operator {
		return operator{edit: func(t *result.Trial, _ map[string][]byte) {
			if len(rounds) == 0 || slices.Contains(rounds, t.Round) {
				t.Invalid, t.Runaway, t.Phases = "it was ended", &result.Runaway{Phase: "churn", Changes: 400, Created: "Job"}, t.Phases[:2]
			}
		}}
	}
	compare := func(reference, side operator) *result.Summary {
		f := record(GinkgoT().TempDir(), 1, 8, reference, side)
		f.Run.Gate = bench.DefaultGate()
		return summarize(f)
	}

	It("fails the gate if the loop is new, and gives no figure", func() {
		s := compare(operator{}, endedIn())
		Expect(used(s)).To(ConsistOf(And(HaveField("Kind", result.FindingHotLoop), HaveField("New", true), HaveField("Trials", 8),
			HaveField("Evidence", ContainSubstring("creates one Job after another. To spare the machine, the trial was ended at churn, after 400 new objects.")))))
		Expect(s.Gate.Outcome).To(Equal(result.GateFailed))
		Expect(value(s, "goroutines/total", "idle", 1).Samples).To(BeEmpty())
	})

	It("leaves the gate inconclusive if the reference has the loop", func() {
		both, fixed := compare(endedIn(), endedIn()), compare(endedIn(), operator{})
		Expect(used(both)).To(And(HaveLen(2), HaveEach(HaveField("New", false))))
		Expect(used(fixed)).To(ConsistOf(HaveField("MendedBy", []string{"b"})))
		Expect([]result.GateVerdict{both.Gate.Outcome, fixed.Gate.Outcome}).To(HaveEach(result.GateInconclusive))
	})

	It("keeps the side's other trials from showing a saving", func() {
		Expect(headlines(compare(operator{goroutines: 100}, operator{}), result.Better)).NotTo(BeEmpty())
		Expect(headlines(compare(operator{goroutines: 100}, endedIn(3)), result.Better)).To(BeEmpty())
	})
})
