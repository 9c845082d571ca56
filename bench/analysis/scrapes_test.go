package analysis_test

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("the harness's own cost", func() {
	gated := func(o operator) *result.Summary {
		f := record(GinkgoT().TempDir(), 1, 6, operator{}, o)
		f.Run.Gate = &result.Gate{Budgets: []result.Budget{{Metric: "cpu/seconds", Max: 0.25}}}
		return summarize(f)
	}
	spending := func(own, scrapes float64) operator {
		return operator{edit: everyPhase(func(p *result.Phase) {
			p.Spans[0].CPUSeconds, p.Spans[0].ScrapeSeconds = p.Spans[0].CPUSeconds+own+scrapes, scrapes
		})}
	}

	It("makes no side worse, and fails no budget", func() {
		s := gated(spending(0, 1))
		Expect(value(s, "cpu/seconds", "all", 1)).To(And(HaveField("Verdict", result.Unsure), HaveField("ReasonCode", result.ScrapeCost)))
		Expect(s.Gate.Rows).To(ConsistOf(HaveField("Status", result.NotJudged)))
	})

	It("does not excuse the subject's own", func() {
		s := gated(spending(1, 0.3))
		Expect(value(s, "cpu/seconds", "all", 1).Verdict).To(Equal(result.Worse))
		Expect(s.Gate.Outcome).To(Equal(result.GateFailed))
	})

	It("does not hide a saving as the same", func() {
		Expect(value(gated(spending(-0.1, 0.1)), "cpu/seconds", "all", 1).ReasonCode).To(Equal(result.ScrapeCost))
	})

	It("is said of a large page, which leaves no verdict on what includes a scrape", func() {
		var lines strings.Builder
		for i := range 10_000 {
			fmt.Fprintf(&lines, "info{id=\"%d\"} 1\n", i)
		}
		s := gated(operator{edit: func(_ *result.Trial, captures map[string][]byte) {
			captures["churn.last"] = fmt.Append(captures["churn.last"], "# A comment is no series.\n"+lines.String())
		}})
		Expect(value(s, "metrics/series", "churn", 1)).To(And(HaveField("Median", HaveValue(BeEquivalentTo(10_004))), HaveField("Verdict", result.Worse)))
		Expect(value(s, "heap/allocated", "all", 1).ReasonCode).To(Equal(result.ScrapeCost))
		Expect(value(s, "rss/peak", "drain", 1).ReasonCode).To(Equal(result.ScrapeCost))
		Expect(value(s, "cpu/seconds", "all", 1).ReasonCode).NotTo(Equal(result.ScrapeCost))
		Expect(value(s, "reconciles/total", "churn", 1).Median).To(HaveValue(BeNumerically("~", 61, 1)))
		Expect(s.Warnings).To(ContainElement(ContainSubstring("b serves up to 10004 metric series (179 kB)")))
	})

	It("is left out of the heap of a side that the harness serves itself", func() {
		initializing := func(pkg string) profiles.Stack {
			s := stack(pkg+".init", 1e5, 1e5)
			s.Frames = append(s.Frames, &profiles.Frame{Function: "runtime.doInit1"})
			return s
		}
		o := operator{edit: func(_ *result.Trial, captures map[string][]byte) {
			captures["idle.heap"] = encode([]string{profiles.AllocSpace, profiles.InuseSpace}, initializing("gonum.org/v1/plot"), initializing("k8s.io/api/core/v1"))
		}}
		packages := func(f *result.Folder) []result.Part {
			all := summarize(f).Breakdowns
			return all[slices.IndexFunc(all, func(b result.Breakdown) bool {
				return b.Metric == "heap/live" && b.Phase == "idle" && b.By == "package"
			})].Parts
		}
		f := record(GinkgoT().TempDir(), 1, 1, o)
		Expect(packages(f)).To(HaveLen(2))
		f.Run.Sides[0].Module = "github.com/reconbench/reconbench"
		Expect(packages(f)).To(ConsistOf(HaveField("Name", "k8s.io/api/core/v1")))
	})
})
