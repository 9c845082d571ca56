package analysis_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("the conditions of a run", func() {
	It("are warned of when one side runs longer, or the host steals CPU time", func() {
		s := against(operator{}, operator{edit: func(t *result.Trial, _ map[string][]byte) {
			t.Phases[1].End += 5
			t.Stolen = 0.04 * float64(t.Round)
		}}, 3)
		Expect(s.Warnings).To(ContainElements(HavePrefix("A trial lasts 10 s on a and 15 s on b."), ContainSubstring("b lost up to 12% of the CPU time to the machine's host in 2 of 3 trials")))
		Expect(s.Caveats).To(ContainElement(result.Caveat{Kind: result.CaveatStolenCPU, Side: "b", Count: 2, Trials: 3, Amount: 0.12}))
	})

	It("include how long children outlived a deleted object", func() {
		s := against(operator{}, operator{edit: func(t *result.Trial, _ map[string][]byte) { t.Operations[len(t.Operations)-1].Outlived = 3 }}, 6)
		Expect(*value(s, "outlived/max", "drain", 0).Median).To(BeZero())
		Expect(value(s, "outlived/max", "drain", 1)).To(SatisfyAll(HaveField("Median", HaveValue(Equal(3.0))), HaveField("Verdict", result.Worse)))
	})
})
