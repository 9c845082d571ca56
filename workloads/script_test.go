package workloads_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/workloads"
	"github.com/reconbench/reconbench/workloads/internal/builtin"
	"github.com/reconbench/reconbench/workloads/internal/plan"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// saved returns the path of a plan's file, and the plan that the file gives.
func saved(p *workloads.Plan) (string, *workloads.Plan) {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "saved.yaml")
	Expect(p.Save(path)).To(Succeed())
	s, err := workloads.Load(path, nil)
	Expect(err).NotTo(HaveOccurred())
	again, err := s.Plan(s.Seed())
	Expect(err).NotTo(HaveOccurred())
	return path, again
}

func entries(text string) string { return "phases:\n- name: a\n  entries:\n  - " + text }

const createWidget = `{create: widget, name: w, body: '{"apiVersion":"example.test/v1","kind":"Widget","metadata":{"name":"w"}}'}`

var _ = Describe("A plan as data", func() {
	var builtins []TableEntry
	for _, name := range builtin.Workloads() {
		builtins = append(builtins, Entry(name, name))
	}
	DescribeTable("is the same from its script, and from its file under any namespace prefix", func(name string) {
		p, err := planOf(name, brief(name), 7)
		Expect(err).NotTo(HaveOccurred())
		Expect(p.With(p.Script())).To(WithTransform(printed, Equal(printed(p))))
		path, again := saved(p)
		Expect(printed(again)).To(Equal(printed(p)))
		Expect(again).To(And(HaveField("Hash()", p.Hash()), HaveField("Seed", p.Seed), HaveField("CRDs", HaveLen(len(p.CRDs)))))

		bodies := func(path string, set map[string]string) (all []string) {
			s, err := spec.Load(path, set)
			Expect(err).NotTo(HaveOccurred())
			moved, err := plan.Under("trial-", s, 7)
			Expect(err).NotTo(HaveOccurred())
			for _, e := range operations(moved.Phases...) {
				all = append(all, string(e.Op.Body))
			}
			return all
		}
		Expect(bodies(path, nil)).To(And(Equal(bodies(name, brief(name))), ContainElement(ContainSubstring(`"trial-default"`))))
	}, builtins)

	It("keeps expectations, failOn and every fault of a hunt in its file", func() {
		p := mustPlan(widgets(`failOn: [violation, loop]
phases:
- name: a
  steps:
  - {write: timeout, when: {verb: create, resource: pods, stored: true}}
  - {subject: crash}
  - {watches: hold, resource: deployments.apps}
  - {watches: expire}
  - expect: {kind: Pod, name: default/a}
  - expect: {kind: Pod, atMost: 0}
  - expect: {kind: Pod, name: default/a, kept: true}
  - expect: {kind: Secret, name: default/a, field: data.password, changed: false}
  - expect: {kind: Secret, name: default/a, field: data.url, changed: true}
  - expect: {kind: Pod, name: default/a, field: spec.hostname, value: "$${007}"}`), nil)
		_, again := saved(p)
		Expect(again.FailOn).To(HaveExactElements("violation", "loop"))
		Expect(printed(again)).To(And(Equal(printed(p)), ContainSubstring("timeout write at stored create 1 of pods"), ContainSubstring("hold watches of deployments.apps"),
			ContainSubstring("Pod made by the subject: there is none"), ContainSubstring("Pod default/a: spec.hostname is ${007}")))
	})

	DescribeTable("refuses", func(entry, want string) {
		Expect(planOf(widgets(entries(entry)), nil, 1)).Error().To(MatchError(ContainSubstring(want)))
	},
		Entry("two checks in one expectation", "expect: {kind: Pod, atLeast: 1, atMost: 2}", "not both atLeast and atMost"),
		Entry("a resource for a kind", "expect: {kind: pods}", "such as Deployment"),
		Entry("a field of no object", "expect: {kind: Pod, field: spec.hostname}", "needs the object's name"),
		Entry("a Secret's value", "expect: {kind: Secret, name: a/b, field: data.key, value: c}", "conceals a Secret's values"),
		Entry("changed with no field", "expect: {kind: Pod, name: a/b, changed: true}", "changed needs a field"),
		Entry("a fault of a read", "{write: fail, when: {verb: get, resource: pods}}", "names a write"),
		Entry("a resource for a drop", "{watches: drop, resource: pods}", "only with watches: hold"),
	)

	It("keeps a parameter that is text, though it looks like something else", func() {
		for _, text := range []string{"2", "1.5", "true", "latest"} {
			path, _ := saved(mustPlan(widgets("params: {tag: latest}\n"+entries(createWidget)), map[string]string{"tag": text}))
			Expect(spec.Load(path, nil)).To(HaveField("Values", HaveKeyWithValue("tag", text)))
		}
	})

	It("expects an effect once a subject's CRD gives its set a rule", func() {
		path := filepath.Join(GinkgoT().TempDir(), "bare.yaml")
		const text = "{format: 1, objects: {w: {template: {apiVersion: example.test/v1, kind: Gadget}}}, phases: [{name: a, steps: [{create: w}]}]}"
		Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
		path, bare := saved(mustPlan(path, nil))
		Expect(bare.Unchecked).To(BeTrue())
		s, err := spec.Load(path, nil)
		Expect(err).NotTo(HaveOccurred())
		s.InferRules(mustPlan(widgets(entries(createWidget)), nil).CRDs)
		p, err := plan.Under("", s, 1)
		Expect(err).NotTo(HaveOccurred())
		Expect(operations(p.Phases...)).To(ConsistOf(HaveField("Op.Effect", true)))
	})

	It("keeps a rule that fails pods", func() {
		s, err := workloads.Load(widgets(step("pods: {selector: a=b, fail: true, exitCode: 42, delay: 1s}")), nil)
		Expect(err).NotTo(HaveOccurred())
		p, err := s.Plan(1)
		Expect(err).NotTo(HaveOccurred())
		_, again := saved(p)
		Expect(printed(again)).To(ContainSubstring("pods a=b fail with exit code 42 after 1s"))
	})

	It("keeps the largest seed", func() {
		p, err := planOf("mixed", brief("mixed"), math.MaxUint64)
		Expect(err).NotTo(HaveOccurred())
		_, again := saved(p)
		Expect(again).To(And(HaveField("Hash()", p.Hash()), HaveField("Seed", uint64(math.MaxUint64))))
	})

	It("keeps any text of a body as it is", func() {
		p := mustPlan(widgets(entries(createWidget)), nil)
		texts := rapid.SliceOfN(rapid.SampledFrom([]string{"$", "$${", "{ns}", "${ns}", "'", `\"`, `\n`, "#", ": ", "é", "\u2028", " "}), 0, 5)
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			script, text := p.Script(), ""
			for _, part := range texts.Draw(t, "text") {
				text += part
			}
			script[0].Entries = append(script[0].Entries, workloads.Entry{Op: &workloads.Op{Verb: "update", Set: "widget", Name: "w", Body: `{"note":"` + text + `"}`}})
			built, err := p.With(script)
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
			_, again := saved(built)
			NewWithT(t).Expect(printed(again)).To(Equal(printed(built)))
		})
	})

	It("can be cut down and given a fault, and leaves the first plan as it was", func() {
		p := mustPlan("mixed", nil)
		whole, script := printed(p), p.Script()[:3]
		script[2].Entries = slices.DeleteFunc(script[2].Entries, func(e workloads.Entry) bool { return e.Op == nil || e.Op.Verb != "update" })[:1]
		kill := workloads.Fault{Kind: fault.KillSubject, When: fault.Trigger{Verb: "update", Resource: "deployments.apps", Skip: 1}}
		script[2].Entries = slices.Insert(script[2].Entries, 0, workloads.Entry{Fault: &kill})
		script[2].Timeout = 7 * time.Second
		cut, err := p.With(script)
		Expect(err).NotTo(HaveOccurred())
		_, again := saved(cut)
		Expect(again.Phases).To(HaveExactElements(p.Phases[0], p.Phases[1], And(HaveField("Operations", 1), HaveField("Timeout", 7*time.Second))))
		Expect(again.Faults()).To(Equal([]workloads.Fault{kill}))
		Expect(printed(again)).To(ContainSubstring("kill subject at update 2 of deployments.apps"))
		Expect(printed(p)).To(Equal(whole))
	})

	It("names the entry of a script that has lost the create before it", func() {
		p := mustPlan("mixed", nil)
		Expect(p.With(p.Script()[2:])).Error().To(MatchError(MatchRegexp(`phase churn:\d+: there is no function default/\S+ to \w+ here: create it first`)))
		Expect(p.With(nil)).Error().To(MatchError(ContainSubstring("at least one phase")))
	})

	It("puts the entries of a large plan in a file beside it", func() {
		p := mustPlan("scale", nil)
		path, again := saved(p)
		Expect(again.Hash()).To(Equal(p.Hash()))
		Expect(filepath.Glob(filepath.Dir(path) + "/saved*")).To(WithTransform(func(files []string) int { return len(files) }, BeNumerically(">", 2)))
	})

	It("overwrites nothing, and leaves nothing when it cannot save", func() {
		dir := GinkgoT().TempDir()
		path := filepath.Join(dir, "taken.yaml")
		Expect(os.WriteFile(path, []byte("mine"), 0o600)).To(Succeed())
		Expect(mustPlan("testdata/widgets.yaml", nil).Save(path)).To(MatchError(os.ErrExist))
		Expect(os.ReadFile(path)).To(BeEquivalentTo("mine"))
		Expect(os.ReadDir(dir)).To(HaveLen(1))
	})

	DescribeTable("is refused, with the line, for", func(text, want string) {
		Expect(planOf(widgets(entries(text)), nil, 1)).Error().To(MatchError(And(MatchRegexp(`w\.yaml:[67]: `), ContainSubstring(want))))
	},
		Entry("an unknown set", "{delete: widgte, name: w}", `did you mean "widget"`),
		Entry("an object that does not exist", "{delete: widget, name: w}", "create it first"),
		Entry("a second create", createWidget+"\n  - "+createWidget, "creates a second Widget named w"),
		Entry("a body that is no JSON", "{create: widget, name: w, body: 'a: b'}", "as JSON text"),
		Entry("a body of another object", `{create: widget, name: w, body: '{"kind":"Pod"}'}`, "body must be a Widget of example.test/v1 that is named w"),
		Entry("time that runs backwards", "{wait: true, at: 2s}\n  - {settle: true, at: 1s}", "1s is before 2s"),
		Entry("a trigger with no resource", "{subject: kill, when: {verb: create}}", "resource"),
		Entry("a trigger on a kind", "{subject: kill, when: {resource: Deployment}}", "plural in lower case"),
		Entry("a trigger on an unknown verb", "{subject: kill, when: {resource: pods, verb: post}}", "post"),
		Entry("a start that waits for a request", "{subject: start, when: {resource: pods}}", "sends no request"),
	)
})
