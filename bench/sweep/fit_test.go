package sweep

import (
	"math/rand/v2"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

func heapFit(points []made, values ...string) result.Fit {
	GinkgoHelper()
	for _, series := range summarize(points, values...).Series {
		if series.Name == measure.LiveHeap {
			return series.Curves[0].Fit
		}
	}
	Fail("the sweep has no live heap")
	return result.Fit{}
}

var _ = Describe("A fit", func() {
	line := []made{{heap: 5.1e6}, {heap: 5.2e6}, {heap: 5.3e6}, {heap: 5.4e6}}

	It("finds an exact slope exactly", func() {
		f := heapFit(line)
		Expect(f.Shape).To(Equal(result.Linear))
		Expect(f.Line.Slope).To(Equal(1e4))
		Expect(f.Line.Intercept).To(BeNumerically("~", 5e6, 1e-3))
		Expect(f.Line.Interval).To(Equal(&result.Interval{Low: 1e4, High: 1e4, Confidence: 0.95}))
	})

	It("counts durations in seconds", func() {
		Expect(heapFit(line, "500ms", "1s", "1.5s", "2s").Line.Slope).To(Equal(2e5))
	})

	It("gives a slope and no interval when only three points finished", func() {
		f := heapFit([]made{line[0], line[1], {heap: 9e6, invalid: 3}, line[3], {absent: true}})
		Expect(f.Shape).To(Equal(result.TooFewPoints))
		Expect(f.Line.Slope).To(Equal(1e4))
		Expect(f.Line.Interval).To(BeNil())
	})

	It("gives no line through a curve", func() {
		Expect(heapFit([]made{{heap: 8e6}, {heap: 4e6}, {heap: 2e6}, {heap: 1e6}}, "1", "2", "4", "8")).To(Equal(
			result.Fit{Shape: result.Curved, Points: 4, Steps: []float64{-4e6, -1e6, -2.5e5}}))
	})

	It("takes a wobble within the metric's tolerance for a flat line", func() {
		f := heapFit([]made{{heap: 5e6}, {heap: 5.02e6}, {heap: 5.02e6}, {heap: 5e6}})
		Expect(f.Line.Interval.Low).To(BeNumerically("<", 0))
		Expect(f.Line.Interval.High).To(BeNumerically(">", 0))
	})

	DescribeTable("gives no slope to values that it cannot compute with", func(values ...string) {
		Expect(heapFit(line, values...)).To(Equal(result.Fit{Shape: result.NotNumeric, Points: 4}))
	},
		Entry(nil, "1", "2", "3", "many"),
		Entry(nil, "1", "2", "3", "NaN"),
		Entry(nil, "1", "2", "3", "1e200"),
		Entry(nil, "0", "1e-200", "2e-200", "3e-200"),
	)

	DescribeTable("has an interval that holds the true slope", func(trials int, xs []float64, noise func(x float64) (ofPoint, ofTrial float64)) {
		const sweeps, slope = 4000, 3
		random := rand.New(rand.NewPCG(1, 2))
		var given, missed, sawRise float64
		for range sweeps {
			var points []observation
			for _, x := range xs {
				ofPoint, ofTrial := noise(x)
				level, samples := 100+slope*x+ofPoint*random.NormFloat64(), make([]float64, trials)
				for i := range samples {
					samples[i] = level + ofTrial*random.NormFloat64()
				}
				points = append(points, observe(x, samples))
			}
			f := fit(points, measure.Bound{Relative: 0.05})
			if f.Shape != result.Linear {
				continue
			}
			given++
			if f.Line.Interval.Low > slope || f.Line.Interval.High < slope {
				missed++
			}
			if f.Line.Interval.Low > 0 {
				sawRise++
			}
		}
		AddReportEntry("given, missed, saw the rise", []float64{given / sweeps, missed / given, sawRise / given}, ReportEntryVisibilityFailureOrVerbose)
		Expect(given / sweeps).To(BeNumerically(">", 0.8))
		Expect(missed / given).To(BeNumerically("<=", 0.05))
		Expect(sawRise/given).To(BeNumerically(">", 0.8), "an endless interval would hold it too")
	},
		Entry("with one trial a point", 1, []float64{10, 20, 30, 40}, func(float64) (float64, float64) { return 0, 3 }),
		Entry("with noise that grows", 6, []float64{10, 20, 40, 80}, func(x float64) (float64, float64) { return 0, x / 5 }),
		Entry("with noise that a point's trials share", 6, []float64{10, 20, 40, 80}, func(float64) (float64, float64) { return 5, 0.5 }),
		Entry("with many points", 3, []float64{10, 20, 30, 40, 50, 60, 70, 80}, func(float64) (float64, float64) { return 2, 5 }),
	)
})
