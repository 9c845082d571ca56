package sweep

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

func TestSweep(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "sweep")
}

func must[T any](value T, err error) T {
	ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return value
}

// made describes a made-up point: one side, whose one phase lasts 10 s and has 101 operations over the first 5.
type made struct {
	latency, heap, lag, observerLag, machine, cpu float64
	// worked and waited are the seconds of a controller with two workers and 100 reconciles.
	worked, waited float64
	violations     int
	// invalid is how many attempts lagged, with none valid after them.
	invalid int
	absent  bool
	// knob is what the point adds to the name of its side.
	knob     string
	warnings []string
}

const madeBound = 2

// summarize writes a sweep of the values 10, 20, 30... or of those given, and analyses it.
func summarize(points []made, values ...string) *result.Sweep {
	GinkgoHelper()
	plan := result.SweepPlan{Key: "rate", Values: values, Sides: []string{"a"}, Bound: madeBound, Paced: []string{"churn"}}
	plan.PlanHashes = make([]string, len(points))
	for i := len(values); i < len(points); i++ {
		plan.Values = append(plan.Values, strconv.Itoa(10*(i+1)))
	}
	dir := GinkgoT().TempDir()
	Expect(result.SweepManifest.Write(dir, &plan)).To(Succeed())
	var summaries []*result.Summary
	for i, point := range points {
		summaries = append(summaries, &result.Summary{Warnings: point.warnings})
		if !point.absent {
			point.write(filepath.Join(dir, result.PointDir(i)))
		}
	}
	return must(Summarize(must(result.OpenSweep(dir)), summaries))
}

func (m made) write(dir string) {
	folder := must(result.Create(dir, result.Run{
		Trials: 1, Sides: []result.Side{{Name: "a" + m.knob, GOMAXPROCS: 2}}, Environment: result.Environment{CPUs: 8},
		Workload: result.Workload{Phases: []string{"churn"}},
	}))
	t := result.Trial{Side: "a" + m.knob, Round: 1, Phases: []result.Phase{{
		Name: "churn", End: 10, DriverLag: m.lag, ObserverLag: m.observerLag, MachineBusy: m.machine, MemStats: "memstats",
		Spans: []result.Span{{Last: "scrape", CPUSeconds: m.cpu}}, Violations: make([]result.Violation, m.violations),
	}}}
	for i := range 101 {
		t.Operations = append(t.Operations, result.Operation{Phase: "churn", Kind: "update", Planned: float64(i) / 20, Latency: cmp.Or(m.latency, 1), Outcome: result.Converged})
	}
	captures := map[string][]byte{
		"memstats": fmt.Appendf(nil, "# runtime.MemStats\n# HeapAlloc = %.0f\n", cmp.Or(m.heap, 5e6)),
		"scrape": fmt.Appendf(nil, `controller_runtime_reconcile_total{controller="widget",result="success"} 100
controller_runtime_max_concurrent_reconciles{controller="widget"} 2
controller_runtime_reconcile_time_seconds_sum{controller="widget"} %g
workqueue_queue_duration_seconds_sum{name="widget"} %g
`, m.worked, m.waited),
	}
	if m.invalid > 0 {
		t.Invalid, t.Lagged = "the driver lagged by 1s", true
	}
	for t.Attempt = 1; t.Attempt <= max(1, m.invalid); t.Attempt++ {
		Expect(folder.AddTrial(t, captures)).To(Succeed())
	}
}
