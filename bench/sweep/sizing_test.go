package sweep

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// sized analyses a sweep of 100 to 400, with phases as init writes them. At each value, populate and churn create
// as many widgets as created says. A widget costs 50 kB, 10 ms to create, and a tenth of a millicore to keep.
func sized(created func(value int) (populate, churn int), sizeFor ...int) *result.Sweep {
	GinkgoHelper()
	dir, plan := GinkgoT().TempDir(), result.SweepPlan{Key: "n", Sides: []string{"a"}, PlanHashes: make([]string, 4), SizeFor: sizeFor}
	for i := range plan.PlanHashes {
		plan.Values = append(plan.Values, strconv.Itoa(100*(i+1)))
	}
	Expect(result.SweepManifest.Write(dir, &plan)).To(Succeed())
	for i := range plan.Values {
		populate, churn := created(100 * (i + 1))
		t, n := result.Trial{Side: "a", Round: 1, Attempt: 1, Faults: []result.Fault{{At: 11, What: "restart"}}}, float64(populate)
		run := result.Run{Trials: 1, Sides: []result.Side{{Name: "a"}}, Workload: result.Workload{Phases: []string{"populate", "restart", "churn", "rest"}}}
		for at, name := range run.Workload.Phases {
			t.Phases = append(t.Phases, result.Phase{Name: name, Start: 10 * float64(at), End: 10 * float64(at+1), MemStats: "memstats", PeakRSS: 30e6, Spans: []result.Span{{CPUSeconds: n / 100}}})
		}
		t.Phases[0].PeakRSS, t.Phases[3].Spans[0].CPUSeconds = uint64(30e6+1e5*n), n/1000
		create := func(phase, set string, count int) {
			for range count {
				t.Operations = append(t.Operations, result.Operation{Phase: phase, Kind: "create-" + set, Verb: "create", Object: strconv.Itoa(len(t.Operations)), Outcome: result.NoEffect})
			}
		}
		create("populate", "secret", 7)
		create("populate", "widget", populate)
		create("churn", "widget", churn)
		captures := map[string][]byte{"memstats": fmt.Appendf(nil, "# runtime.MemStats\n# HeapAlloc = %.0f\n", 5e6+5e4*n)}
		Expect(must(result.Create(filepath.Join(dir, result.PointDir(i)), run)).AddTrial(t, captures)).To(Succeed())
	}
	return must(Summarize(must(result.OpenSweep(dir)), nil))
}

var _ = Describe("Sizing", func() {
	It("counts the objects that follow the key, and estimates each need for round numbers", func() {
		s := sized(func(value int) (int, int) { return 2 * value, 1 + value/100 }).Sizing
		Expect(s.Counted).To(Equal([]string{"widget"}))
		Expect(s.Measured).To(Equal([]int{200, 400, 600, 800}))
		Expect(s.Targets).To(Equal([]result.SizingTarget{
			{Objects: 800}, {Objects: 1000, Extrapolated: true}, {Objects: 2000, Extrapolated: true}, {Objects: 5000, Extrapolated: true},
		}))
		Expect(s.Needs).To(HaveExactElements(
			HaveField("Phases", []string{"rest"}), HaveField("Kind", result.NeedPeakRSS),
			HaveField("Phases", []string{"populate"}), HaveField("Phases", []string{"rest"})))
		for i, want := range []float64{105e6, 230e6, 20, 200} {
			estimates := s.Needs[i].Estimates[0]
			Expect(estimates[0].Basis).To(Equal(result.EstimateMeasured))
			Expect(estimates[2].Value).To(HaveValue(BeNumerically("~", want, want/1e6)), string(s.Needs[i].Kind))
			Expect(estimates[2].Interval.High).To(BeNumerically(">", 1.01*want), "four exact points do not make it certain")
		}
	})

	It("estimates for the numbers asked for, within ten times what was measured", func() {
		s := sized(func(value int) (int, int) { return value, 0 }, 4001, 250, 50).Sizing
		Expect(s.Targets).To(Equal([]result.SizingTarget{{Objects: 50, Extrapolated: true}, {Objects: 250}, {Objects: 400}, {Objects: 4001, Extrapolated: true}}))
		Expect(s.Needs[0].Estimates[0]).To(HaveExactElements(
			HaveField("Basis", result.EstimateFitted), HaveField("Basis", result.EstimateFitted),
			HaveField("Basis", result.EstimateMeasured), Equal(result.Estimate{Basis: result.EstimateTooFar})))
	})

	It("takes no churn of more operations for more objects, and says so if asked", func() {
		s := sized(func(value int) (int, int) { return 20, value / 10 }, 1000)
		Expect(s.Sizing).To(BeNil())
		Expect(s.Warnings).To(ContainElement(ContainSubstring("does not rise with n")))
	})

	It("gives no figure from three points, or from a curve", func() {
		points := []observation{{x: 1, y: 1}, {x: 2, y: 2}, {x: 3, y: 3}, {x: 4, y: 16}}
		Expect(estimate(points[:3], measure.Bound{}, 5)).To(Equal(result.Estimate{Basis: result.EstimateTooFewPoints}))
		Expect(estimate(points, measure.Bound{}, 5)).To(Equal(result.Estimate{Basis: result.EstimateCurved}))
	})

	DescribeTable("has an interval that holds the true cost at five times the objects", func(trials int, noise, leastWithValue float64, cost func(x float64) float64) {
		const sweeps, target = 2000, 1000
		random := rand.New(rand.NewPCG(1, 2))
		var missed, withValue float64
		for range sweeps {
			var points []observation
			for _, x := range []float64{25, 50, 100, 200} {
				samples := make([]float64, trials)
				for i := range samples {
					samples[i] = cost(x) * (1 + noise*random.NormFloat64())
				}
				points = append(points, observe(x, samples))
			}
			e := estimate(points, measure.Bound{Relative: 0.2}, target)
			if e.Interval != nil && (e.Interval.Low > cost(target) || e.Interval.High < cost(target)) {
				missed++
			}
			if e.Value != nil {
				withValue++
			}
		}
		AddReportEntry("missed, with a value", []float64{missed / sweeps, withValue / sweeps}, ReportEntryVisibilityFailureOrVerbose)
		Expect(missed / sweeps).To(BeNumerically("<=", 0.05))
		Expect(withValue/sweeps).To(BeNumerically(">=", leastWithValue), "an endless interval would hold it too")
	},
		Entry("on a line, with one trial a point", 1, 0.004, 0.95, func(x float64) float64 { return 100 + x }),
		Entry("on a noisy line", 6, 0.1, 0.0, func(x float64) float64 { return 100 + x }),
		Entry("on a bend that passes for a line", 6, 0.004, 0.0, func(x float64) float64 { return 100 + x + x*x/2000 }),
		Entry("on a bend that noise hides", 6, 0.05, 0.0, func(x float64) float64 { return 100 + x + x*x/1000 }),
		Entry("on such a bend with one trial a point", 1, 0.02, 0.0, func(x float64) float64 { return 100 + x + x*x/1000 }),
		Entry("on such a bend with two", 2, 0.03, 0.0, func(x float64) float64 { return 100 + x + x*x/1000 }),
		Entry("on n log n", 6, 0.01, 0.0, func(x float64) float64 { return 100 + x*math.Log(x)/5 }),
	)
})
