package bisect

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

func TestBisect(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "bisect")
}

// history stands in for a repository and a cluster.
type history struct {
	trial  func(commit int) float64
	broken []int
	built  map[int]bool
	probes int
	// compared counts the comparisons.
	compared int
}

func (h *history) probe(_ context.Context, commit, _ int) (float64, error) {
	if h.built[commit] = true; slices.Contains(h.broken, commit) {
		return 0, skipError("it does not build")
	}
	h.probes++
	return h.trial(commit), nil
}

func (h *history) trials(commit int) []float64 {
	samples := make([]float64, 6)
	for i := range samples {
		samples[i] = h.trial(commit)
	}
	return samples
}

func (h *history) compare(_ context.Context, earlier, later int) (comparison, error) {
	h.compared++
	return comparison{"compared", h.trials(earlier), h.trials(later)}, nil
}

// bisect searches 64 commits after the good one. It follows an amount unless it is given another rule.
func (h *history) bisect(r rule) []result.BisectStep {
	GinkgoHelper()
	h.built = map[int]bool{}
	s := &search{measurer: h, rule: r, commits: make([]result.Commit, 65)}
	s.commits[0].Samples, s.commits[64].Samples = h.trials(0), h.trials(64)
	if r == nil {
		s.rule = newAmountRule(s.commits[0].Samples, s.commits[64].Samples, 1)
	}
	Expect(s.run(context.Background())).To(Succeed())
	return s.steps
}

func culprit(commit int) result.BisectStep {
	return result.BisectStep{After: commit - 1, By: commit, Comparison: "compared"}
}

// stepping is 100, plus the amount of each commit from that one on.
func stepping(amounts map[int]float64) func(int) float64 {
	return func(commit int) float64 {
		value := 100.0
		for from, amount := range amounts {
			if commit >= from {
				value += amount
			}
		}
		return value
	}
}

var _ = Describe("The search", func() {
	It("finds a change in an exact count with six builds of one trial each, wherever it is", func() {
		for commit := 1; commit <= 64; commit++ {
			h := &history{trial: stepping(map[int]float64{commit: 7})}
			Expect(h.bisect(nil)).To(HaveExactElements(culprit(commit)))
			Expect(h.built).To(HaveLen(6))
			Expect(h.probes).To(Equal(6))
		}
	})

	It("follows a fall too", func() {
		Expect((&history{trial: stepping(map[int]float64{20: -7})}).bisect(nil)).To(HaveExactElements(culprit(20)))
	})

	It("names every culprit", func() {
		h := &history{trial: stepping(map[int]float64{5: 3, 6: 20, 50: 9})}
		Expect(h.bisect(nil)).To(HaveExactElements(culprit(5), culprit(6), culprit(50)))
	})

	It("steps over commits that do not build, and gives a range if one of them may be the culprit", func() {
		Expect((&history{trial: stepping(map[int]float64{40: 7}), broken: []int{31, 32, 33, 48}}).bisect(nil)).To(HaveExactElements(culprit(40)))
		steps := (&history{trial: stepping(map[int]float64{40: 7}), broken: []int{39, 40}}).bisect(nil)
		Expect(steps).To(HaveExactElements(result.BisectStep{After: 38, By: 41, Comparison: "compared"}))
		Expect(steps[0].IsCulprit()).To(BeFalse())
	})

	It("corrects a wrong turn that one odd trial caused", func() {
		exact, odd := stepping(map[int]float64{50: 7}), true
		h := &history{trial: func(commit int) float64 {
			if commit == 32 && odd {
				odd = false
				return 107
			}
			return exact(commit)
		}}
		Expect(h.bisect(nil)).To(HaveExactElements(culprit(50)))
	})

	It("names no culprit for a creep too slow for any one commit to count", func() {
		steps := (&history{trial: func(commit int) float64 { return 100 + 0.05*float64(commit) }}).bisect(nil)
		Expect(steps).NotTo(BeEmpty())
		Expect(steps).To(HaveEach(HaveField("IsCulprit()", false)))
	})

	It("does not chase the machine's drift once a large change is explained", func() {
		random, compared := rand.New(rand.NewPCG(1, 2)), 0
		for range 100 {
			at, trials := 1+random.IntN(64), 0
			level := stepping(map[int]float64{at: 125})
			h := &history{trial: func(commit int) float64 {
				trials++
				return level(commit) + 2*random.NormFloat64() - 5*float64(trials/13%2)
			}}
			Expect(h.bisect(nil)).To(ContainElement(culprit(at)))
			compared += h.compared
		}
		Expect(compared).To(BeNumerically("<=", 110))
	})

	It("names a small culprit beside a large one, if it stands clear of the noise", func() {
		random, level := rand.New(rand.NewPCG(1, 2)), stepping(map[int]float64{10: 200, 40: 8})
		h := &history{trial: func(commit int) float64 { return level(commit) + 0.5*random.NormFloat64() }}
		Expect(h.bisect(nil)).To(HaveExactElements(culprit(10), culprit(40)))
	})

	DescribeTable("is right in nearly every one of 500 noisy histories", func(r rule, trial func(random *rand.Rand, changed bool) float64) {
		random := rand.New(rand.NewPCG(1, 2))
		found, blamed := 0, 0
		for range 500 {
			at := 1 + random.IntN(64)
			for _, step := range (&history{trial: func(commit int) float64 { return trial(random, commit >= at) }}).bisect(r) {
				switch {
				case step == culprit(at):
					found++
				case step.IsCulprit():
					blamed++
				}
			}
		}
		Expect(found).To(BeNumerically(">=", 475))
		Expect(blamed).To(BeNumerically("<=", 10))
	},
		Entry("a change of five times the noise", nil, func(random *rand.Rand, changed bool) float64 {
			if changed {
				return 150 + 10*random.NormFloat64()
			}
			return 100 + 10*random.NormFloat64()
		}),
		Entry("a fault that shows in three trials of four", presenceRule{}, func(random *rand.Rand, changed bool) float64 {
			if changed && random.IntN(4) > 0 {
				return 1
			}
			return 0
		}),
	)
})

var _ = Describe("The target", func() {
	ends := func() *result.Summary {
		row := func(name, phase string, unit result.Unit, change float64) result.Metric {
			return result.Metric{Name: name, Phase: phase, Unit: unit, Headline: phase == result.AllPhases, Values: []result.Value{
				{Median: new(100.0), Samples: []float64{100, 100}},
				{
					Median: new(100 + change), Samples: []float64{100 + change, 100 + change}, ReasonCode: result.TooFewTrials,
					Change: &result.Change{Estimate: change, Relative: new(change / 100)},
				},
			}}
		}
		return &result.Summary{Sides: []string{"good", "bad"}, Trials: []int{6, 6}, Metrics: []result.Metric{
			row("cpu/seconds", "all", result.Seconds, 90), row("api/writes", "all", "requests", 10),
			row("api/requests", "churn", "requests", 30), row("api/requests", "all", "requests", 30),
		}}
	}

	It("is by default what is wrong, or else the count that rose most", func() {
		s := ends()
		Expect(choose(s, "")).To(HaveValue(Equal(result.Target{Kind: result.TargetMetric, Name: "api/requests", Phase: "all", Unit: "requests"})))
		s.NewViolations = []result.NewViolation{{Side: "bad", Kind: "stale", Learned: "Deployment spec.replicas", Trials: 3}}
		violate := func(side string, trials ...int) {
			for _, trial := range trials {
				s.Violations = append(s.Violations, result.Violation{Side: side, Trial: trial, Kind: "stale", Learned: "Deployment spec.replicas"})
			}
		}
		violate("bad", 2, 2, 3, 6)
		target := result.Target{Kind: result.TargetViolation, Name: "stale Deployment spec.replicas"}
		Expect(choose(s, "")).To(HaveValue(Equal(target)))
		_, bad := samples(s, target)
		Expect(bad).To(Equal([]float64{0, 2, 1, 0, 0, 1}))

		By("counting the objects of a violation that the good end has too")
		violate("good", 1, 2, 3, 4, 5, 6)
		violate("bad", slices.Repeat([]int{1, 2, 3, 4, 5, 6}, 5)...)
		Expect(choose(s, "")).To(HaveField("Unit", result.Unit("objects")))
		Expect(choose(&result.Summary{}, "")).To(BeNil())
	})

	It("can be named, and a wrong name gets the right ones", func() {
		Expect(choose(ends(), "api/requests")).To(HaveField("Phase", "all"))
		Expect(choose(ends(), "api/requests@churn")).To(HaveField("Phase", "churn"))
		Expect(choose(ends(), "api/reqests")).Error().To(And(MatchError(ErrNoSuchTarget), MatchError(ContainSubstring(`"api/requests", "api/writes" and "cpu/seconds"`))))
	})
})
