package analysis_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
)

func flame(s *result.Summary, metric, phase string) result.Flame {
	GinkgoHelper()
	i := slices.IndexFunc(s.Flames, func(f result.Flame) bool { return f.Metric == metric && f.Phase == phase })
	Expect(i).NotTo(Equal(-1), "no call tree of %s at %s", metric, phase)
	return s.Flames[i]
}

// calls makes a stack of functions, outermost first, that has allocated and still holds some bytes.
func calls(bytes int64, functions ...string) profiles.Stack {
	s := profiles.Stack{Values: []int64{bytes, bytes}}
	for _, function := range slices.Backward(functions) {
		s.Frames = append(s.Frames, &profiles.Frame{Function: function})
	}
	return s
}

func withHeap(stacks ...profiles.Stack) operator {
	heap := encode([]string{profiles.AllocSpace, profiles.InuseSpace}, stacks...)
	return operator{edit: func(_ *result.Trial, captures map[string][]byte) { captures["populate.heap"] = heap }}
}

var _ = Describe("Call trees", func() {
	run := func(trials int, sides ...operator) *result.Summary {
		return summarize(record(GinkgoT().TempDir(), 1, trials, sides...))
	}
	planted := func(values ...float64) result.Frame { return result.Frame{Function: plantedFunc, Values: values} }

	It("show what was planted, add up to the goroutines counted, and stay out of summary.json", func() {
		s := run(2, operator{}, operator{goroutines: 7, retained: 4e5, loaded: 6e5})
		goroutines := flame(s, "goroutines/total", "populate")
		Expect(goroutines.Trials).To(Equal([]int{2, 2}))
		Expect(goroutines.Root.Children).To(ContainElement(planted(0, 7)))
		Expect(goroutines.Root.Values[1]).To(Equal(*value(s, "goroutines/total", "populate", 1).Median))
		Expect(flame(s, "heap/live", "populate").Root.Children).To(ContainElement(planted(0, 1e6)))
		allocated := flame(s, "heap/allocated", "all")
		Expect(allocated.Root.Children).To(ContainElement(planted(0, 6e5)), "start-up is left out, as from the figure")
		Expect(allocated.Own).To(ContainElement(planted(0, 6e5)))
		Expect(json.Marshal(s)).NotTo(ContainSubstring("Root"))
	})

	It("count the allocations of each process once, and mark a side with no profile", func() {
		restarts := operator{loaded: 1e6, edit: func(t *result.Trial, _ map[string][]byte) {
			t.Phases[0].Goroutines, t.Phases[2].Heap, t.Phases[3].Spans[0].First = "", "", ""
		}}
		s := run(1, operator{}, restarts)
		Expect(flame(s, "heap/allocated", "all").Root.Children).To(ContainElement(planted(0, 2e6)))
		Expect(flame(s, "goroutines/total", "idle").Trials).To(Equal([]int{1, 0}))
	})

	It("match frames across builds, and leave a tiny one in its caller", func() {
		s := run(1,
			withHeap(calls(9000, "runtime.main", "main.run", "main.run.func1", "main.fill"), calls(1, "main.run", "main.tiny")),
			withHeap(calls(5000, "main.run.func2", "main.fill", "runtime.malg"), calls(4000, "runtime/pprof.writeHeap")))
		Expect(flame(s, "heap/live", "populate").Root).To(Equal(result.Frame{Values: []float64{9001, 5000}, Children: []result.Frame{
			{Function: "main.run", Values: []float64{9001, 5000}, Children: []result.Frame{{Function: "main.fill", Values: []float64{9000, 5000}}}},
		}}))
	})

	It("list functions by their own amounts, over callers too small to draw, and with their calls of the standard library", func() {
		after := []profiles.Stack{calls(1e6, "main.new", "main.moved")}
		for i := range 4 {
			after = append(after, calls(500, fmt.Sprint("main.caller", i), "main.cause", "bytes.Repeat"))
		}
		f := flame(run(1, withHeap(calls(1e6, "main.old", "main.moved")), withHeap(after...)), "heap/live", "populate")
		Expect(f.Root.Children).To(HaveLen(2))
		Expect(f.Own).To(Equal([]result.Frame{{Function: "main.cause", Values: []float64{0, 2000}}, {Function: "main.moved", Values: []float64{1e6, 1e6}}}))
	})

	It("stay bounded, and lose no byte", func() {
		random, total := rand.New(rand.NewPCG(1, 1)), 0.0
		stacks := make([]profiles.Stack, 500)
		for i := range stacks {
			functions := make([]string, 30)
			for depth := range functions {
				functions[depth] = fmt.Sprintf("main.f%d_%d", depth, random.IntN(4))
			}
			stacks[i] = calls(1+random.Int64N(1000), functions...)
			total += float64(stacks[i].Values[0])
		}
		var count func(result.Frame) int
		count = func(f result.Frame) int {
			frames, own := 1, f.Values[0]
			for _, child := range f.Children {
				frames, own = frames+count(child), own-child.Values[0]
			}
			Expect(own).To(BeNumerically(">=", 0))
			return frames
		}
		root := flame(run(1, withHeap(stacks...)), "heap/live", "populate").Root
		Expect(root.Values).To(Equal([]float64{total}))
		Expect(count(root)).To(And(BeNumerically(">", 100), BeNumerically("<=", 2000)))
	})
})
