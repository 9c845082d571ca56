package analysis_test

import (
	"fmt"
	"math/rand/v2"

	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
)

const (
	module      = "example.com/op"
	plantedFunc = module + "/planted.Run"
	baseHeap    = 5e6
)

var (
	phaseNames = []string{"idle", "populate", "churn", "rollout", "drain"}
	phaseOps   = []int{0, 30, 60, 4, 30}
)

// operator describes a made-up subject by what sets it apart from a healthy one.
type operator struct {
	goroutines, leakPerReconcile, leakPerObject, getsPerReconcile int
	retained, retainedPerReconcile, delay                         float64
	// loaded is retained too, but only once there are objects.
	loaded float64
	// spared is a round in which it is healthy, and failing makes every reconcile an error.
	spared  int
	failing bool
	// edit changes a finished trial and its captures.
	edit func(t *result.Trial, captures map[string][]byte)
}

// record writes a run with an attribution trial a side. Its noise is at least a real run's: a checkpoint in five has
// one or two passing goroutines, the heap strays by up to 0.9%, and times by up to a fifth.
func record(dir string, seed uint64, trials int, sides ...operator) *result.Folder {
	run := result.Run{Trials: trials, Workload: result.Workload{Phases: phaseNames}}
	for i := range sides {
		run.Sides = append(run.Sides, result.Side{Name: string(rune('a' + i)), Module: module})
	}
	f := must(result.Create(dir, run))
	random := rand.New(rand.NewPCG(seed, 0))
	for round := range trials + 1 {
		for i, o := range sides {
			t := result.Trial{Side: run.Sides[i].Name, Round: round, Position: i + 1, Attempt: 1, Attribution: round == 0}
			if round > 0 && round == o.spared {
				o = operator{}
			}
			captures := map[string][]byte{}
			reconciles := 0
			for phase := range phaseNames {
				reconciles = o.runPhase(random, &t, captures, phase, reconciles)
			}
			if o.edit != nil {
				o.edit(&t, captures)
			}
			Expect(f.AddTrial(t, captures)).To(Succeed())
		}
	}
	return f
}

func (o operator) runPhase(random *rand.Rand, t *result.Trial, captures map[string][]byte, phase, before int) int {
	noise := func(share float64) float64 { return 1 + share*(2*random.Float64()-1) }
	name, ops := phaseNames[phase], phaseOps[phase]
	put := func(suffix string, data []byte) string {
		captures[name+suffix] = data
		return name + suffix
	}
	spent, objects, created := ops, 0, 30*min(phase, 1)
	if ops > 0 {
		spent += random.IntN(3)
	}
	if name != "drain" {
		objects = created
	}
	after, passing := before+spent, 0
	if random.IntN(5) == 0 {
		passing = 1 + random.IntN(2)
	}
	planted := o.retained + o.loaded*float64(min(phase, 1)) + o.retainedPerReconcile*float64(after)
	live := (baseHeap + 8e5*float64(min(phase, 1)) + 1e4*float64(objects)) * noise(0.009)

	t.Phases = append(t.Phases, result.Phase{
		Name: name, Start: float64(10 * phase), End: float64(10*phase + 2), PeakRSS: uint64(4e7 * noise(0.03)),
		Spans: []result.Span{{First: put(".first", o.scrape(before)), Last: put(".last", o.scrape(after)), CPUSeconds: 0.2 * noise(0.2)}},
		API: &result.APICost{OpenWatches: 4, Requests: []result.Requests{
			{Verb: "update", Resource: "widgets", Subresource: "status", Status: 200, Count: int64(spent), BytesSent: int64(500 * spent)},
			{Verb: "get", Resource: "secrets", Status: 200, Count: int64(o.getsPerReconcile * spent)},
			{Verb: "list", Resource: "pods", Status: 200, Count: 10},
		}},
		Goroutines: put(".goroutine", encode([]string{profiles.Goroutines},
			stack("sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller[...]).processNextWorkItem", 10),
			stack("k8s.io/client-go/tools/cache.(*Reflector).watch", 190),
			stack("k8s.io/client-go/tools/cache.(*processorListener).run", 8*min(phase, 1)), // An informer that starts late.
			stack(module+"/widgets.watch", objects),
			stack("golang.org/x/net/http2.(*clientStream).doRequest", passing),
			stack(plantedFunc, o.goroutines+o.leakPerReconcile*after+o.leakPerObject*created))),
		Heap: put(".heap", encode([]string{profiles.AllocSpace, profiles.InuseSpace},
			stack("k8s.io/client-go/tools/cache.add", 1e7+1e4*after, int(live)), stack(plantedFunc, int(planted), int(planted)))),
		MemStats: put(".memstats", fmt.Appendf(nil, "# runtime.MemStats\n# HeapAlloc = %.0f\n", live+planted)),
	})
	speed := noise(0.2)
	for i := range ops {
		t.Operations = append(t.Operations, result.Operation{
			Phase: name, Kind: name + "-widget", Planned: float64(10*phase) + float64(i)/100,
			Latency: 0.1*speed*noise(0.5) + o.delay, Outcome: result.Converged,
		})
	}
	return after
}

func (o operator) scrape(reconciles int) []byte {
	page := fmt.Appendf(nil, "go_memstats_alloc_bytes_total %d\n", 1e7+1e4*reconciles)
	page = fmt.Appendf(page, "controller_runtime_reconcile_total{controller=\"quiet\",result=\"success\"} 0\n")
	if reconciles > 0 {
		page = fmt.Appendf(page, "controller_runtime_reconcile_total{controller=\"widget\",result=\"success\"} %d\n", reconciles)
		page = fmt.Appendf(page, "controller_runtime_reconcile_time_seconds_sum{controller=\"widget\"} %g\n", float64(reconciles)*(0.01+o.delay))
	}
	if o.failing {
		page = fmt.Appendf(page, "controller_runtime_reconcile_errors_total{controller=\"widget\"} %d\n", reconciles)
	}
	return page
}

func stack(function string, values ...int) profiles.Stack {
	s := profiles.Stack{Frames: []*profiles.Frame{{Function: function, File: "file.go", Line: 1}}}
	for _, v := range values {
		s.Values = append(s.Values, int64(v))
	}
	return s
}

func encode(types []string, stacks ...profiles.Stack) []byte {
	return must((&profiles.Profile{Types: types, Stacks: stacks}).Encode())
}

// everyPhase makes an edit of a change to each phase.
func everyPhase(change func(p *result.Phase)) func(*result.Trial, map[string][]byte) {
	return func(t *result.Trial, _ map[string][]byte) {
		for i := range t.Phases {
			change(&t.Phases[i])
		}
	}
}
