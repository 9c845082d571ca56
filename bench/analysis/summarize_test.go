package analysis_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	. "github.com/onsi/gomega/gstruct"

	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("Summarize", func() {
	edited := func(edit func(*result.Trial, map[string][]byte)) func(name, phase string) *float64 {
		s := against(operator{}, operator{edit: edit}, 1)
		return func(name, phase string) *float64 { return value(s, name, phase, 1).Median }
	}
	is := func(want float64) OmegaMatcher { return PointTo(BeNumerically("~", want, 1e-9)) }
	reconciled := func(controller string, n int) []byte {
		return fmt.Appendf(nil, "controller_runtime_reconcile_total{controller=%q,result=\"requeue\"} %d\n", controller, n)
	}

	It("gives the same bytes from a reopened folder", func() {
		f := record(GinkgoT().TempDir(), 1, 6, operator{}, operator{delay: 0.05, retainedPerReconcile: 4000}, operator{goroutines: 3})
		Expect(must(json.Marshal(summarize(must(result.Open(f.Dir)))))).To(Equal(must(json.Marshal(summarize(f)))))
	})

	It("sums counters over restarts and phases, and gives a phase that ends down no levels", func() {
		median := edited(func(t *result.Trial, captures map[string][]byte) {
			captures["5"], captures["12"], captures["3"] = reconciled("total", 5), reconciled("total", 12), reconciled("total", 3)
			for i := range t.Phases {
				t.Phases[i].Spans = []result.Span{{First: "5", Last: "12", CPUSeconds: 1}, {Last: "3", CPUSeconds: 0.5}}
			}
			t.Phases[2].Spans, t.Phases[2].Down = nil, true
		})
		Expect(median("reconciles/total", "populate")).To(is(10))
		Expect(median("reconciles/(total)", "populate")).To(is(10))
		Expect(median("reconciles/widget", "populate")).To(is(0))
		Expect(median("reconciles/total", "churn")).To(is(0))
		Expect(median("requeues/total", "all")).To(is(40))
		Expect(median("cpu/seconds", "all")).To(is(6))
		Expect(median("errors/total", "all")).To(BeNil())
		for _, level := range []string{"goroutines/total", "heap/live", "rss/peak", "api/watches", "controllers/count"} {
			Expect(median(level, "churn")).To(BeNil(), level)
			Expect(median(level, "rollout")).NotTo(BeNil(), level)
		}
	})

	It("has no total when a phase's counters are lost", func() {
		median := edited(func(t *result.Trial, _ map[string][]byte) { t.Phases[2].Spans[0].Last = "" })
		Expect(median("reconciles/total", "populate")).NotTo(BeNil())
		Expect(median("reconciles/total", "churn")).To(BeNil())
		Expect(median("reconciles/total", "all")).To(BeNil())
		Expect(median("reconciles/quiet", "all")).To(BeNil())
	})

	It("reads reconciles from work queues where there is no controller-runtime", func() {
		median := edited(func(t *result.Trial, captures map[string][]byte) {
			for i, p := range t.Phases {
				const page = "workqueue_work_duration_seconds_count{name=\"deployment\"} %d\n"
				captures[p.Spans[0].First], captures[p.Spans[0].Last] = fmt.Appendf(nil, page, 4*i), fmt.Appendf(nil, page, 4*i+4)
			}
		})
		Expect(median("reconciles/deployment", "all")).To(is(20))
		Expect(median("controllers/count", "idle")).To(BeNil())
	})

	It("sorts requests", func() {
		median := edited(everyPhase(func(p *result.Phase) {
			p.API.Requests = []result.Requests{
				{Verb: "get", Status: 200, Count: 1},
				{Verb: "get", Resource: "pods", Status: 404, Count: 2},
				{Verb: "patch", Resource: "pods", Subresource: "status", Status: 200, Count: 4, Unchanged: 3},
				{Verb: "update", Resource: "pods", Status: 409, Count: 8},
				{Verb: "delete", Resource: "pods", Status: 500, Count: 16, Injected: true},
			}
		}))
		for name, want := range map[string]float64{
			"api/requests": 31, "api/writes": 28, "api/conflicts": 8, "api/failures": 16, "api/unchanged-writes": 3,
			"api/get/non-resource": 1, "api/patch/pods/status": 4, "api-status/200": 5, "api/list/pods": 0,
		} {
			Expect(median(name, "churn")).To(is(want), name)
			Expect(median(name, "all")).To(is(5*want), name)
		}
	})

	It("pools latencies, with time-outs and without operations that had no effect", func() {
		median := edited(func(t *result.Trial, _ map[string][]byte) {
			t.Operations = []result.Operation{
				{Phase: "populate", Kind: "create", Latency: 1, Outcome: result.Converged},
				{Phase: "churn", Kind: "update", Latency: 2, Outcome: result.Superseded},
				{Phase: "churn", Kind: "update", Latency: 30, Outcome: result.TimedOut},
				{Phase: "churn", Kind: "update", Outcome: result.NoEffect},
			}
		})
		Expect(median("converge/p50", "all")).To(is(2))
		Expect(median("converge/p99", "all")).To(BeNil(), "a time-out is no latency")
		Expect(median("converge/create/p99", "all")).To(is(1))
		Expect(median("converge/p50", "idle")).To(BeNil())
		Expect(median("operations/total", "churn")).To(is(3))
		Expect(median("operations/timed-out", "all")).To(is(1))
	})

	It("splits CPU time by the attribution trials' profiles, less the cost of sampling the heap", func() {
		spending := func(milliseconds int) operator {
			return operator{edit: func(t *result.Trial, captures map[string][]byte) {
				t.Phases[2].Spans[0].CPUSeconds += float64(milliseconds) / 1e3
				if t.Attribution {
					sampling := stack("runtime.profilealloc", milliseconds*5e6)
					sampling.Frames = append(sampling.Frames, stack(plantedFunc).Frames...)
					t.Phases[2].CPU, captures["cpu"] = "cpu", encode([]string{profiles.CPU}, stack(plantedFunc, milliseconds*1e6), sampling)
				}
			}}
		}
		s := summarize(record(GinkgoT().TempDir(), 1, 6, spending(100), spending(900)))
		for _, phase := range []string{"churn", "all"} {
			Expect(leading(value(s, "cpu/seconds", phase, 1).Cause, "function")).To(
				And(HaveField("Name", plantedFunc), HaveField("Change", BeNumerically("~", 0.8, 1e-9))))
		}
		Expect(value(s, "cpu/seconds", "churn", 1).Cause.Command).To(Equal(
			"go tool pprof -diff_base trials/side1-attribution/cpu trials/side2-attribution/cpu"))
	})

	It("gives counters their idle rate", func() {
		Expect(value(against(operator{}, operator{}, 1), "api/requests", "churn", 0).IdleRate).To(is(5))
	})

	It("warns of all that weakens a run", func() {
		f := record(GinkgoT().TempDir(), 1, 3, operator{}, operator{edit: func(t *result.Trial, _ map[string][]byte) {
			t.Phases[1].Outstanding = []string{"2 queued"}
			t.Operations[0].Outcome = result.TimedOut
			t.Phases[0].Goroutines = ""
		}})
		f.Run.Trials, f.Run.Workload.Unchecked = 6, true
		f.Run.Sides[0].Versions.ClientGo, f.Run.Sides[1].Versions.ClientGo = "v1", "v2"
		f.Run.Sides[0].Versions.Etcd = "3.5.21" // known on one side, and so no confounder
		f.Trials = slices.DeleteFunc(f.Trials, func(t result.Trial) bool { return t.Attribution && t.Side == "a" })
		f.Trials = append(f.Trials, result.Trial{Side: "a", Round: 2, Attempt: 1, Invalid: "the driver lagged"})
		Expect(summarize(f).Warnings).To(HaveExactElements(
			ContainSubstring("client-go version (v1 and v2)"),
			ContainSubstring("ran on etcd 3.5.21"),
			ContainSubstring("the driver lagged. It was run again"),
			ContainSubstring("a has 3 valid trials of the 6"),
			ContainSubstring("b has 3 valid trials of the 6"),
			ContainSubstring("b did not settle at populate in 3 of 3 trials (2 queued)"),
			ContainSubstring("3 operations of b timed out"),
			ContainSubstring("b has no goroutine profile"),
			ContainSubstring("Heap attribution is coarse"),
			ContainSubstring("correctness was not checked"),
			ContainSubstring("With fewer than 6 trials"),
		))
	})

	It("copes with any numbers of trials, and with one side", func() {
		f := record(GinkgoT().TempDir(), 1, 6, operator{}, operator{leakPerReconcile: 1})
		for _, counts := range [][2]int{{0, 0}, {0, 6}, {6, 0}, {1, 6}, {6, 2}, {5, 6}} {
			part := *f
			part.Trials = slices.Concat(f.Valid("a")[:counts[0]], f.Valid("b")[:counts[1]])
			s := summarize(&part)
			Expect(s.Trials).To(Equal(counts[:]))
			Expect(s.Opening).NotTo(BeEmpty())
			Expect(json.Marshal(s)).NotTo(BeEmpty())
			want := result.Unsure
			if counts == [2]int{5, 6} {
				want = result.Worse
			}
			Expect(value(s, "goroutines/total", "populate", 1).Verdict).To(Equal(want))
		}
		f.Run.Sides = f.Run.Sides[:1]
		Expect(summarize(f).Opening).To(HaveExactElements(HavePrefix("a ran alone")))
	})

	It("names a damaged capture", func() {
		f := record(GinkgoT().TempDir(), 1, 1, operator{})
		file := filepath.Join(f.Dir, f.Trials[0].Dir, f.Trials[0].Phases[0].Goroutines)
		Expect(os.Truncate(file, 30)).To(Succeed())
		Expect(analysis.Summarize(f)).Error().To(MatchError(ContainSubstring(file + " is damaged")))
	})
})
