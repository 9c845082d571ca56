package analysis_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("The opening of a run with many sides", func() {
	It("has a line for each side, and gives a shared confounder once", func() {
		f := record(GinkgoT().TempDir(), 1, 6, operator{}, operator{goroutines: 60}, operator{}, operator{})
		for i, version := range []string{"v1", "v2", "v2", "v1"} {
			f.Run.Sides[i].Versions.ClientGo = version
		}
		s := summarize(f)
		Expect(s.Opening).To(HaveExactElements(
			"3 sides are compared with a.",
			And(HavePrefix("Worse: b: "), ContainSubstring("goroutines at ")),
			"Alike: c and d: no difference is shown.",
			HavePrefix("Note: a also differs from b and c in client-go version,"),
		))
		var confounders []string
		Expect(s.Warnings).To(ContainElement(HavePrefix("Confounder"), &confounders))
		Expect(confounders).To(ConsistOf(ContainSubstring("a differs from b and c in client-go version (v1 and v2)")))
	})

	It("says once that one trial gives no verdict", func() {
		s := summarize(record(GinkgoT().TempDir(), 1, 1, operator{}, operator{goroutines: 60}, operator{}))
		Expect(s.Opening).To(HaveExactElements(ContainSubstring("so every figure is unsure")))
	})
})
