package wording_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/wording"
)

func TestWording(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "wording")
}

// typed has no sentence. Its second side is lower, in the four trials of six that measured it.
func typed() *result.Summary {
	return &result.Summary{
		Sides: []string{"a", "b"}, Phases: []string{"churn"}, Trials: []int{6, 6},
		Assessment: &result.Assessment{
			Headlines: []result.Row{{Metric: "api/writes", Phase: result.AllPhases}},
			Sides:     []result.SideAssessment{{Side: "a"}, {Side: "b"}},
		},
		Metrics: []result.Metric{{Name: "api/writes", Phase: result.AllPhases, Headline: true, Values: []result.Value{
			{Median: new(2000.0)},
			{
				Median: new(1500.0), Samples: make([]float64, 4), Change: &result.Change{Estimate: -500},
				Verdict: result.Unsure, ReasonCode: result.LowerButPartlyMeasured, Step: &result.Step{ReasonCode: result.TooNoisy},
			},
		}}},
		Caveats: []result.Caveat{{Kind: result.CaveatConfounder, Confounder: &result.Confounder{
			Setting: result.SettingGo, Reference: "go1.25", Value: "go1.26", Sides: []string{"b"},
		}}},
		Gate: &result.GateOutcome{Caveats: []result.Caveat{{Kind: result.CaveatNotGated, Patterns: []string{"x", "y", "z"}}}},
	}
}

var _ = Describe("A summary", func() {
	It("gets every sentence from its typed values, and the original is left alone", func() {
		in := typed()
		s := wording.Summary(result.Run{}, in)
		Expect(s.Opening).To(HaveExactElements(
			"The gate passed. Against a, b is the same in 0 of 1 headline figures, and none is shown to differ.",
			"Note: Not gated, because the reference has no figure for it: x, y and z.",
			"Note: a also differs from b in Go version, which may account for any of this.",
		))
		Expect(s.Warnings).To(HaveExactElements("Confounder: a differs from b in Go version (go1.25 and go1.26), which may cause differences of its own."))
		Expect(s.Gate.Notes).To(HaveExactElements("Not gated, because the reference has no figure for it: x, y and z."))
		Expect(s.Metrics[0].Values[1].Reason).To(Equal("lower, but measured in only 4 of this side's 6 trials"))
		Expect(s.Metrics[0].Values[1].Step.Reason).To(Equal("too noisy to call the same"))
		Expect(in).To(Equal(typed()))
	})

	It("gets the same sentences after a trip through JSON", func() {
		data, err := json.Marshal(typed())
		Expect(err).NotTo(HaveOccurred())
		var decoded result.Summary
		Expect(json.Unmarshal(data, &decoded)).To(Succeed())
		Expect(wording.Summary(result.Run{}, &decoded)).To(Equal(wording.Summary(result.Run{}, typed())))
	})

	It("keeps the sentences that it has", func() {
		s := typed()
		s.Opening, s.Warnings, s.Gate.Notes = []string{"Opening."}, []string{"Warning."}, []string{"Note."}
		s.Metrics[0].Values[1].Reason, s.Metrics[0].Values[1].Step.Reason = "reason", "step"
		Expect(wording.Summary(result.Run{}, s)).To(Equal(s))
	})

	It("has an empty list of warnings, not null, when there is no caveat", func() {
		Expect(json.Marshal(wording.Summary(result.Run{}, &result.Summary{}).Warnings)).To(MatchJSON("[]"))
	})
})

var _ = Describe("A sweep", func() {
	It("gets its warnings and reasons from its typed values, and the original is left alone", func() {
		in := &result.Sweep{
			Key: "rate", Points: []result.SweepPoint{{Value: "10"}, {Value: "20"}},
			Caveats: []result.Caveat{{Kind: result.SweepPointWarning, Points: []string{"10", "20"}, Detail: "Noisy."}},
			Capacities: []result.Capacity{{
				Evidence: &result.LimitEvidence{Kind: result.LimitBacklog, Point: 1, Backlog: result.BusyWorkers},
				Loads:    []*result.Load{nil, {P99: result.Value{Median: new(7.5)}, Workers: &result.Strain{Controller: "widget", Value: 0.9}}},
			}},
		}
		s := wording.Sweep(in)
		Expect(s.Warnings).To(HaveExactElements("At rate=10, 20: Noisy."))
		Expect(s.Capacities[0].Reason).To(Equal("p99 was 7.5s, and the workers of widget were 90% busy"))
		Expect(in.Capacities[0].Reason).To(BeEmpty())
	})
})
