package judge_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("a row after three rounds", func() {
	reference := []float64{1.00, 1.10, 0.90}
	compare := func(side []float64) *judge.Comparison {
		return adaptive().Compare(trialsOf(measure.CPU, reference...), trialsOf(measure.CPU, side...))
	}
	set := tenHeadlines(measure.CPU)

	DescribeTable("with no gate", func(pending bool, side ...float64) {
		Expect(slices.Contains(compare(side).Pending(set, nil, nil, false), set[0])).To(Equal(pending))
	},
		Entry("is decided if its change dwarfs the noise", false, 5.0, 4.9, 5.1),
		Entry("is pending if more rounds would show a change", true, 1.4, 1.3, 1.5),
		Entry("is pending if more rounds would show it to be the same", true, 1.0, 0.9, 1.1),
		Entry("is given up if the last round would show neither", false, 0.6, 1.2, 1.7),
	)

	It("need not be shown to be the same once another row differs", func() {
		before, after := trialsOf(measure.CPU, reference...), trialsOf(measure.CPU, 1.0, 0.9, 1.1)
		for i := range before {
			before[i], after[i] = before[i].With(measure.Writes, "all", 100), after[i].With(measure.Writes, "all", 200)
		}
		Expect(adaptive().Compare(before, after).Pending(append(set, result.Row{Metric: measure.Writes, Phase: "all"}), nil, nil, false)).To(BeEmpty())
	})

	DescribeTable("under a budget of 25%", func(failed, pending bool, side ...float64) {
		Expect(slices.Contains(compare(side).Pending(set, set[:1], []float64{0.25}, failed), set[0])).To(Equal(pending))
	},
		Entry("is decided if it is far over", false, false, 5.0, 4.9, 5.1),
		Entry("is decided if it is well within", false, false, 1.0, 0.9, 1.1),
		Entry("is pending if it is not yet shown to be within", false, true, 1.1, 1.0, 1.2),
		Entry("even if it is too noisy ever to be shown so", false, true, 1.35, 0.95, 1.25),
		Entry("is pending if a round did not measure it", false, true, 10.0, 10.0),
		Entry("need not be shown to be within if the side has failed anyway", true, false, 1.1, 1.0, 1.2),
		Entry("is pending if it is over as measured, however noisy", false, true, 0.7, 1.3, 2.0),
		Entry("is pending if it is a regression within the budget that has begun to show", false, true, 1.2, 1.3, 1.1),
	)
})
