package reports_test

import (
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports"
)

func awkwardNames() []string {
	return []string{
		"rfc0004,workers=1,queue=classic,finalizer=false,heal=labels,function-namespace=fission-function,owner-refs=false",
		"rfc0004,workers=1,queue=classic,finalizer=false,heal=labels,function-namespace=fission-function,owner-refs=true",
		"基准控制器の名前", "a|b `c` <img src=x> [d](e)", "\x1b[31mred\nBenchmarkX 1 1 sec", "my operator #2", "op-2", "op/3%",
	}
}

// svgText returns the text that an SVG shows, and fails if it is not well formed.
func svgText(svg string) []string {
	GinkgoHelper()
	var texts []string
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return texts
		}
		Expect(err).NotTo(HaveOccurred())
		if data, ok := token.(xml.CharData); ok && strings.TrimSpace(string(data)) != "" {
			texts = append(texts, string(data))
		}
	}
}

func without(e example, prefixes ...string) example {
	e.summary.Metrics = slices.DeleteFunc(e.summary.Metrics, func(m result.Metric) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(m.Name, prefix) })
	})
	return e
}

var _ = Describe("A report", func() {
	allCharts := []string{"forest", "goroutines", "heap", "heap-packages", "reconciles", "latency-distribution", "latency", "timeline"}
	ladderCharts := append([]string{"waterfall"}, allCharts...)

	DescribeTable("matches its golden files, and has the charts that it has data for",
		func(name string, e example, charts []string, golden ...string) {
			files := e.files()
			want := []string{"report.md", "report.html", "comment.md", "bench.txt"}
			for _, chart := range charts {
				want = append(want, "charts/"+chart+".svg", "charts/"+chart+".png", "charts/"+chart+".pdf", "charts/"+chart+".csv")
				Expect(files["report.md"]).To(ContainSubstring("](charts/" + chart + ".svg)"))
				Expect(svgText(files["charts/"+chart+".svg"])).NotTo(BeEmpty())
				Expect(png.DecodeConfig(strings.NewReader(files["charts/"+chart+".png"]))).To(HaveField("Width", 1360))
			}
			Expect(slices.Collect(maps.Keys(files))).To(ConsistOf(want))
			Expect(wording.Charts()).To(ContainElements(charts))
			Expect(strings.Count(files["report.md"], "](charts/")).To(Equal(len(charts)))

			files["terminal.txt"] = e.terminal()
			if *keep != "" {
				for file, content := range files {
					write(filepath.Join(*keep, name, file), content)
				}
			}
			for _, file := range append(golden, "terminal.txt") {
				expectGolden(filepath.Join(name, file), files[file])
			}
		},
		Entry("two sides", "two", newExample(6, "baseline", "rfc0004").troubled(), allCharts, "report.md", "comment.md"),
		Entry("one trial a side", "quick", newExample(1, "baseline", "rfc0004"), allCharts, "report.md", "bench.txt"),
		Entry("eight sides", "eight", newExample(6, ladder()...), ladderCharts),
		Entry("awkward names", "awkward", newExample(1, awkwardNames()...), ladderCharts),
		Entry("one side", "one", without(newExample(6, "baseline"), "converge/", "reconciles/"), []string{"goroutines", "heap", "heap-packages", "latency-distribution", "timeline"}),
		Entry("imported profiles", "imported", newImport(), []string{"forest", "goroutines", "heap", "heap-packages"}, "report.md"),
		Entry("no finished trial", "unfinished", newExample(0, "baseline", "rfc0004"), nil),
		Entry("no data at all", "empty", emptyExample(0, nil, []string{"baseline", "rfc0004"}), nil, "report.md"),
	)

	It("gives the same bytes each time, and leaves the result as it was", func() {
		e, untouched := newExample(6, "a", "b").troubled(), newExample(6, "a", "b").troubled()
		Expect(maps.Equal(e.files(), e.files())).To(BeTrue())
		Expect(e.terminal()).To(Equal(untouched.terminal()))
		Expect(e.summary).To(Equal(untouched.summary))
		Expect(e.folder).To(Equal(untouched.folder))
	})

	It("says of a side with no finished trial that it was not measured", func() {
		e := newExample(1, "a", "b")
		e.summary.Trials[1], e.folder.Trials = 0, e.folder.Trials[:1]
		for i := range e.summary.Metrics {
			e.lose(1, &e.summary.Metrics[i])
		}
		Expect(e.terminal()).To(And(ContainSubstring("b (no valid trial)"), MatchRegexp(`goroutines/total +populate +258 +not measured\n`)))
		files := e.files()
		Expect(svgText(files["charts/heap.svg"])).To(ContainElements("not measured", "b (no valid trial)"))
		Expect(files["bench.txt"]).NotTo(ContainSubstring("side=b"))
	})

	It("does not call a workload with no rule free of violations", func() {
		quick, judged := newExample(1, "a", "b"), newExample(6, "a", "b")
		Expect(quick.terminal()).To(ContainSubstring("Violations\nNone."))
		Expect(judged.terminal()).NotTo(ContainSubstring("not checked"))
		quick.folder.Run.Workload.Unchecked, judged.folder.Run.Workload.Unchecked = true, true
		Expect(quick.terminal()).To(ContainSubstring("Violations\nNot checked"))
		Expect(judged.terminal()).To(ContainSubstring("- Caution: Correctness was not checked."))
	})

	It("caps the violations on a terminal with the new ones first, and keeps them all in report.md", func() {
		e := without(newExample(1, "a", "b"), "")
		for _, phase := range strings.Fields("p1 p2 p3 p4 p5 p6 p7 p8") {
			e.summary.Violations = append(e.summary.Violations, result.Violation{Side: "b", Trial: 1, Phase: phase, Kind: "stale", Object: "object-" + phase})
		}
		e.summary.NewViolations = []result.NewViolation{{Side: "b", Phase: "p8", Kind: "stale"}}
		Expect(e.terminal()).To(And(ContainSubstring("Violations\n- New on b at p8"), ContainSubstring("And 2 more"), Not(ContainSubstring("object-p7"))))
		Expect(e.files()["report.md"]).To(ContainSubstring("object-p7"))
	})

	It("names a large contributor on a terminal even if it runs against the difference", func() {
		e := newExample(1, "a", "b")
		e.summary.Metrics[0].Values[1].Cause = &result.Cause{Contributors: []result.Contributor{
			{By: "class", Name: "informer", Change: -8}, {By: "class", Name: "controller", Change: -6},
			{By: "class", Name: "watch", Change: -4}, {By: "class", Name: "queue", Change: 12},
		}}
		Expect(e.terminal()).To(ContainSubstring("- by class: queue +12, informer -8, controller -6\n"))
	})

	It("uses colour only when asked, and changes nothing else", func() {
		e := newExample(6, "a", "b").troubled()
		var coloured strings.Builder
		Expect(reports.Terminal(&coloured, e.folder, e.summary, reports.TerminalOptions{Color: true})).To(Succeed())
		Expect(coloured.String()).To(And(ContainSubstring("\x1b[32mBetter:\x1b[0m"), ContainSubstring("\x1b[31mWorse:\x1b[0m")))
		strip := strings.NewReplacer("\x1b[0m", "", "\x1b[1m", "", "\x1b[2m", "", "\x1b[31m", "", "\x1b[32m", "")
		Expect(strip.Replace(coloured.String())).To(Equal(e.terminal()))
	})

	It("draws only the trials that count", func() {
		e := without(newExample(2, "a", "b"), "")
		want := e.files()["charts/timeline.svg"]
		invalid, attribution := e.folder.Trials[0], e.folder.Trials[1]
		invalid.Invalid, attribution.Attribution = "lagged", true
		e.folder.Trials = append(e.folder.Trials, invalid, attribution)
		Expect(e.files()["charts/timeline.svg"]).To(Equal(want))
		Expect(svgText(want)).To(ContainElements("idle", "populate", "churn", "The dashed lines in churn are these faults: kill the subject; start the subject."))
	})

	It("refuses a summary whose values do not match its sides", func() {
		e := newExample(1, "a", "b")
		e.summary.Metrics[0].Values = e.summary.Metrics[0].Values[:1]
		Expect(reports.Files(e.folder, e.summary)).Error().To(MatchError(ContainSubstring(`1 values of "goroutines/total"`)))
		Expect(reports.Terminal(io.Discard, e.folder, &result.Summary{}, reports.TerminalOptions{})).To(MatchError(ContainSubstring("at least one side")))
	})
})
