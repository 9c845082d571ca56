package bench

import (
	"runtime"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/sandbox"
	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("trials at the same time", func() {
	// ran is a trial of the side a, during which that share of the machine was busy.
	ran := func(round, beside int, busy, latency float64) result.Trial {
		return result.Trial{
			Side: "a", Round: round, Beside: beside, Phases: []result.Phase{{Name: "churn", End: 10, MachineBusy: busy}},
			Operations: []result.Operation{{Phase: "churn", Latency: latency, Outcome: result.Converged}},
		}
	}
	after := func(parallel, rounds int, trials ...result.Trial) *runner {
		return &runner{
			Options: Options{Parallel: parallel, Sides: []Subject{{Name: "a"}, {Name: "b"}}}, lanes: []*lane{{}},
			folder: &result.Folder{Run: result.Run{Trials: rounds}, Trials: trials},
		}
	}

	DescribeTable("keep a round's sides together", func(sides, width int, want ...int) {
		var sizes []int
		for pending := schedule(sides, 3, true); len(pending) > 0; {
			n := len(batchOf(pending, sides, width))
			sizes, pending = append(sizes, n), pending[n:]
		}
		Expect(sizes).To(Equal(want))
	},
		Entry("with room to spare", 2, 3, 2, 2, 2, 2),
		Entry("with room for two rounds", 2, 4, 4, 2, 2),
		Entry("with room for part of one", 3, 2, 2, 2, 2, 2, 1, 2, 1),
	)

	It("know the first round of each shard", func() {
		for count := 1; count <= 7; count++ {
			for index := 1; index <= count; index++ {
				r := after(AutoParallel, 7)
				r.folder.Run.Shard = result.Shard{Index: index, Count: count}
				Expect(r.firstRound()).To(Equal(((index-1)*7+count-1)/count+1), "shard %d/%d", index, count)
			}
		}
	})

	It("follow the cores and the load that the first round shows", func() {
		DeferCleanup(runtime.GOMAXPROCS, runtime.GOMAXPROCS(4))
		width := func(busy float64, round int) int {
			return after(AutoParallel, 6, ran(1, 0, busy, 0)).width(slot{round: round})
		}
		Expect([]int{width(0.1, 1), width(0.1, 2), width(0.25, 2), width(0.4, 2), width(0, 2)}).To(Equal([]int{1, 4, 2, 1, 1}))
		Expect(width(0.3, 0)).To(Equal(3), "attribution trials may fill the machine")
	})

	It("fill the machine once no timing needs them", func() {
		DeferCleanup(runtime.GOMAXPROCS, runtime.GOMAXPROCS(2))
		r := after(AutoParallel, 6, ran(1, 0, 0.32, 0))
		Expect(r.width(slot{round: 4})).To(Equal(1))
		r.Timed = 3
		Expect([]int{r.width(slot{round: 3}), r.width(slot{round: 4})}).To(Equal([]int{1, 3}))
		r.Timed, r.timingsKnown = 0, true
		Expect(r.untimed(slot{round: 4})).To(BeTrue())

		r.folder.Run.Serial = &result.Serial{Cause: result.SerialSlowed}
		Expect(r.width(slot{round: 4})).To(Equal(3), "only timings were disturbed")
		r.folder.Run.Serial.Cause = result.SerialMiscounted
		Expect(r.width(slot{round: 4})).To(Equal(1))
	})

	It("keep their timings if the machine has room for them all", func() {
		DeferCleanup(runtime.GOMAXPROCS, runtime.GOMAXPROCS(16))
		r := after(AutoParallel, 6, ran(1, 0, 0.02, 0))
		r.timingsKnown = true
		Expect(r.width(slot{round: 4})).To(Equal(8))
		Expect(r.untimed(slot{round: 4})).To(BeFalse())
	})

	DescribeTable("that are untimed, after timed ones with 100 and 120 requests,", func(requests int64, want *result.Serial) {
		sent := func(n int64, untimed bool) result.Trial {
			return result.Trial{Side: "a", Untimed: untimed, Phases: []result.Phase{{API: &result.APICost{Requests: []result.Requests{{Count: n}}}}}}
		}
		Expect(after(AutoParallel, 3, sent(100, false), sent(120, false), sent(requests, true)).miscount()).To(Equal(want))
	},
		Entry("count with a few more", int64(130), nil),
		Entry("do not with many more", int64(140), &result.Serial{Cause: result.SerialMiscounted, Side: "a", Metric: "api/requests", Alone: 110, Together: 140}),
		Entry("do not with many fewer", int64(85), &result.Serial{Cause: result.SerialMiscounted, Side: "a", Metric: "api/requests", Alone: 110, Together: 85}),
	)

	It("that are untimed do not count if only they fell behind", func() {
		behind := result.Trial{Side: "a", Untimed: true, Phases: []result.Phase{{Backlogged: true}}}
		Expect(after(AutoParallel, 2, ran(1, 0, 0.2, 0), behind).miscount()).To(Equal(&result.Serial{Cause: result.SerialInvalid, Side: "a"}))
		Expect(after(AutoParallel, 2, result.Trial{Side: "a", Phases: behind.Phases}, behind).miscount()).To(BeNil())
	})

	It("are as many as was asked, but for the first round of a run that gives verdicts", func() {
		Expect([]int{after(3, 6).width(slot{round: 1}), after(3, 6).width(slot{round: 2}), after(3, 1).width(slot{round: 1})}).To(Equal([]int{1, 3, 3}))
	})

	DescribeTable("disturb each other", func(alone, together, busy float64, want *result.Serial) {
		Expect(after(2, 6, ran(1, 0, 0.2, alone), ran(2, 1, busy, together)).disturbance()).To(Equal(want))
	},
		Entry("not if a side is a little slower", 0.100, 0.140, 0.5, nil),
		Entry("not by a few milliseconds", 0.005, 0.009, 0.5, nil),
		Entry("if it is much slower", 0.100, 0.160, 0.5, &result.Serial{Cause: result.SerialSlowed, Side: "a", Metric: "converge/p50", Alone: 0.1, Together: 0.16}),
		Entry("if the machine is full", 0.100, 0.100, 0.95, &result.Serial{Cause: result.SerialOverloaded}),
	)

	It("cannot run on a machine where subjects share their ports", func() {
		r := after(2, 6)
		r.sandbox = sandbox.Landlock
		Expect(r.exclusiveUse()).To(BeNil())
		r.sandbox = sandbox.Seatbelt
		Expect(r.exclusiveUse()).To(Equal(&result.Serial{Cause: result.SerialSharedPorts}))
	})
})

var _ = DescribeTable("an adaptive run of at most 8 rounds and 100 s", func(pending bool, rounds int, seconds float64, want result.Ending) {
	Expect(ending(result.Adaptive{MaxRounds: 8, MaxSeconds: 100}, pending, rounds, seconds)).To(Equal(want))
},
	Entry("ends when nothing is pending, even at a limit", false, 8, 200.0, result.EndedKnown),
	Entry("goes on if another round fits", true, 4, 80.0, result.Ending("")),
	Entry("ends if it does not", true, 4, 81.0, result.EndedTimeLimit),
	Entry("ends at the last round", true, 8, 10.0, result.EndedRoundLimit),
)
