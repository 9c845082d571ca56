package workloads_test

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/workloads"
	"github.com/reconbench/reconbench/workloads/internal/plan"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// expand gives the inside of a plan.
func expand(path string, set map[string]string, seed uint64) *plan.Plan {
	GinkgoHelper()
	s, err := spec.Load(path, set)
	Expect(err).NotTo(HaveOccurred())
	p, err := plan.New(s, seed)
	Expect(err).NotTo(HaveOccurred())
	return p
}

func operations(phases ...plan.Phase) []plan.Entry {
	var entries []plan.Entry
	for _, phase := range phases {
		entries = append(entries, phase.Entries...)
	}
	return slices.DeleteFunc(entries, func(e plan.Entry) bool { return e.Op == nil })
}

func churn(options string) []plan.Entry {
	text := "phases:\n- {name: a, steps: [{create: widget, count: 20}]}\n- {name: b, steps: [{churn: widget, mix: {update: 1}, " + options + "}]}"
	return operations(expand(widgets(text), nil, 1).Phases[1])
}

var _ = Describe("Plan", func() {
	It("is the same for the same seed, byte for byte", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			seed := rapid.Uint64().Draw(t, "seed")
			set := map[string]string{
				"functions":  strconv.Itoa(rapid.IntRange(1, 6).Draw(t, "functions")),
				"operations": strconv.Itoa(rapid.IntRange(0, 12).Draw(t, "operations")),
				"rate":       fmt.Sprint(rapid.Float64Range(0.1, 1000).Draw(t, "rate")),
				"arrivals":   rapid.SampledFrom([]string{"steady", "poisson", "burst"}).Draw(t, "arrivals"),
				"hot":        fmt.Sprint(rapid.Float64Range(0, 1).Draw(t, "hot")),
			}
			var texts [2]string
			for i := range texts {
				p, err := planOf("function-churn", set, seed)
				NewWithT(t).Expect(err).NotTo(HaveOccurred())
				texts[i] = printed(p)
			}
			NewWithT(t).Expect(texts[0]).To(Equal(texts[1]))
		})
	})

	It("is the same on every platform, and differs by seed and by rule", func() {
		text := step("{create: widget, count: 5}\n  - {churn: widget, count: 50, rate: 7, arrivals: poisson, hot: {share: 0.3}, mix: {update: 3, create: 1, delete: 1}}")
		first := mustPlan(widgets(text), nil)
		Expect(first.Hash()).To(Equal("ac14f763a9f010de8f902648fe2faa8198ff38413feebbd652d3fd192d9210df"))
		Expect(planOf(widgets(text), nil, 2)).To(HaveField("Hash()", Not(Equal(first.Hash()))))
		Expect(mustPlan(widgets(text+"\n"+rule("true")), nil).Hash()).NotTo(Equal(first.Hash()))
	})

	It("only acts on objects that exist, in order of time, even across tracks", func() {
		mix := "{churn: widget, count: 20, rate: 9, arrivals: poisson, mix: {update: 4, create: 3, delete: 2, recreate: 1}}"
		s, err := spec.Load(widgets(step("{create: widget, count: 15}\n  - together: [["+mix+"], ["+mix+"], [{update: widget, rate: 5}]]")), nil)
		Expect(err).NotTo(HaveOccurred())
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			g := NewWithT(t)
			p, err := plan.New(s, rapid.Uint64().Draw(t, "seed"))
			g.Expect(err).NotTo(HaveOccurred())
			exists, last := map[*plan.Object]bool{}, time.Duration(0)
			for _, e := range operations(p.Phases...) {
				g.Expect(e.At).To(BeNumerically(">=", last))
				g.Expect(exists[e.Op.Object]).To(Equal(e.Op.Verb != spec.Create))
				exists[e.Op.Object], last = e.Op.Verb != spec.Delete, e.At
			}
		})
	})

	It("spaces arrivals as asked", func() {
		times := func(entries []plan.Entry) (all []time.Duration) {
			for _, e := range entries {
				all = append(all, e.At/time.Millisecond)
			}
			return all
		}
		Expect(times(churn("count: 3"))).To(Equal([]time.Duration{0, 0, 0}))
		Expect(times(churn("count: 3, rate: 4"))).To(Equal([]time.Duration{0, 250, 500}))
		Expect(times(churn("count: 5, rate: 4, arrivals: burst, burst: 2"))).To(Equal([]time.Duration{0, 0, 500, 500, 1000}))

		// Of exponential gaps, 1 - 1/e are shorter than the mean.
		poisson, short := times(churn("count: 2000, rate: 1, arrivals: poisson")), 0
		for i := range poisson[1:] {
			if poisson[i+1]-poisson[i] < 1000 {
				short++
			}
		}
		Expect(float64(short) / 2000).To(BeNumerically("~", 0.632, 0.04))
	})

	It("sends the hot share to the hot objects", func() {
		entries := churn("count: 1000, hot: {share: 0.8, objects: 2}")
		hot := slices.DeleteFunc(entries, func(e plan.Entry) bool { return e.Op.Object.ID >= 2 })
		Expect(len(hot)).To(BeNumerically("~", 800, 50))
	})

	It("gives mixed its five phases, and its churn exactly the stated shares", func() {
		var names []string
		for _, phase := range mustPlan("mixed", nil).Phases {
			names = append(names, phase.Name)
		}
		Expect(names).To(Equal([]string{"idle", "populate", "churn", "rollout", "drain"}))
		for seed := range uint64(5) {
			kinds := map[string]int{}
			for _, e := range operations(expand("mixed", nil, seed).Phases[2]) {
				kinds[e.Op.Kind]++
				Expect(e.At).To(BeNumerically("<", 5*time.Second))
			}
			Expect(kinds).To(Equal(map[string]int{"update-function": 45, "create-function": 6, "delete-function": 6, "switch-function": 3}))
		}
	})

	It("expects no effect of poolmgr Functions, whose share is a parameter", func() {
		effects := map[bool]int{}
		for _, e := range operations(expand("mixed", map[string]string{"functions": "100", "poolmgr": "48"}, 1).Phases[1]) {
			if e.Op.Kind == "create-function" {
				effects[e.Op.Effect]++
			}
		}
		Expect(effects).To(Equal(map[bool]int{true: 4, false: 96}))
	})

	It("lists its faults", func() {
		Expect(mustPlan("mixed", nil).Faults()).To(BeEmpty())
		Expect(mustPlan("restart", nil).Faults()).To(Equal([]workloads.Fault{
			{Kind: fault.RestartSubject}, {Kind: fault.KillSubject}, {Kind: fault.StartSubject},
		}))
		Expect(mustPlan("flaky-api", nil).Faults()).To(ContainElements(
			workloads.Fault{Kind: fault.DropWatches},
			workloads.Fault{Kind: fault.DisturbAPI, API: fault.API{Conflicts: 0.05, Throttles: 0.05, Errors: 0.05}},
		))
	})
})
