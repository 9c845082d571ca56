package analysis_test

import (
	"math/rand/v2"
	"os/exec"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

func against(reference, side operator, trials int) *result.Summary {
	GinkgoHelper()
	return summarize(record(GinkgoT().TempDir(), 1, trials, reference, side))
}

func violating(rounds ...int) func(*result.Trial, map[string][]byte) {
	return func(t *result.Trial, _ map[string][]byte) {
		if slices.Contains(rounds, t.Round) {
			t.Phases[2].Violations = []result.Violation{{Kind: "stale", Object: "Widget default/w"}}
		}
	}
}

var _ = Describe("verdicts", func() {
	DescribeTable("find a planted regression in six trials, and name its cause",
		func(planted operator, metric, phase, by, name string) {
			for seed := range uint64(5) {
				s := summarize(record(GinkgoT().TempDir(), seed, 6, operator{}, planted))
				Expect(headlines(s, result.Worse)).To(ContainElement(metric+"@"+phase), "seed %d: %v", seed, s.Opening)
				Expect(leading(value(s, metric, phase, 1).Cause, by).Name).To(Equal(name))
				Expect(s.Opening[0]).To(MatchRegexp(`^Against a, b (is wrong and )?is worse in `))
			}
		},
		Entry("one more goroutine", operator{goroutines: 1}, "steady/goroutines", "drain", "function", plantedFunc),
		Entry("a goroutine a reconcile", operator{leakPerReconcile: 1}, "goroutines/total", "populate", "function", plantedFunc),
		Entry("2% more heap", operator{retained: 0.02 * 5.8e6}, "heap/live", "drain", "package", module+"/planted"),
		Entry("a GET a reconcile", operator{getsPerReconcile: 1}, "api/requests", "all", "request", "get/secrets"),
		Entry("50 ms a reconcile", operator{delay: 0.05}, "converge/p50", "all", "controller", "widget"),
	)

	It("judge each of three sides against the one before it too", func() {
		s := summarize(record(GinkgoT().TempDir(), 1, 6, operator{}, operator{getsPerReconcile: 1}, operator{getsPerReconcile: 1}))
		Expect(value(s, "api/requests", "all", 1).Step).To(HaveField("Verdict", result.Worse))
		Expect(value(s, "api/requests", "all", 2)).To(And(HaveField("Verdict", result.Worse), HaveField("Step.Verdict", result.Same)))
	})

	It("stay quiet on at least 95% of the splits of one side's trials", func() {
		f := record(GinkgoT().TempDir(), 7, 24, operator{})
		trials := must(measure.Trials(f, f.Valid("a")))
		set := judge.Headlines(trials)
		Expect(set).To(HaveLen(10))
		random, alarms := rand.New(rand.NewPCG(7, 7)), 0
		for range 1000 {
			random.Shuffle(len(trials), func(i, j int) { trials[i], trials[j] = trials[j], trials[i] })
			if slices.ContainsFunc(judge.Design{}.Compare(trials[:6], trials[6:12]).Corrected(set), func(v result.Value) bool {
				return v.Verdict == result.Better || v.Verdict == result.Worse
			}) {
				alarms++
			}
		}
		Expect(alarms).To(BeNumerically("<=", 50))
	})

	It("call equal counts the same, judge against a zero, and say what would settle the rest", func() {
		s := against(operator{}, operator{getsPerReconcile: 1}, 6)
		Expect(value(s, "goroutines/worker", "idle", 1).Verdict).To(Equal(result.Same))
		gets := value(s, "api/get/secrets", "all", 1)
		Expect(gets.Verdict).To(Equal(result.Worse))
		Expect(gets.Change.Relative).To(BeNil())
		Expect(gets.Change.CorrectedP).To(BeNil())
		Expect(*value(s, "api/requests", "all", 1).Change.CorrectedP).To(BeNumerically("~", 10*2.0/924, 1e-12))

		few := value(against(operator{}, operator{getsPerReconcile: 1}, 4), "api/requests", "all", 1)
		Expect(few.Verdict).To(Equal(result.Unsure))
		Expect(few.TrialsNeeded).To(Equal(6))
	})

	It("are all unsure with one trial, while the opening gives the difference", func() {
		s := against(operator{}, operator{goroutines: 50}, 1)
		for _, m := range s.Metrics {
			Expect(m.Values[1].Verdict).To(Equal(result.Unsure), m.Name)
		}
		Expect(s.Opening).To(ContainElement(MatchRegexp(`^Differs: steady goroutines at drain 2\d\d → 2\d\d \(\+2\d%.* Also goroutines at populate \+2\d%`)))
		Expect(leading(value(s, "goroutines/total", "idle", 1).Cause, "function").Name).To(Equal(plantedFunc))
	})

	DescribeTable("never favour a side that is wrong", func(newViolations int, rounds ...int) {
		s := against(operator{getsPerReconcile: 1}, operator{edit: violating(rounds...)}, 6)
		Expect(s.Opening[0]).To(HavePrefix("Against a, b is wrong"))
		Expect(s.Violations).To(HaveLen(len(rounds)))
		Expect(s.NewViolations).To(HaveLen(newViolations))
		Expect(value(s, "api/requests", "all", 1).Reason).To(ContainSubstring("violations"))
		Expect(value(s, "api/requests", "all", 1).ReasonCode).To(Equal(result.LowerButWrong))
		Expect(s.Assessment.Sides).To(HaveExactElements(HaveField("Wrong", false), HaveField("Wrong", true)))
		for _, m := range s.Metrics {
			Expect(m.Values[1].Verdict).NotTo(Equal(result.Better), m.Name)
		}
	},
		Entry("in every trial", 1, 1, 2, 3, 4, 5, 6),
		Entry("in more trials than chance explains", 1, 1, 2, 3, 4),
		Entry("once", 0, 3),
	)

	It("favour a side that is cheaper and no more wrong than the reference", func() {
		s := against(operator{getsPerReconcile: 1, edit: violating(1, 2)}, operator{edit: violating(3)}, 6)
		Expect(headlines(s, result.Better)).To(ContainElement("api/requests@all"))
	})

	DescribeTable("never take vanished metrics for a saving", func(page string) {
		s := against(operator{goroutines: 20}, operator{edit: func(t *result.Trial, captures map[string][]byte) {
			for _, p := range t.Phases {
				captures[p.Spans[0].First], captures[p.Spans[0].Last] = []byte(page), []byte(page)
			}
		}}, 6)
		for _, name := range []string{"reconciles/total", "reconciles/widget"} {
			Expect(value(s, name, "all", 1).Median).To(BeNil())
			Expect(value(s, name, "all", 1).Verdict).To(Equal(result.Unsure))
		}
		Expect(s.Warnings).To(ContainElement(ContainSubstring("reconciles/total is not measured")))
		Expect(headlines(s, result.Better)).To(BeEmpty(), "nor the goroutines that served them")
		Expect(s.Opening[1]).To(HavePrefix("Caution: b lacks metrics"))
	},
		Entry("gone", "up 1\n"),
		Entry("stuck at zero", "controller_runtime_reconcile_total{controller=\"widget\",result=\"success\"} 0\n"),
	)

	It("give a pprof command that opens the difference", func() {
		f := record(GinkgoT().TempDir(), 1, 6, operator{}, operator{goroutines: 5, retained: 1e6})
		s := summarize(f)
		for _, metric := range []string{"goroutines/total", "heap/live"} {
			command := exec.Command("sh", "-c", "echo top | "+value(s, metric, "populate", 1).Cause.Command)
			command.Dir = f.Dir
			Expect(command.CombinedOutput()).To(ContainSubstring(plantedFunc))
		}
	})
})

var _ = Describe("leaks", func() {
	It("are not found in offsets, warm-up, or goroutines that end with their objects", func() {
		for seed := range uint64(5) {
			Expect(summarize(record(GinkgoT().TempDir(), seed, 6, operator{}, operator{goroutines: 40, retained: 1e6})).Leaks).To(BeEmpty())
		}
	})

	DescribeTable("are told apart from an offset", func(planted operator, metric string, growth, offset float64) {
		s := against(operator{}, planted, 6)
		Expect(s.Leaks).To(HaveLen(1))
		leak := s.Leaks[0]
		Expect([]string{leak.Side, leak.Metric}).To(Equal([]string{"b", metric}))
		Expect(leak.Growth).To(BeNumerically("~", growth, growth/5))
		Expect(leak.PerOperation).To(Equal(leak.Growth / 124))
		Expect(leak.Offset).To(BeNumerically("~", offset, offset/5))
		Expect(leading(leak.Cause, "function").Name).To(Equal(plantedFunc))
		Expect(s.Opening).To(ContainElement(And(HavePrefix("Wrong: It leaks"), ContainSubstring("planted.Run"))))
	},
		Entry("a goroutine a reconcile", operator{leakPerReconcile: 1, goroutines: 7}, "goroutines/total", 124.0, 7.0),
		Entry("a goroutine an object", operator{leakPerObject: 1, goroutines: 7}, "goroutines/total", 30.0, 7.0),
		Entry("memory", operator{retainedPerReconcile: 4000, retained: 1e6}, "heap/live", 124*4000.0, 1e6),
	)

	It("are found in memory that both sides lose", func() {
		leaky := operator{retainedPerReconcile: 50_000}
		Expect(against(leaky, leaky, 6).Leaks).To(HaveExactElements(HaveField("Side", "a"), HaveField("Side", "b")))
	})
})
