package analysis_test

import (
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
)

// used leaves out the findings that list what is unused, since every made-up subject has a controller that never runs.
func used(s *result.Summary) []result.SideFinding {
	return slices.DeleteFunc(slices.Clone(s.Findings), func(f result.SideFinding) bool { return f.Unused != nil })
}

var _ = Describe("a finding in a comparison", func() {
	// needless has that many of the 60 or so writes of churn, and of those of drain, change nothing.
	needless := func(count int64) operator {
		return operator{edit: func(t *result.Trial, _ map[string][]byte) {
			t.Phases[2].API.Requests[0].Unchanged, t.Phases[4].API.Requests[0].Unchanged = count, count/2
		}}
	}
	compare := func(reference, side operator) *result.Summary {
		f := record(GinkgoT().TempDir(), 1, 6, reference, side)
		f.Run.Gate = bench.DefaultGate()
		return summarize(f)
	}

	It("is new on the side that has it, and leaves the gate to the budgets if it is advice", func() {
		s := compare(operator{}, needless(50))
		Expect(used(s)).To(ConsistOf(And(HaveField("Side", "b"), HaveField("New", true),
			HaveField("Evidence", MatchRegexp(`^75 of 1\d\d requests to update widgets/status changed nothing, most at churn\.$`)))))
		Expect(s.Gate.Outcome).To(Equal(result.GatePassed))
		Expect(s.Assessment.Sides[1].Wrong).To(BeFalse())
	})

	It("is fixed by a side that lacks it, unless that side is wrong", func() {
		Expect(used(compare(needless(50), operator{}))).To(ConsistOf(And(HaveField("Side", "a"), HaveField("MendedBy", []string{"b"}))))
		Expect(used(compare(needless(50), leaving(3, 3, 3, 3, 3, 3)))).To(ConsistOf(HaveField("MendedBy", BeEmpty())))
		Expect(used(compare(needless(50), operator{failing: true}))).To(And(HaveLen(2), HaveEach(HaveField("MendedBy", BeEmpty()))))
	})

	DescribeTable("fails the gate for leaked series only if the reference is seen to lack them", func(outstanding []string, want result.GateVerdict) {
		reference := operator{edit: func(t *result.Trial, _ map[string][]byte) { t.Phases[4].Outstanding = outstanding }}
		leaking := operator{edit: func(t *result.Trial, captures map[string][]byte) {
			for i := range 8 {
				t.Operations[i].Verb, t.Operations[i].Object = "delete", fmt.Sprint("default/w", i)
				captures["drain.last"] = fmt.Appendf(captures["drain.last"], "age{name=\"w%d\"} 1\n", i)
			}
		}}
		Expect(compare(reference, leaking).Gate.Outcome).To(Equal(want))
	}, Entry(nil, nil, result.GateFailed), Entry(nil, []string{"a worker"}, result.GatePassed))

	It("is not new if the reference is just under its threshold", func() {
		Expect(used(compare(needless(30), needless(40)))).To(ConsistOf(And(HaveField("Side", "b"), HaveField("New", false))))
	})
})
