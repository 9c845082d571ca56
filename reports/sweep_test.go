package reports_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports"
)

var _ = Describe("A sweep's report", func() {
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
		written, err := reports.SweepFiles(&result.SweepFolder{}, s)
		Expect(err).NotTo(HaveOccurred())
		files := map[string]string{}
		for _, file := range written {
			files[file.Name] = string(file.Data)
		}
		Expect(strings.ReplaceAll(files["report.md"], "\n", " ")).To(MatchRegexp(
			`3 at .rate=2.*no win.*at least 2.*machine was the limit at 4.*below 1.*\+5 .{3,12}only 2 points.{3,9}violations.*10, with .{0,4}violations.*not measured`))
		Expect(files["charts/api-requests-all.svg"]).To(ContainSubstring("has violations; slope +5; no interval from 2 points"))
		Expect(files["charts/api-requests-all.csv"]).To(ContainSubstring("rate,4,4,lagged,'=cheap,requests,0,,,,0,too-few-points,0,5,,,\n"))
		Expect(files).To(HaveKey("charts/capacity.pdf"))
	})
})
