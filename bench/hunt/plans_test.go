package hunt

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
)

var _ = Describe("The small form", func() {
	told := func(s *story) (steps []string) {
		for _, step := range s.steps {
			for _, op := range step.ops {
				steps = append(steps, nameOf(op)+" "+retag(op.Name, ""))
			}
		}
		return steps
	}
	var mixed [][]string
	BeforeEach(func() {
		mixed = nil
		for _, s := range storiesOf(bench.Options{Plan: planOf("mixed")}) {
			mixed = append(mixed, told(s))
		}
	})

	It("re-creates each variant of object, after what it needs", func() {
		Expect(mixed).To(ContainElements(
			[]string{"create-environment env-0", "create-configmap settings", "create-secret credentials",
				"create-function fn-0", "delete-function fn-0", "create-function fn-0", "delete-function fn-0"},
			[]string{"create-configmap settings", "create-secret credentials", // A container Function has no Environment.
				"create-function fn-1", "delete-function fn-1", "create-function fn-1", "delete-function fn-1"},
		))
	})

	It("changes an object that others name while they exist", func() {
		Expect(mixed).To(ContainElement([]string{
			"create-environment env-0", "create-secret credentials", "create-configmap settings",
			"create-function fn-0", "create-function fn-1", "create-function fn-2", "update-configmap settings",
		}))
	})

	It("has every kind of operation of the workload", func() {
		var kinds []string
		for _, s := range storiesOf(bench.Options{Plan: planOf("mixed")}) {
			kinds = append(kinds, operations(s.steps)...)
		}
		for _, phase := range planOf("mixed").Script() {
			for _, e := range phase.Entries {
				if e.Op != nil {
					Expect(kinds).To(ContainElement(nameOf(*e.Op)))
				}
			}
		}
	})
})

var _ = Describe("The points", func() {
	ids := func(attempts []*attempt) (ids []string) {
		for _, a := range attempts {
			ids = append(ids, a.id)
		}
		return ids
	}

	It("name a write only if every clean run has it, and its object only if they all call it the same", func() {
		write := func(resource, name string) history.Request {
			return history.Request{Verb: "create", Resource: resource, Name: name, Status: 201, Changed: true}
		}
		Expect(steadyWrites([][]history.Request{
			{write("pods", "a1"), write("services", "web"), write("pods", "a2"), write("secrets", "rare")},
			{write("services", "web"), write("pods", "b1"), write("pods", "b2")},
		})).To(HaveExactElements(
			fault.Trigger{Verb: "create", Resource: "pods", Stored: true},
			fault.Trigger{Verb: "create", Resource: "services", Name: "web", Stored: true},
			fault.Trigger{Verb: "create", Resource: "pods", Skip: 1, Stored: true},
		))
	})

	It("stand once for an operation that several stories have", func() {
		attempts, pruned := singles(learnedStories(greeter()), []result.FaultKind{result.FaultCrash}, 1)
		var writes []string
		for _, a := range attempts {
			writes = append(writes, a.faults()[0].Write)
		}
		Expect(writes).To(ConsistOf("create secrets", "create claims data", "create deployments web", "update deployments web", "delete deployments web"))
		Expect(writes[:2]).To(ConsistOf("create secrets", "create claims data"), "work that is half done comes first")
		Expect(pruned).To(BeNumerically(">=", 8))
	})

	It("stand once for operations that set the same fields with the same writes, and for no others", func() {
		stories := append(learnedStories(greeter()), learnedStories(greeter())[1])
		stories[2].steps[1].ops[0].Kind, stories[2].object.Variant = "rename", "another"
		updates := func() []*attempt {
			attempts, _ := singles(stories, []result.FaultKind{result.FaultCrash}, 1)
			return lists.Filter(attempts, func(a *attempt) bool { return a.points[0].write.Verb == "update" })
		}
		Expect(stories[2].clean[1].fields).To(ConsistOf("Deployment spec.image"))
		Expect(updates()).To(HaveLen(1))
		stories[2].clean[1].fields = []string{"Deployment spec.replicas"}
		Expect(updates()).To(HaveLen(2))
	})

	It("stand once for writes to objects that differ only in a number", func() {
		s := learnedStories(greeter())[0]
		s.clean = s.clean[:1]
		s.clean[0].writes = lists.Map([]string{"web-0", "web-1", "web-2", "db-0"}, func(name string) fault.Trigger { return fault.Trigger{Resource: "pods", Name: name} })
		attempts, _ := singles([]*story{s}, []result.FaultKind{result.FaultCrash}, 1)
		Expect(lists.Map(attempts, func(a *attempt) string { return a.points[0].write.Name })).To(ConsistOf("web-0", "db-0"))
	})

	It("do not keep the subject from making a child that the next step changes", func() {
		stories, changes := learnedStories(planOf("drift")), 0
		for _, s := range stories {
			for _, p := range s.points() {
				if op := s.steps[p.to].ops[0]; op.Child != "" || op.Mutation != "" && op.Body == "" {
					Expect(p.from).To(Equal(p.to), "%+v", p.describe(s))
					changes++
				}
			}
		}
		Expect(changes).To(BeNumerically(">", 0))
	})

	It("are in the same order for the same seed, and the same ones for another", func() {
		order := func(seed uint64) []string {
			attempts, _ := singles(learnedStories(greeter()), result.FaultKinds(), seed)
			return append(ids(attempts), ids(pairs(attempts, seed))...)
		}
		first, other := order(1), order(2)
		Expect(order(1)).To(Equal(first))
		Expect(other).NotTo(Equal(first))
		Expect(slices.Sorted(slices.Values(other))).To(Equal(slices.Sorted(slices.Values(first))))
		Expect(slices.Compact(slices.Sorted(slices.Values(first)))).To(HaveLen(len(first)))
	})

	It("all give a plan, alone and in pairs, that ends each of its faults", func() {
		plan := greeter()
		attempts, _ := singles(learnedStories(plan), result.FaultKinds(), 1)
		var kinds []result.FaultKind
		for _, a := range append(attempts, pairs(attempts, 1)...) {
			kinds = append(kinds, a.points[0].kind)
			lasting := slices.DeleteFunc(slices.Clone(a.points), point.atWrite)
			Expect(must(plan.With(a.scenario(time.Second, time.Minute).script())).Faults()).To(HaveLen(len(a.points)+len(lasting)), "%+v", a.faults())
		}
		Expect(kinds).To(ContainElements(result.FaultKinds()))
	})
})
