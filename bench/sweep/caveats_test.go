package sweep

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A warning that several points have", func() {
	It("is given once, even if a varied knob is part of the side's name", func() {
		s := summarize([]made{{knob: ",n=1", warnings: []string{"a,n=1 is noisy."}}, {knob: ",n=2", warnings: []string{"a,n=2 is noisy."}}})
		Expect(s.Warnings).To(HaveExactElements(HavePrefix("With one trial a point"), "At rate=10, 20: a is noisy."))
	})
})
