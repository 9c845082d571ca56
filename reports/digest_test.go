package reports_test

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports"
)

func flat(text string) string { return strings.Join(strings.Fields(text), " ") }

func (e example) metric(name string) *result.Metric {
	return &e.summary.Metrics[slices.IndexFunc(e.summary.Metrics, func(m result.Metric) bool { return m.Name == name })]
}

var _ = Describe("The opening of a report", func() {
	DescribeTable("starts with the gate's outcome", func(outcome result.GateOutcome, verdict string, lines ...string) {
		e := newExample(6, "base", "head")
		e.summary.Gate = &outcome
		e.lose(1, e.metric("cpu/seconds"))
		Expect(e.terminal()).To(HavePrefix(verdict))
		for _, line := range lines {
			Expect(flat(e.terminal())).To(ContainSubstring(line))
		}
	},
		Entry("passed", result.GateOutcome{Outcome: result.GatePassed, Notes: []string{"Few rows."}}, "The gate passed.", "- Note: Few rows."),
		Entry("cut short", result.GateOutcome{Incomplete: true}, "The gate is inconclusive.", "- Caution: Some of the planned trials are missing."),
		Entry("undecided", result.GateOutcome{Outcome: result.GateInconclusive, Rows: []result.GateRow{
			{Side: "head", Metric: "reconciles/function", Phase: "all", Max: 0.1, Status: result.Undecided},
		}}, "The gate is inconclusive.", "- Caution: reconciles/function 0 → 100, may be over its budget of 10%, and more trials would tell."),
		Entry("over a budget, but unproven", result.GateOutcome{Outcome: result.GatePassed, Rows: []result.GateRow{
			{Side: "head", Metric: "reconciles/function", Phase: "all", Max: 0.1, Status: result.Unproven},
		}}, "The gate passed.", "- Note: reconciles/function 0 → 100, over its budget of 10% as measured, but not shown to be."),
		Entry("informational", result.GateOutcome{Failed: true, Informational: true}, "The gate would fail, but is informational."),
		Entry("failed", result.GateOutcome{Failed: true, Rows: []result.GateRow{
			{Side: "head", Metric: "api/requests", Phase: "all", Max: 0.025, Status: result.OverBudget},
			{Side: "head", Metric: "cpu/seconds", Phase: "all", Status: result.Disappeared},
		}}, "The gate failed.", "(+24%), over its budget of 2.5%.", "- Worse: CPU time disappeared", "tools/cache. Workload mixed"),
	)

	It("gives a difference its phase, and the lines of the requests behind it", func() {
		e := newExample(6, "base", "head")
		v := &e.metric("api/requests").Values[1]
		v.Phases = []string{"churn"}
		v.Cause = &result.Cause{Contributors: []result.Contributor{
			{By: "request", Name: "get/secrets", Change: 200, Line: "internal/widget.go:40"}, {By: "request", Name: "list/pods", Change: 90}, {By: "request", Name: "get/leases", Change: 4},
		}}
		e.metric("goroutines/total").Values[1].Cause = &result.Cause{Contributors: []result.Contributor{{By: "cache", Name: "Pod", Objects: -150, Change: -9}}}
		Expect(flat(e.terminal())).To(And(
			ContainSubstring("- Worse: API requests 1200.5 → 1494.5 (+24%), most at churn: get/secrets +200 at widget.go:40 and list/pods +90."),
			ContainSubstring("(-10%): the Pod cache holds 150 fewer objects."),
		))
	})

	It("names a count that is far apart in one phase, though the whole trial drowns it", func() {
		e := newExample(6, "base", "head")
		e.add("api/writes", "all", "requests", 2000, 2000, 0).Headline = true
		e.add("api/writes", "churn", "requests", 40, 0, 0)
		e.add("api/writes", "populate", "requests", 40, 50, 0)
		Expect(e.terminal()).To(And(ContainSubstring("- Differs: API writes at churn 40 → 0 (-100%), in every trial."), Not(ContainSubstring("writes at populate"))))
	})

	It("names errors and a kind of request that differ in every trial, each once, unless a headline speaks for it", func() {
		opening := func(requests float64) string {
			e := emptyExample(4, []string{"populate", "churn"}, []string{"base", "head"})
			e.add("api/requests", "all", "requests", 1000, requests, 0.05).Headline = true
			if requests > 1500 {
				e.metric("api/requests").Values[1].Verdict = result.Worse
			}
			e.add("errors/total", "populate", "errors", 8, 0, 0)
			e.add("errors/total", "all", "errors", 8, 0, 0)
			e.add("api/get/services", "populate", "requests", 20, 40, 0.1)
			e.add("api/get/services", "churn", "requests", 5, 12, 0)
			e.add("api/get/services", "all", "requests", 200, 227, 0)
			e.add("api/writes", "all", "requests", 10, 30, 0).Values[1].ReasonCode = result.TooFewTrials
			e.add("api/update/pods", "all", "requests", 10, 30, 0)
			e.add("api/get/pods", "all", "requests", 1, 4, 0)
			return flat(e.terminal())
		}
		Expect(opening(1027)).To(MatchRegexp(`^Against base, head may differ in 2 figures\. ` +
			`- Differs: (reconcile errors 8 → 0 \(-100%\)|requests to get services at populate [^,]*), in every trial\. ` +
			`- Differs: (reconcile errors|requests to get services at populate) [^,]*, in every trial\. Unsure`))
		Expect(opening(2000)).To(And(ContainSubstring("reconcile errors 8 → 0"), Not(ContainSubstring("services"))))
	})

	It("gives one line to one story", func() {
		e := newExample(6, "base", "head")
		e.add("api/writes", "all", "requests", 100, 200, 0).Headline = true
		e.add("steady/goroutines", "churn", "goroutines", 200, 190, 0).Headline = true
		Expect(flat(e.terminal())).To(And(
			HavePrefix("Against base, head is worse in 2 figures and is better in 5 figures. - Worse: API writes 100 → 200 (+100%). Also API requests +24%. - Better"),
			ContainSubstring("tools/cache. Also steady goroutines at churn -5.0%."),
		))
	})

	It("starts with every side's outcome, however many there are", func() {
		sides := slices.Concat(ladder(), strings.Fields("i j k l"))
		opening, _, _ := strings.Cut(newExample(6, sides...).troubled().terminal(), "\n\n")
		Expect(flat(opening)).To(HavePrefix("11 sides are compared with baseline,queue=classic. - Wrong: l: It leaks"))
		for _, side := range sides[1:] {
			Expect(opening).To(MatchRegexp(`\n- \w+: %s: `, side))
		}
	})

	It("starts with the worst finding of a side that ran alone", func() {
		e := newExample(1, "a")
		e.summary.Findings = []result.SideFinding{
			{Side: "a", Kind: result.FindingUnfilteredCache, Advisory: true, Evidence: "A cache."},
			{Side: "a", Kind: result.FindingUnchangedWrites, Advisory: true, Count: 20, Evidence: "Few writes."},
			{Side: "a", Kind: result.FindingUnchangedWrites, Advisory: true, Count: 600, Evidence: "Many writes."},
		}
		Expect(flat(e.terminal())).To(HavePrefix("a: Many writes. - Note: a ran alone"))
		e.summary.Findings = append(e.summary.Findings, result.SideFinding{Side: "a", Kind: result.FindingHotLoop, Evidence: "A loop."})
		Expect(flat(e.terminal())).To(HavePrefix("a: A loop. - Note: a ran alone"))
	})

	It("gives the figures of a clear change that has too few trials for a verdict", func() {
		e := newExample(4, "base", "head")
		e.metric("reconciles/total").Values[1].ReasonCode = result.TooFewTrials
		e.add("reconciles/total", "churn", "reconciles", 300, 100, 0).Values[1].Verdict = result.Better
		Expect(flat(e.terminal())).To(HavePrefix(
			"Against base, head may differ in 1 figure. - Differs: reconciles 300 → 100 (-67%), with too few trials for a verdict. Unsure: goroutines"))
	})

	It("shows the sides that fail the gate first among many, and also with one trial", func() {
		for _, trials := range []int{1, 6} {
			e := newExample(trials, ladder()...)
			e.summary.Gate = &result.GateOutcome{Failed: true, Rows: []result.GateRow{{Side: "rfc0004", Metric: "cpu/seconds", Phase: "all", Status: result.Disappeared}}}
			e.lose(6, e.metric("cpu/seconds"))
			Expect(flat(e.terminal())).To(MatchRegexp(`^The gate failed\. [^-]* - Worse: rfc0004: CPU time disappeared`))
		}
	})

	DescribeTable("says what a saving comes from", func(want string, parts ...result.Contributor) {
		e := newExample(6, "base", "head")
		e.metric("reconciles/total").Values[1].Cause = &result.Cause{Contributors: parts}
		Expect(flat(e.terminal())).To(ContainSubstring("300 → 100 (-67%): " + want + "."))
	},
		Entry("one controller", "the controller a", result.Contributor{By: "controller", Name: "a", Change: -200}),
		Entry("work that moved", "a -150 and b -150, against c +100", result.Contributor{By: "controller", Name: "a", Change: -150},
			result.Contributor{By: "controller", Name: "b", Change: -150}, result.Contributor{By: "controller", Name: "c", Change: 100}),
		Entry("a class", "60 fewer for work queues", result.Contributor{By: "class", Name: "queue", Change: -60}),
		Entry("small parts", "no one package stands out", result.Contributor{By: "package", Name: "p", Change: -20}),
	)

	It("says that the line of a saving is the reference's", func() {
		e := newExample(6, "base", "head")
		e.metric("reconciles/total").Values[1].Cause = &result.Cause{Contributors: []result.Contributor{{By: "request", Name: "get/pods", Change: -200, Line: "old.go:7"}}}
		Expect(flat(e.terminal())).To(ContainSubstring("get/pods -200 at the reference's old.go:7."))
	})

	It("shows the figure that was judged", func() {
		e := newExample(6, "base", "head")
		m := e.metric("converge/p99")
		m.Values[0].Median, m.Values[1].Median = new(0.00988), new(0.0154)
		m.Values[1].Verdict, m.Values[1].Change.Estimate, m.Values[1].Change.Relative = result.Worse, 0.00552, new(0.559)
		files := e.files()
		for _, name := range []string{reports.CommentFile, "report.md", reports.PageFile} {
			Expect(files[name]).To(And(ContainSubstring("9.88 ms → 15.4 ms (+56%)"), ContainSubstring("+5.52 ms (+55.9%)")), name)
		}
	})

	It("speaks of RFC-0004 only for a change to the controllers of Fission", func() {
		Expect(newExample(6, "a", "b").ofFission().terminal()).To(MatchRegexp(`rfc/workers +9 +15`))
		unrelated := newExample(6, "a", "b").ofFission()
		workers := &unrelated.metric("rfc/workers").Values[1]
		workers.Median, workers.Change.Estimate = new(9.0), 0
		Expect(unrelated.terminal()).NotTo(ContainSubstring("RFC-0004"))
		e := newExample(1, "a", "b")
		e.folder.Run.Workload.Name, e.folder.Run.Sides[0].Module = "workload", "example.com/widgets/v2"
		files := e.files()
		for _, text := range []string{e.terminal(), files[reports.CommentFile], files["report.md"], files["charts/heap.svg"]} {
			Expect(strings.ToLower(text)).To(And(Not(ContainSubstring("rfc")), MatchRegexp(`workload .?widgets\b`)))
		}
	})

	It("says once what several sides are warned of", func() {
		e := newExample(6, "a", "b")
		for _, side := range e.summary.Sides {
			e.summary.Caveats = append(e.summary.Caveats, result.Caveat{Kind: result.CaveatStolenCPU, Side: side, Amount: 0.2, Count: 6, Trials: 6})
		}
		Expect(flat(e.terminal())).To(HaveSuffix("in 6 of 6 trials, which makes timings noisy. Likewise b."))
	})
})

var _ = Describe("A comment", func() {
	It("shows 15 lines at most, one of each kind among them, and stays under GitHub's limit", func() {
		e := newExample(6, "base", "head").troubled()
		for i := range 200 {
			e.summary.Behaviour = append(e.summary.Behaviour, result.BehaviourChange{
				Side: "head", Phase: "churn", Name: fmt.Sprint("Widget spec.field", i), Objects: 1, Example: result.Example{Reference: "1", Value: strings.Repeat("*", 1000)},
			})
		}
		comment := e.files()[reports.CommentFile]
		visible, hidden, _ := strings.Cut(comment, "<details>")
		Expect(strings.Count(visible, "\n")).To(BeNumerically("<=", 15))
		Expect(flat(visible)).To(MatchRegexp(`^## reconbench Against base, head is wrong, .*\*\*Wrong:.*\*\*Changed:.*\*\*Worse:.*\*\*Better:.* And 198 more below \(Changed: 197 and Better: 1\)\.$`))
		Expect(len(comment)).To(BeNumerically("<", 65536))
		Expect(hidden).To(And(ContainSubstring("| `heap/live` |"), ContainSubstring("did not fit"), Not(ContainSubstring("charts/"))))
	})

	It("explains what is significant, regressions first", func() {
		e := newExample(6, "base", "head")
		for _, name := range []string{"api/requests", "cpu/seconds"} {
			e.metric(name).Values[1].Cause = &result.Cause{Contributors: []result.Contributor{{By: "function", Name: "causeOf" + name[:3], Change: 1}}}
		}
		_, causes, _ := strings.Cut(e.files()[reports.CommentFile], "## Where the differences come from")
		Expect(causes).To(And(HavePrefix("\n\n`api/requests`"), ContainSubstring("`heap/live`"), Not(ContainSubstring("causeOfcpu"))))
	})
})
