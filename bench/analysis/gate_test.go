package analysis_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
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
