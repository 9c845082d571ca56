package reports_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports"
)

func sweepFiles(s *result.Sweep) map[string]string {
	GinkgoHelper()
	written, err := reports.Sweep(&result.SweepFolder{}, s)
	Expect(err).NotTo(HaveOccurred())
	files := map[string]string{}
	for _, file := range written.Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

// sizedSweep is an invented sweep with every basis of an estimate.
func sizedSweep() *result.Sweep {
	values := []result.Value{{Median: new(5e6), Samples: []float64{5e6}}, {Median: new(6e6), Samples: []float64{6e6}}}
	measured, far := result.Estimate{Basis: result.EstimateMeasured, Value: new(6e6)}, result.Estimate{Basis: result.EstimateTooFar}
	curved, few := result.Estimate{Basis: result.EstimateCurved}, result.Estimate{Basis: result.EstimateTooFewPoints}
	return &result.Sweep{
		Key: "objects", Sides: []string{"sound", "cheap"}, Warnings: []string{"These figures are invented."},
		Points: []result.SweepPoint{
			{Value: "10", X: new(10.0), State: result.Finished, Violations: []int{0, 0}},
			{Value: "100", X: new(100.0), State: result.Finished, Violations: []int{0, 3}},
		},
		Series: []result.Series{{Name: "heap/live", Phase: "rest", Unit: result.Bytes, Curves: []result.Curve{
			{Side: "sound", Values: values, Fit: result.Fit{Shape: result.TooFewPoints, Points: 2}},
			{Side: "cheap", Values: values, Fit: result.Fit{Shape: result.TooFewPoints, Points: 2}},
		}}},
		Sizing: &result.Sizing{
			Counted: []string{"widget"}, Measured: []int{10, 100},
			Targets: []result.SizingTarget{{Objects: 100}, {Objects: 1000, Extrapolated: true}, {Objects: 5000, Extrapolated: true}},
			Needs: []result.Need{
				{Kind: result.NeedLiveHeap, Phases: []string{"rest"}, Unit: result.Bytes, Estimates: [][]result.Estimate{
					{measured, {Basis: result.EstimateFitted, Value: new(16e6), Interval: &result.Interval{Low: 14e6, High: 19e6}}, far},
					{measured, curved, curved},
				}},
				{Kind: result.NeedCPUToCreate, Phases: []string{"populate"}, Unit: result.Seconds, Estimates: [][]result.Estimate{
					{{Basis: result.EstimateMeasured, Value: new(1.0)}, {Basis: result.EstimateUncertain, Interval: &result.Interval{Low: 1, High: 40}}, far},
					{{Basis: result.EstimateNotMeasured}, few, few},
				}},
			},
		},
	}
}

var _ = Describe("A sweep's report", func() {
	It("ends with the sizing, and marks what is extrapolated, wrong or unknown", func() {
		var out strings.Builder
		report, err := reports.Sweep(&result.SweepFolder{}, sizedSweep())
		Expect(err).NotTo(HaveOccurred())
		Expect(report.Print(&out, reports.TerminalOptions{})).To(Succeed())
		expectGolden("sweep/terminal.txt", out.String())
		Expect(sweepFiles(sizedSweep())["report.md"]).To(ContainSubstring(
			"| 1,000 | **extrapolated** | `sound` | 16.0 MB<br/>14.0 MB to 19.0 MB | uncertain<br/>1.00 s to 40.0 s |"))
	})

	It("shows violations first and beside each figure, and never a missing value as zero", func() {
		value := func(v float64) result.Value { return result.Value{Median: &v, Samples: []float64{v}} }
		s := &result.Sweep{
			Key: "rate", Sides: []string{"sound", "=cheap"},
			Points: []result.SweepPoint{
				{Value: "1", X: new(1.0), State: result.Finished, Violations: []int{0, 0}},
				{Value: "2", X: new(2.0), State: result.Finished, Violations: []int{0, 3}},
				{Value: "4", X: new(4.0), State: result.Lagged, Violations: []int{0, 0}},
			},
			Series: []result.Series{{Name: "api/requests", Phase: "all", Unit: "requests", Curves: []result.Curve{
				{Side: "sound", Values: []result.Value{value(10), value(20), {}}, Fit: result.Fit{Shape: result.TooFewPoints, Points: 2, Line: &result.Line{Slope: 10}}},
				{Side: "=cheap", Values: []result.Value{value(5), value(10), {}}, Fit: result.Fit{Shape: result.TooFewPoints, Points: 2, Line: &result.Line{Slope: 5}}},
			}}},
			Capacities: []result.Capacity{
				{Side: "sound", Bound: 2, Rate: new(2.0), AtLeast: true, BrokeAt: new(4.0), Limit: result.MachineLimit, Loads: []*result.Load{{P99: value(1)}, nil, nil}},
				{Side: "=cheap", Bound: 2, BrokeAt: new(1.0), Limit: result.SubjectLimit, Loads: make([]*result.Load, 3)},
			},
		}
		files := sweepFiles(s)
		Expect(strings.ReplaceAll(files["report.md"], "\n", " ")).To(MatchRegexp(
			`3 at .rate=2.*no win.*at least 2.*machine was the limit at 4.*below 1.*\+5 .{3,12}only 2 points.{3,9}violations.*10, with .{0,4}violations.*not measured`))
		Expect(files["charts/api-requests-all.svg"]).To(ContainSubstring("has violations; slope +5; no interval from 2 points"))
		Expect(files["charts/api-requests-all.csv"]).To(ContainSubstring("rate,4,4,lagged,'=cheap,requests,0,,0,too-few-points,0,5,,\n"))
	})
})
