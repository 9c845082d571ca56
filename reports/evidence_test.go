package reports_test

import (
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports"
)

var _ = Describe("An evidence page", func() {
	It("gives a command that a reviewer can run, without the author's folder", func() {
		e := &result.Evidence{Title: "Claims", Command: []string{"reconbench", "evidence", "--out", "/home/author/pack", "--seed", "7"}}
		Expect(reports.Evidence(e, nil)).To(HaveField("Files", ContainElement(And(
			HaveField("Name", "evidence.md"), HaveField("Data", ContainSubstring("\nreconbench evidence --seed 7\n")),
		))))
	})

	DescribeTable("colours the sides of a second run",
		func(first, second []string, colours ...string) {
			a, b := newExample(6, first...), newExample(6, second...)
			e := &result.Evidence{
				Runs:     []result.EvidenceRun{{Name: "a", Folder: a.folder}, {Name: "b", Folder: b.folder}},
				Sections: []result.Section{{Charts: []result.ChartOf{{Run: "a", Chart: "heap"}, {Run: "b", Chart: "heap"}}}},
			}
			reports.SharePalette(e)
			var svg reports.File
			Expect(reports.Evidence(e, map[string]*result.Summary{"a": a.summary, "b": b.summary})).
				To(HaveField("Files", ContainElement(HaveField("Name", "charts/b-heap.svg"), &svg)))
			// The legend comes first, and has each side's colour in turn.
			used := regexp.MustCompile(`#(332288|CC6677|117733|DDCC77|F37400)`).FindAllString(string(svg.Data), 2)
			Expect(used).To(Equal(colours))
		},
		Entry("as the first did", []string{"x", "y", "z"}, []string{"z", "y"}, "#117733", "#CC6677"),
		Entry("anew, if they are new", []string{"x", "y", "z"}, []string{"x", "w"}, "#332288", "#DDCC77"),
		Entry("apart, past nine sides", append(ladder(), "ninth"), []string{ladder()[0], "tenth"}, "#332288", "#F37400"),
	)
})
