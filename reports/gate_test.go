package reports_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports"
)

var _ = DescribeTable("a gate's outcome leads the comment, and shows in every report", func(outcome result.GateOutcome, want ...string) {
	e := newExample(6, "base", "head")
	e.summary.Gate = &outcome
	files := e.files()
	Expect(files[reports.CommentFile]).To(HavePrefix("## reconbench\n"))
	Expect(files[reports.CommentFile]).NotTo(ContainSubstring("charts/"))
	for _, text := range []string{files[reports.CommentFile], files["report.md"], e.terminal()} {
		for _, words := range want {
			Expect(text).To(ContainSubstring(words))
		}
	}
},
	Entry("passed", result.GateOutcome{Notes: []string{"Too few trials."}}, "The gate passed.", "Too few trials."),
	Entry("cut short", result.GateOutcome{Incomplete: true}, "The gate is inconclusive"),
	Entry("informational", result.GateOutcome{Failed: true, Informational: true}, "would fail, but is informational"),
	Entry("failed", result.GateOutcome{Failed: true, Rows: []result.GateRow{
		{Side: "head", Metric: "heap/live", Phase: "populate", Max: 0.025, Status: result.OverBudget},
		{Side: "head", Metric: "cpu/seconds", Phase: "all", Status: result.Disappeared},
	}}, "The gate failed.", "over its budget of 2.5%.", "disappeared"),
)
