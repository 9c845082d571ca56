package judge_test

import (
	"math"
	"math/rand/v2"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

const maxRounds = 12

func adaptive() judge.Design { return judge.Design{MaxRounds: maxRounds} }

// tenHeadlines has a metric among nine rows that nothing measured, and so has the correction of a real run.
func tenHeadlines(metric string) []result.Row {
	return append([]result.Row{{Metric: metric, Phase: result.AllPhases}}, slices.Repeat([]result.Row{{}}, 9)...)
}

func verdict(d judge.Design, metric string, reference, side []float64) result.Verdict {
	return d.Compare(trialsOf(metric, reference...), trialsOf(metric, side...)).Corrected(tenHeadlines(metric))[0].Verdict
}

func repeat(value float64, n int) []float64 { return slices.Repeat([]float64{value}, n) }

var _ = Describe("an adaptive design", func() {
	DescribeTable("decides a count that repeats exactly sooner, the larger its change", func(metric string, before, after float64, rounds int, want result.Verdict) {
		Expect(verdict(adaptive(), metric, repeat(before, rounds-1), repeat(after, rounds-1))).To(Equal(result.Unsure))
		Expect(verdict(adaptive(), metric, repeat(before, rounds), repeat(after, rounds))).To(Equal(want))
	},
		Entry("227 requests against 200", measure.Requests, 227.0, 200.0, 3, result.Better),
		Entry("no change", measure.Requests, 3.0, 3.0, 3, result.Same),
		Entry("two more goroutines", measure.Goroutines, 43.0, 45.0, 4, result.Worse),
		Entry("one more goroutine", measure.Goroutines, 43.0, 44.0, 7, result.Worse),
	)

	It("weighs a change against the noise, where ranks see only that the sides do not overlap", func() {
		reference := []float64{0.010, 0.011, 0.012}
		Expect(verdict(adaptive(), measure.P50, reference, []float64{0.060, 0.062, 0.061})).To(Equal(result.Worse))
		Expect(verdict(adaptive(), measure.P50, reference, []float64{0.020, 0.062, 0.041})).To(Equal(result.Unsure))
		Expect(verdict(judge.Design{}, measure.P50, reference, []float64{0.060, 0.062, 0.061})).To(Equal(result.Unsure))
	})

	DescribeTable("holds its error rate though it looks after every round", func(noise func(*rand.Rand) float64) {
		const runs = 600
		random, alarms := rand.New(rand.NewPCG(1, 1)), 0
		for range runs {
			var sides [2][]float64
			for range maxRounds {
				sides[0], sides[1] = append(sides[0], noise(random)), append(sides[1], noise(random))
			}
			reference, side := trialsOf(measure.CPU, sides[0]...), trialsOf(measure.CPU, sides[1]...)
			for n := judge.FirstLook; n <= maxRounds; n++ {
				c := adaptive().Compare(reference[:n], side[:n])
				if c.Test(measure.CPU, func(t *measure.Trial) (float64, bool) { return t.Value(measure.CPU, result.AllPhases) }).P() <= stats.Alpha {
					alarms++
					break
				}
			}
		}
		Expect(float64(alarms) / runs).To(BeNumerically("<=", stats.Alpha))
	},
		Entry("with normal noise", func(r *rand.Rand) float64 { return 10 + 2*r.NormFloat64() }),
		Entry("with a long tail", func(r *rand.Rand) float64 { return math.Exp(r.NormFloat64()) }),
		Entry("with rare spikes", func(r *rand.Rand) float64 { return 10 + 100*float64(r.IntN(10)/9) }),
	)

	It("holds it in the worst case too, a figure that takes one of two values by the toss of a coin", func() {
		// Every outcome is enumerated. A state is how many rounds had the side lower, both low, both high, and the side higher.
		var alarmed float64
		states := map[[4]int]float64{{}: 1}
		for round := 1; round <= maxRounds; round++ {
			next := map[[4]int]float64{}
			for state, chance := range states {
				for outcome := range state {
					after := state
					after[outcome]++
					next[after] += chance / 4
				}
			}
			for state, chance := range next {
				reference := slices.Concat(repeat(200, state[0]), repeat(100, state[1]), repeat(200, state[2]), repeat(100, state[3]))
				side := slices.Concat(repeat(100, state[0]+state[1]), repeat(200, state[2]+state[3]))
				if v := verdict(adaptive(), measure.Requests, reference, side); v == result.Better || v == result.Worse {
					alarmed += chance
					delete(next, state)
				}
			}
			states = next
		}
		Expect(alarmed).To(And(BeNumerically(">=", 2.0/64), BeNumerically("<=", stats.Alpha)))
	})
})

var _ = It("takes out of the noise what the two trials of a round share, if the rounds are unlike", func() {
	reference := []float64{1.00, 1.02, 2.00, 2.03, 3.00, 2.98}
	side := []float64{1.51, 1.50, 2.49, 2.55, 3.50, 3.47}
	Expect(verdict(judge.Design{}, measure.CPU, reference, side)).To(Equal(result.Unsure))
	Expect(verdict(judge.DesignOf(result.Run{Merged: true}), measure.CPU, reference, side)).To(Equal(result.Worse))
	Expect(verdict(judge.DesignOf(result.Run{VariesSeed: true}), measure.CPU, reference, side)).To(Equal(result.Worse))
})
