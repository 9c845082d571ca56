package analysis_test

import (
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("the gate", func() {
	gated := func(side operator, trials int, budgets ...result.Budget) *result.GateOutcome {
		f := record(GinkgoT().TempDir(), 1, trials, operator{}, side)
		if f.Run.Gate = bench.DefaultGate(); len(budgets) > 0 {
			f.Run.Gate.Budgets = budgets
		}
		return summarize(f).Gate
	}
	failures := func(o *result.GateOutcome) (rows []string) {
		for _, row := range o.Rows {
			if row.Status.Fails() {
				rows = append(rows, row.Metric+"@"+row.Phase+" "+string(row.Status))
			}
		}
		return rows
	}

	It("by default holds the ten headline rows, and passes an unchanged side", func() {
		Expect(gated(operator{}, 6)).To(SatisfyAll(HaveField("Outcome", result.GatePassed), HaveField("Rows", HaveLen(10)), HaveField("Notes", BeEmpty())))
	})

	It("fails on a significant regression only when it is over budget", func() {
		heavier := operator{retained: 0.04 * 5.8e6}
		Expect(gated(heavier, 6, result.Budget{Metric: "heap/live", Max: 0.10}).Failed).To(BeFalse())
		o := gated(heavier, 6, result.Budget{Metric: "heap/live", Phase: "drain", Max: 0.10}, result.Budget{Metric: "*/live", Max: 0.02})
		Expect(o.Failed).To(BeTrue())
		Expect(failures(o)).To(Equal([]string{"heap/live@populate over budget"}), "the first budget for a row applies")
		Expect(*o.Rows[1].CorrectedP).To(BeNumerically("~", 2.0/924, 1e-12), "corrected over its own two rows")
	})

	It("holds any rise from zero to be over budget", func() {
		Expect(failures(gated(operator{getsPerReconcile: 1}, 6, result.Budget{Metric: "api/get/*", Max: 10}))).To(Equal([]string{"api/get/secrets@all over budget"}))
	})

	DescribeTable("says when its trials could never reach significance", func(trials int, budget result.Budget, want string) {
		o := gated(operator{goroutines: 1000}, trials, budget)
		Expect(o.Outcome).To(Equal(result.GateInconclusive))
		Expect(o.Notes).To(ConsistOf(ContainSubstring(want)))
	},
		Entry("too few trials", 2, result.Budget{Metric: "goroutines/total"}, "at least 3 trials"),
		Entry("too many rows", 5, result.Budget{Metric: "goroutines/*", Phase: "*"}, "at least 7 trials"),
	)

	It("fails a large rise at five trials, and among many rows", func() {
		Expect(gated(operator{goroutines: 1000}, 5).Outcome).To(Equal(result.GateFailed))
		o := gated(operator{goroutines: 1000}, 6, result.Budget{Metric: "goroutines/*", Max: 0.1}, result.Budget{Metric: "api/*", Max: 0.1})
		Expect(len(o.Rows)).To(BeNumerically(">", 23))
		Expect(o.Outcome).To(Equal(result.GateFailed))
	})

	It("does not pass a large rise that one trial of six lacks", func() {
		o := gated(operator{goroutines: 1000, spared: 3}, 6)
		Expect(o.Outcome).To(Equal(result.GateInconclusive))
		Expect(o.Rows).To(ContainElement(SatisfyAll(HaveField("Metric", "goroutines/total"), HaveField("Status", result.Undecided))))
	})

	It("does not fail a change that is just under its budget", func() {
		for seed := range uint64(20) {
			f := record(GinkgoT().TempDir(), seed, 6, operator{}, operator{retained: 0.099 * 6.1e6})
			f.Run.Gate = &result.Gate{Budgets: []result.Budget{{Metric: "heap/live", Phase: "populate", Max: 0.10}, {Metric: "api/*", Max: 0.10}}}
			Expect(summarize(f).Gate.Failed).To(BeFalse(), "seed %d", seed)
		}
	})

	It("lists an unproven timing as not judged, and passes", func() {
		o := gated(operator{delay: 0.5, spared: 3}, 6)
		Expect(o.Outcome).To(Equal(result.GatePassed))
		Expect(o.Rows).To(ContainElement(SatisfyAll(HaveField("Metric", "converge/p50"), HaveField("Status", result.NotJudged))))
	})

	It("never passes a quick run", func() {
		f := record(GinkgoT().TempDir(), 1, 1, operator{}, operator{})
		f.Run.Gate, f.Run.Quick = bench.DefaultGate(), true
		Expect(summarize(f).Gate).To(SatisfyAll(HaveField("Outcome", result.GateInconclusive), HaveField("Notes", ConsistOf(ContainSubstring("quick run")))))
	})

	DescribeTable("tells a misspelt budget from one that guards against a request which no side makes", func(metric string, want result.GateVerdict, note string) {
		o := gated(operator{}, 6, result.Budget{Metric: "heap/live", Max: 0.1}, result.Budget{Metric: metric})
		Expect(o.Outcome).To(Equal(want))
		Expect(o.Notes).To(ConsistOf(ContainSubstring(note)))
	},
		Entry(nil, "api/list/pod", result.GateInconclusive, "The nearest are api/list/pods,"),
		Entry(nil, "reconciles/Widget", result.GateInconclusive, "The nearest are reconciles/widget,"),
		Entry(nil, "api/delete/configmaps", result.GatePassed, "Not gated"),
	)

	It("fails on a new violation, but not on one that chance explains", func() {
		Expect(gated(operator{edit: violating(1, 2, 3, 4, 5, 6)}, 6).Failed).To(BeTrue())
		Expect(gated(operator{edit: violating(1)}, 6).Failed).To(BeFalse())
	})

	It("does not pass what it has a budget for and could not measure", func() {
		blind := operator{edit: everyPhase(func(p *result.Phase) { p.Goroutines = "" })}
		f := record(GinkgoT().TempDir(), 1, 6, blind, blind)
		f.Run.Gate = bench.DefaultGate()
		Expect(summarize(f).Gate).To(And(HaveField("Outcome", result.GateInconclusive),
			HaveField("Notes", ConsistOf(ContainSubstring("goroutines/total and steady/goroutines, which could not be measured")))))
	})

	DescribeTable("judges the figure that it shows, which is the difference of the medians", func(before, after []float64, want result.GateStatus) {
		taking := func(seconds []float64) operator {
			return operator{edit: func(t *result.Trial, _ map[string][]byte) {
				for i := range t.Operations {
					t.Operations[i].Latency = seconds[max(0, t.Round-1)]
				}
			}}
		}
		f := record(GinkgoT().TempDir(), 1, len(before), taking(before), taking(after))
		f.Run.Gate = &result.Gate{Budgets: []result.Budget{{Metric: "converge/p99", Max: 0.5}}}
		s := summarize(f)
		Expect(*value(s, "converge/p99", "all", 1).Change.Relative).To(BeNumerically("~", 2.12, 1e-6))
		Expect(s.Gate.Rows).To(ConsistOf(HaveField("Status", want)))
		Expect(s.Opening).To(ContainElement(And(ContainSubstring("(+212%)"), ContainSubstring("over its budget of 50%"))))
	},
		Entry("if trials are uneven", []float64{1, 1, 1, 3.12, 3.12}, []float64{1, 1, 3.12, 3.12, 3.12}, result.NotJudged),
		Entry("if it is tiny", slices.Repeat([]float64{0.001}, 5), slices.Repeat([]float64{0.00312}, 5), result.TooSmall),
	)

	It("says what a new watch costs, and accepts a rise from zero with no bound", func() {
		watching := operator{getsPerReconcile: 1, edit: func(t *result.Trial, captures map[string][]byte) {
			t.Phases[0].API.Watched = []string{"secrets"}
			captures["populate.goroutine"] = encode([]string{profiles.Goroutines}, stack("k8s.io/client-go/tools/cache.(*Reflector).watch", 205))
		}}
		o := gated(watching, 6, result.Budget{Metric: "api/get/secrets"})
		Expect(o.Notes).To(ConsistOf(MatchRegexp(`^b now watches secrets\..*: 7 more of them`)))
		Expect(o.ToAccept.Costs).To(ConsistOf(result.Cost{Metric: "api/get/secrets", Phase: "all"}))
	})

	It("holds a side to the base's budgets too, if the gate was edited", func() {
		f := record(GinkgoT().TempDir(), 1, 6, operator{}, operator{goroutines: 100})
		f.Run.Gate = bench.PullRequestGate(bench.DefaultGate(), &result.Gate{Informational: true, Budgets: []result.Budget{{Metric: "goroutines/total", Max: 1}}})
		s := summarize(f)
		Expect(failures(s.Gate)).To(ConsistOf("goroutines/total@populate over budget", "steady/goroutines@drain over budget"))
		Expect(s.Opening).To(ContainElements(HavePrefix("The gate failed."), HavePrefix("Caution: The gate was edited.")))
	})

	DescribeTable("goes by the base's workload too, if the workload was edited", func(there *operator, accept []string, want result.GateVerdict, line string) {
		f := record(GinkgoT().TempDir(), 1, 6, operator{}, operator{})
		f.Run.Gate = bench.DefaultGate()
		if there != nil {
			other := record(filepath.Join(f.Dir, result.BaseWorkloadDir), 2, 6, operator{}, *there)
			other.Run.Gate = bench.DefaultGate()
			Expect(other.SaveRun()).To(Succeed())
		}
		f.Run.Gate.WorkloadEdited, f.Run.Gate.Accept = true, accept
		Expect(f.SaveRun()).To(Succeed())
		merged := must(bench.Merge([]*result.Folder{f}, filepath.Join(GinkgoT().TempDir(), "merged")))
		for _, s := range []*result.Summary{summarize(f), summarize(merged)} {
			Expect(s.Gate.Outcome).To(Equal(want))
			Expect(s.Opening).To(ContainElement(And(ContainSubstring("The workload was edited"), ContainSubstring(line))))
		}
	},
		Entry(nil, &operator{}, nil, result.GatePassed, "It passes"),
		Entry(nil, new(leaving(9, 9, 9, 9, 9, 9)), nil, result.GateFailed, "stale objects at churn"),
		Entry(nil, nil, nil, result.GateInconclusive, "is missing"),
		Entry(nil, nil, []string{"workload"}, result.GatePassed, "the gate accepts the edit"),
	)

	It("does not pass a run that lacks trials", func() {
		f := record(GinkgoT().TempDir(), 1, 3, operator{}, operator{})
		f.Run.Gate, f.Run.Trials = bench.DefaultGate(), 6
		Expect(summarize(f).Gate).To(SatisfyAll(HaveField("Incomplete", true), HaveField("Failed", false)))
	})

	It("takes a metric for gone when more trials lack it than chance explains, and notes fewer", func() {
		losing := func(rounds int) *result.GateOutcome {
			return gated(operator{edit: func(t *result.Trial, _ map[string][]byte) {
				if t.Round <= rounds {
					t.Phases[1].MemStats = ""
					t.Phases[1].Heap = ""
				}
			}}, 6, result.Budget{Metric: "heap/live", Phase: "populate", Max: 0.1})
		}
		Expect(failures(losing(5))).To(Equal([]string{"heap/live@populate disappeared"}))
		Expect(losing(2)).To(SatisfyAll(HaveField("Failed", false), HaveField("Notes", ConsistOf(ContainSubstring("only 4 of b's 6")))))
	})

	It("fails on a metric that disappeared, and says what it never had", func() {
		blind := operator{edit: func(t *result.Trial, _ map[string][]byte) {
			for i := range t.Phases {
				t.Phases[i].Spans[0].First, t.Phases[i].Spans[0].Last = "", ""
			}
		}}
		o := gated(blind, 6, result.Budget{Metric: "reconciles/total"}, result.Budget{Metric: "reconciles/other"})
		Expect(o.Failed).To(BeTrue())
		Expect(failures(o)).To(Equal([]string{"reconciles/total@all disappeared"}))
		Expect(o.Notes).To(ContainElement(ContainSubstring("reconciles/other")))
	})
})
