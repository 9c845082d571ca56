package reports_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports"
)

var _ = It("A bisection's chart of a fault counts the trials that show it, beside all that ran", func() {
	b := &result.Bisection{
		Target:  &result.Target{Kind: result.TargetViolation, Name: "stale"},
		Commits: []result.Commit{{ID: "good", Samples: []float64{0, 0}}, {ID: "bad", Samples: []float64{5, 0, 1}}},
	}
	Expect(reports.Bisect(b, nil)).To(HaveField("Files", ContainElement(And(
		HaveField("Name", "charts/commits.csv"),
		HaveField("Data", MatchRegexp(`(?s)1,finished,Showing,,0,2,.*1,finished,Run,,0,3,`)),
	))))
})
