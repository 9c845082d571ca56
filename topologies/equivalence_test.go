package topologies_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/topologies"
	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

const planSteps = 14

// playRandomPlan makes the same valid changes for the same seed, settling after each.
func playRandomPlan(s *subject, seed uint64) {
	GinkgoHelper()
	random := rand.New(rand.NewPCG(seed, 0))
	types := []v1.ExecutorType{poolmgr, newdeploy, container}
	in := createInputs()
	envs := []*v1.Environment{in.env, create(environment("second"))}
	fns := []*v1.Function{create(function("a", poolmgr)), create(function("b", newdeploy)), create(function("c", container))}
	s.settle()
	// Every kind of step comes once before any comes again.
	const kinds = 10
	order := slices.Concat(random.Perm(kinds), random.Perm(kinds))
	for step, kind := range order[:planSteps] {
		i, n, tag := random.IntN(len(fns)), random.IntN(6), fmt.Sprint("v", step)
		editFunction := func(change func(*v1.Function)) { edit(fns[i], change) }
		[kinds]func(){
			func() { fns = append(fns, create(function(tag, types[n%3]))) },
			func() { remove(fns[i]); fns = slices.Delete(fns, i, i+1) },
			func() {
				editFunction(func(f *v1.Function) { strategy(f).ExecutorType = types[(slices.Index(types, f.Executor())+1+n%2)%3] })
			},
			func() {
				editFunction(func(f *v1.Function) {
					f.Spec.Package.FunctionName, f.Spec.PodSpec.Containers[0].Image = tag, "example.invalid/"+tag
				})
			},
			func() { editFunction(func(f *v1.Function) { strategy(f).MinScale, strategy(f).MaxScale = n%3, 2+n }) },
			func() { editFunction(func(f *v1.Function) { f.Spec.Environment.Name = "second" }) },
			func() { editFunction(func(f *v1.Function) { f.Spec.Secrets = nil }) },
			func() { edit(envs[n%2], func(e *v1.Environment) { e.Spec.Runtime.Image = "example.invalid/" + tag }) },
			func() { edit(envs[n%2], func(e *v1.Environment) { e.Spec.Poolsize = 3 - e.Spec.Poolsize }) },
			func() { touch([]client.Object{in.settings, in.token}[n%2]) },
		}[kind]()
		s.settle()
	}
}

// endState returns the executor's objects in full, less what differs between any two runs: UIDs, versions, addresses
// and the metadata in the fetcher's request. Settling has checked the version sums.
func endState() []string {
	volatile := regexp.MustCompile(`([0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-)?[0-9a-f]{4}-[0-9a-f]{12}|FunctionMetadata.*?envVersion|_COUNT","value":"\d+`)
	var state []string
	add := func(obj client.Object, spec any) {
		text, err := json.Marshal([]any{obj.GetNamespace(), obj.GetLabels(), obj.GetOwnerReferences(), spec})
		Expect(err).NotTo(HaveOccurred())
		state = append(state, volatile.ReplaceAllString(string(text), "*"))
	}
	made := client.HasLabels{"executorType"}
	for _, d := range deployments(made) {
		add(d, d.Spec)
	}
	for _, s := range services(made) {
		add(s, []any{s.Spec.Type, s.Spec.Ports, s.Spec.Selector})
	}
	for _, h := range hpas(made) {
		add(h, h.Spec)
	}
	slices.Sort(state)
	return state
}

var _ = Describe("a fault-free plan", func() {
	expectSameEndState := func(names []string, play func(*subject)) {
		GinkgoHelper()
		var reference []string
		for _, name := range names {
			By(name)
			s := start(name)
			play(s)
			if reference == nil {
				reference = endState()
			}
			Expect(endState()).To(Equal(reference), name)
			s.stop()
			emptyCluster()
		}
	}

	It("that is random ends in the same state on every topology of the executor", func() {
		var names []string
		for _, topology := range topologies.List() {
			if !strings.HasPrefix(topology.Name, "triggers-") {
				names = append(names, topology.Name)
			}
		}
		expectSameEndState(names, func(s *subject) { playRandomPlan(s, planSeed()) })
	})

	It("that moves a Function to another Environment and then scales it leaves the same labels on the design", func() {
		expectSameEndState([]string{"rfc0004", "rfc0004-design"}, func(s *subject) {
			createInputs()
			create(environment("second"))
			fn := create(function("a", newdeploy))
			s.settle()
			edit(fn, func(f *v1.Function) { f.Spec.Environment.Name = "second" })
			s.settle()
			edit(fn, func(f *v1.Function) { strategy(f).MaxScale++ })
			s.settle()
		})
	})
})

// planSeed is fixed, so that a run can be repeated. RECONBENCH_PLAN_SEED tries another plan.
func planSeed() uint64 {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("RECONBENCH_PLAN_SEED"), "1798185396"), 10, 64)
	Expect(err).NotTo(HaveOccurred())
	return seed
}
