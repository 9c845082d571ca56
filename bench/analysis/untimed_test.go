package analysis_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("a run whose last three of six rounds are untimed", func() {
	// crowded makes those rounds slower by a factor.
	crowded := func(o operator, factor float64) operator {
		o.edit = func(t *result.Trial, _ map[string][]byte) {
			t.Untimed = t.Round > 3
			for i := 0; t.Untimed && i < len(t.Operations); i++ {
				t.Operations[i].Latency *= factor
			}
		}
		return o
	}
	judged := func(reference, side operator) (*result.Summary, map[string]result.Value) {
		f := record(GinkgoT().TempDir(), 1, 6, reference, side)
		f.Run.Adaptive = &result.Adaptive{MaxRounds: 12, Ended: result.EndedKnown}
		f.Run.Gate = &result.Gate{Budgets: []result.Budget{{Metric: "converge/p50", Max: 0.25}, {Metric: "api/requests", Max: 0.1}}}
		s, values := summarize(f), map[string]result.Value{}
		for _, m := range s.Metrics {
			if m.Phase == result.AllPhases {
				values[m.Name] = m.Values[1]
			}
		}
		return s, values
	}

	It("takes counts from all rounds, and timings from the others", func() {
		s, values := judged(crowded(operator{}, 2), crowded(operator{}, 10))
		Expect(values["api/requests"].Samples).To(HaveLen(6))
		Expect(values["cpu/seconds"].Samples).To(HaveLen(3))
		Expect(values["converge/p50"].Samples).To(And(HaveLen(3), HaveEach(BeNumerically("<", 0.2))))
		Expect(s.Gate).To(And(HaveField("Outcome", result.GatePassed), HaveField("Caveats", BeEmpty())))
	})

	It("still calls a timing better, or over its budget", func() {
		_, values := judged(crowded(operator{delay: 1}, 2), crowded(operator{}, 2))
		Expect(values["converge/p50"].Verdict).To(Equal(result.Better))
		s, _ := judged(crowded(operator{}, 2), crowded(operator{delay: 1}, 2))
		Expect(s.Gate.Outcome).To(Equal(result.GateFailed))
	})
})
