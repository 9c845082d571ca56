package stats_test

import (
	"cmp"
	"flag"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/perf/benchmath"
	"pgregory.net/rapid"

	"github.com/reconbench/reconbench/bench/internal/stats"
)

func TestStats(t *testing.T) {
	// The properties repeat from run to run, unless -rapid.seed gives another seed.
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		NewWithT(t).Expect(seed.Set("1")).To(Succeed())
	}
	RegisterFailHandler(Fail)
	RunSpecs(t, "stats")
}

// enumerate finds the two-sided p-value by trying every way to split the pooled values.
func enumerate(a, b []float64) float64 {
	pooled := slices.Concat(a, b)
	u := func(chosen uint) (sum int) {
		for i, x := range pooled {
			for j, y := range pooled {
				if chosen>>i&1 == 1 && chosen>>j&1 == 0 {
					sum += cmp.Compare(x, y)
				}
			}
		}
		return sum
	}
	observed := u(1<<len(a) - 1)
	var all, below, above float64
	for chosen := range uint(1 << len(pooled)) {
		if bits.OnesCount(chosen) == len(a) {
			order := cmp.Compare(u(chosen), observed)
			all, below, above = all+1, below+float64(min(1, 1-order)), above+float64(min(1, 1+order))
		}
	}
	return min(1, 2*min(below, above)/all)
}

func benchstat(a, b []float64) float64 {
	t := &benchmath.DefaultThresholds
	return benchmath.AssumeNothing.Compare(benchmath.NewSample(slices.Clone(a), t), benchmath.NewSample(slices.Clone(b), t)).P
}

var _ = Describe("P", func() {
	It("is exact with any ties and sizes, and is benchstat's for equal sizes", func() {
		random := rand.New(rand.NewPCG(1, 1))
		for range 1000 {
			a, b, distinct := make([]float64, 1+random.IntN(6)), make([]float64, 1+random.IntN(6)), 1<<random.IntN(6)
			for _, sample := range [][]float64{a, b} {
				for i := range sample {
					sample[i] = float64(random.IntN(distinct))
				}
			}
			Expect(stats.P(a, b)).To(BeNumerically("~", enumerate(a, b), 1e-9), "%v %v", a, b)
			if len(a) == len(b) {
				Expect(stats.P(a, b)).To(BeNumerically("~", benchstat(a, b), 1e-12), "%v %v", a, b)
			}
			median, _ := stats.Summarize(a)
			Expect(stats.Median(a)).To(Equal(median))
		}
	})

	It("departs from benchstat where that is wrong", func() {
		a, b := []float64{2, 2, 2, 2, 2, 2}, []float64{1, 2}
		Expect(stats.P(a, b)).To(BeNumerically("~", 0.5, 1e-9))
		Expect(benchstat(a, b)).NotTo(BeNumerically("~", 0.5, 0.01))
	})
})

var _ = Describe("Shift", func() {
	It("covers the true shift as often as it claims", func() {
		random := rand.New(rand.NewPCG(2, 2))
		for _, n := range []int{4, 6, 30} {
			const runs = 1000
			var covered, claimed float64
			for range runs {
				a, b := make([]float64, n), make([]float64, n)
				for i := range a {
					a[i], b[i] = random.ExpFloat64(), random.ExpFloat64()+3
				}
				_, interval := stats.Shift(a, b)
				if claimed = interval.Confidence; interval.Low <= 3 && 3 <= interval.High {
					covered++
				}
			}
			Expect(claimed).To(BeNumerically("~", 0.965, 0.015))
			Expect(covered / runs).To(BeNumerically("~", claimed, 0.02))
		}
	})

	It("changes sign with the order of the sides, and lies inside its interval", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			values := rapid.SliceOfN(rapid.Float64Range(0, 1e9), 1, 8)
			a, b := values.Draw(t, "a"), values.Draw(t, "b")
			shift, interval := stats.Shift(a, b)
			back, _ := stats.Shift(b, a)
			g := NewWithT(t)
			g.Expect(back).To(Equal(-shift))
			g.Expect(interval == nil).To(Equal(stats.SmallestP(len(a), len(b)) > stats.Alpha))
			g.Expect(interval == nil || interval.Low <= shift && shift <= interval.High).To(BeTrue())
		})
	})
})

var _ = It("corrects by Holm's method", func() {
	Expect(stats.Holm([]float64{0.5, 0.0625, 0.125, 0.15625})).To(Equal([]float64{0.5, 0.25, 0.375, 0.375}))
})

var _ = It("tests an excess by Fisher's method", func() {
	Expect(stats.Excess(4, 6, 0, 6)).To(BeNumerically("~", 15.0/495, 1e-9))
	Expect(stats.Excess(5, 6, 1, 6)).To(BeNumerically("~", 37.0/924, 1e-9))
	Expect(stats.Excess(500, 1000, 500, 1000)).To(BeNumerically("~", 0.517835, 1e-6))
	Expect(stats.Excess(600, 1000, 500, 1000)).To(BeNumerically("~", 4.2268598e-06, 1e-12))
	Expect(stats.Excess(1, 6, 6, 6)).To(BeNumerically("~", 1, 1e-9))
})
