package analysis_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("the phases of a difference", func() {
	against := func(o operator) *result.Summary { return summarize(record(GinkgoT().TempDir(), 1, 6, operator{}, o)) }
	phases := func(s *result.Summary, metric, phase string) []string {
		return value(s, metric, phase, 1).Phases
	}
	listing := func(extra map[string]int64) operator {
		return operator{edit: everyPhase(func(p *result.Phase) { p.API.Requests[2].Count += extra[p.Name] })}
	}

	It("are the fewest that hold most of a counter's, in plan order", func() {
		s := against(listing(map[string]int64{"idle": 10, "populate": 80, "drain": 100}))
		Expect(phases(s, "api/requests", "all")).To(Equal([]string{"populate", "drain"}))
		Expect(phases(s, "api/list/pods", "idle")).To(Equal([]string{"idle"}))
		Expect(phases(s, "api/list/pods", "churn")).To(BeEmpty())
		Expect(phases(s, "api/writes", "all")).To(BeEmpty())
	})

	It("leave out a phase that went the other way", func() {
		s := against(listing(map[string]int64{"idle": -10, "populate": -10, "rollout": 3}))
		Expect(phases(s, "api/list/pods", "all")).To(Equal([]string{"idle", "populate"}))
	})

	It("are those whose operations moved a percentile", func() {
		s := against(operator{edit: func(t *result.Trial, _ map[string][]byte) {
			for i, o := range t.Operations {
				t.Operations[i].Latency += map[string]float64{"churn": 0.5, "rollout": 20}[o.Phase]
			}
		}})
		Expect(phases(s, "converge/p50", "all")).To(Equal([]string{"churn"}))
		Expect(phases(s, "converge/p99", "all")).To(Equal([]string{"rollout"}))
		Expect(phases(s, "converge/rollout-widget/p50", "all")).To(Equal([]string{"rollout"}))
	})

	It("are where a level first showed most of it", func() {
		s := against(operator{goroutines: 5, retainedPerReconcile: 2e4})
		Expect(phases(s, "goroutines/total", "populate")).To(Equal([]string{"idle"}))
		Expect(phases(s, "steady/goroutines", "drain")).To(Equal([]string{"idle"}))
		Expect(phases(s, "heap/live", "populate")).To(Equal([]string{"populate"}))
		Expect(phases(s, "heap/live", "drain")).To(Equal([]string{"churn"}))
	})

	It("are not those where a level differed by far more, which has gone again", func() {
		s := against(operator{loaded: 5e5, edit: func(_ *result.Trial, captures map[string][]byte) {
			for _, phase := range []string{"populate", "churn", "rollout"} {
				captures[phase+".memstats"] = []byte("# runtime.MemStats\n# HeapAlloc = 20000000\n")
			}
		}})
		Expect(phases(s, "heap/live", "rollout")).To(Equal([]string{"populate"}))
		Expect(phases(s, "heap/live", "drain")).To(Equal([]string{"drain"}))
	})

	It("are given for a row that only the gate's one-sided test finds", func() {
		byRound := func(lists ...int64) operator {
			return operator{edit: func(t *result.Trial, _ map[string][]byte) { t.Phases[2].API.Requests[2].Count = lists[t.Round] }}
		}
		f := record(GinkgoT().TempDir(), 1, 6, byRound(0, 10, 12, 14, 16, 18, 20), byRound(0, 0, 61, 62, 63, 64, 65))
		f.Run.Gate = &result.Gate{Budgets: []result.Budget{{Metric: "api/list/pods"}}}
		s := summarize(f)
		Expect(value(s, "api/list/pods", "all", 1).Change.P).To(BeNumerically(">", 0.05))
		Expect(s.Gate.Rows).To(ConsistOf(HaveField("Status", result.OverBudget)))
		Expect(phases(s, "api/list/pods", "all")).To(Equal([]string{"churn"}))
	})
})
