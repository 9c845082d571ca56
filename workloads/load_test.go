package workloads_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/workloads"
)

func step(text string) string { return "phases:\n- name: a\n  steps:\n  - " + text }

func rule(text string) string { return "objects:\n  widget:\n    rules:\n      fine: " + text }

var _ = Describe("Load", func() {
	DescribeTable("names the file, the line and the cause of a mistake",
		func(text string, line int, cause string) {
			_, err := workloads.Load(widgets(text), nil)
			Expect(err).To(MatchError(And(ContainSubstring("w.yaml:%d: ", line), ContainSubstring(cause))))
		},
		Entry("a key", "parms: {}", 3, `did you mean "params"`),
		Entry("a step", step("craete: widget"), 6, `did you mean "create"`),
		Entry("an object", step("create: widgit"), 6, `did you mean "widget"`),
		Entry("a mutation", step("{update: widget, mutation: defase}"), 6, `did you mean "deface"`),
		Entry("a child", step("{delete: widget, child: pag}"), 6, `did you mean "page"`),
		Entry("a key of another step", step("{create: widget, mix: {update: 1}}"), 6, `beside create: unknown key "mix"`),
		Entry("a rate for settled arrivals", step("{create: widget, rate: 1, arrivals: settled}"), 6, "take no rate"),
		Entry("settled arrivals side by side", step("together: [[{create: widget, arrivals: settled}]]"), 6, "inside together"),
		Entry("a value", step("{create: widget, rate: 1, arrivals: poison}"), 6, `did you mean "poisson"`),
		Entry("a parameter in an expression", step("{create: widget, count: '${params.widget}'}"), 6, `did you mean "params.widgets"`),
		Entry("a zero rate", step("{create: widget, rate: 0}"), 6, "rate must be from"),
		Entry("a negative rate", step("{create: widget, rate: -1}"), 6, "rate must be from"),
		Entry("an infinite rate", step("{create: widget, rate: .inf}"), 6, "a finite number"),
		Entry("a rate that is no number", step("{create: widget, rate: '${0.0 / 0.0}'}"), 6, "a finite number"),
		Entry("an empty mix", step("{churn: widget, count: 1, mix: {update: 0}}"), 6, "a weight above 0"),
		Entry("shares above 1", step("api: {conflicts: 0.6, errors: 0.6}"), 6, "more than 1"),
		Entry("a selector", step("pods: {selector: 'a in'}"), 6, "unable to parse"),
		Entry("pods that fail and never start", step("pods: {fail: true, never: true}"), 6, "not both"),
		Entry("an exit code with no failure", step("pods: {exitCode: 3}"), 6, "needs fail: true"),
		Entry("an exit code of success", step("pods: {fail: true, exitCode: 0}"), 6, "exitCode must be from"),
		Entry("a settle in a track", step("together: [[{settle: true}]]"), 6, "inside together"),
		Entry("a routine that runs itself", "routines:\n  a: [{run: a}]\nphases: [{name: a}]", 4, "runs itself"),
		Entry("a phase named all", "phases: [{name: all, steps: []}]", 3, "is taken"),
		Entry("a phase named like a path", "phases: [{name: ../a, steps: []}]", 3, "lower-case letters"),
		Entry("CEL syntax", rule("self.spec ==="), 6, "Syntax error"),
		Entry("a CEL name", rule("size(children.pages) == 1"), 6, `did you mean "children.page"`),
		Entry("a rule that is no condition", rule("1 + 1"), 6, "true or false"),
		Entry("a costly rule", rule(strings.Repeat("self.spec.all(x, ", 7)+"x == 1"+strings.Repeat(")", 7)), 6, "may cost more than the limit"),
		Entry("a condition on a whole patch", "objects: {widget: {mutations: {some: {patch: {$if: index == 0, spec: {size: 2}}}}}}", 3, "cannot leave out a whole patch"),
		Entry("an open ${", "question: ${params.rate", 3, "no closing }"),
		Entry("a missing CRD file", "crds: [nowhere.yaml]", 3, "nowhere.yaml"),
	)

	DescribeTable("leaves to Plan the mistakes that only planning shows",
		func(text, cause string) {
			_, err := planOf(widgets(text), nil, 1)
			Expect(err).To(MatchError(And(ContainSubstring("w.yaml:"), ContainSubstring(cause))))
		},
		Entry("churn with no objects", step("{churn: widget, count: 1, mix: {update: 1}}"), "no widget is left"),
		Entry("a start of a running subject", step("subject: start"), "is running here"),
		Entry("a name used twice", "objects: {widget: {template: {metadata: {name: same}}}}\n"+step("{create: widget, count: 2}"), "a second Widget named same"),
		Entry("a name that is a path", "objects: {widget: {template: {metadata: {name: a/b}}}}", "not a valid name"),
		Entry("an update that changes nothing", "objects: {widget: {template: {spec: {size: 1}}}}\n"+step("create: widget\n  - update: widget"), "changes nothing"),
		Entry("too many bytes", "objects: {widget: {template: {spec: {theme: "+strings.Repeat("x", 9000)+"}}}}\n"+step("{create: widget, count: 90000}"), "limit of 128 MiB"),
	)

	DescribeTable("leaves to Plan the limits on its size, which name the line",
		func(text string, line int, cause string) {
			_, err := planOf(widgets(text), nil, 1)
			Expect(err).To(MatchError(And(ContainSubstring("w.yaml:%d: ", line), ContainSubstring(cause))))
		},
		Entry("a step of years", step("{create: widget, count: 90000, rate: 0.001}"), 6, "over the limit of 24h"),
		Entry("too many objects", step("{create: widget, count: 200001}"), 6, "limit of 200000 objects"),
		Entry("too many operations", step("{create: widget, count: 9}\n  - {churn: widget, count: 499999, mix: {update: 1}}"), 7, "limit of 500000 operations"),
	)

	It("refuses routines that multiply", func() {
		text := "phases: [{name: r30}]\nroutines:\n  r0: []\n"
		for i := range 30 {
			text += fmt.Sprintf("  r%d: [{run: r%d}, {run: r%[2]d}]\n", i+1, i)
		}
		Expect(workloads.Load(widgets(text), nil)).Error().To(MatchError(ContainSubstring("limit of 2000 steps")))
	})

	It("refuses a later format before looking at its keys, and a file that extends itself", func() {
		Expect(workloads.Load(write("novel: 1\nformat: 2"), nil)).Error().To(MatchError(ContainSubstring("w.yaml:2: this reconbench reads format 1, not 2")))
		Expect(workloads.Load(write("format: 1\nextends: w.yaml"), nil)).Error().To(MatchError(ContainSubstring("circle")))
	})

	It("lists the valid workloads and parameters", func() {
		Expect(workloads.Load("mixd", nil)).Error().To(MatchError(And(ContainSubstring(`did you mean "mixed"`), ContainSubstring("drift"))))
		Expect(workloads.Load("mixed", map[string]string{"fns": "1"})).Error().To(MatchError(ContainSubstring("environments, functions")))
		for _, rate := range []string{"fast", "NaN", "+Inf", "0", "-3"} {
			Expect(workloads.Load("mixed", map[string]string{"rate": rate})).Error().To(MatchError(ContainSubstring("rate must be")))
		}
	})

	It("keeps a parameter's value as text, whatever it holds", func() {
		path := widgets("params: {text: plain}\nobjects: {widget: {template: {spec: {theme: '${params.text}', note: '$${kept} ${params.text}'}}}}")
		plan := mustPlan(path, map[string]string{"text": "{a: [b]}\nsize: ${index}"})
		Expect(printed(plan)).To(ContainSubstring(`"spec":{"note":"${kept} {a: [b]}\nsize: ${index}","size":1,"theme":"{a: [b]}\nsize: ${index}"}`))
	})

	It("reads quoted parameters as numbers, unless that would lose something", func() {
		path := widgets(`params: {widgets: "2", v: "1.10"}` + "\nobjects: {widget: {template: {spec: {size: '${params.widgets + 1}', theme: '${params.v}'}}}}")
		Expect(printed(mustPlan(path, nil))).To(ContainSubstring(`"spec":{"size":3,"theme":"1.10"}`))
	})

	It("merges over what it extends, and removes with null", func() {
		plan := mustPlan(widgets("objects: {widget: {template: {spec: {theme: null, extra: {$if: index == 1, a: b}}}}}"), nil)
		Expect(printed(plan)).To(And(ContainSubstring(`"widget-0"},"spec":{"size":1}}`), ContainSubstring(`"widget-1"},"spec":{"extra":{"a":"b"},"size":1}}`)))
		Expect(plan.CRDs).To(HaveLen(2), "found from the folder of the file that names them")
	})

	It("lets a user's file extend a built-in workload", func() {
		plan := mustPlan(write("format: 1\nextends: mixed\nparams: {functions: 6}"), nil)
		Expect(plan.Params).To(HaveKeyWithValue("functions", "6"))
		Expect(plan.CRDs).To(HaveLen(2))
	})

	It("reads CRDs from a folder", func() {
		path := write("format: 1\ncrds: [.]\nphases: [{name: a, steps: []}]")
		crds, err := os.ReadFile("testdata/crds.yaml")
		Expect(err).NotTo(HaveOccurred())
		Expect(os.WriteFile(filepath.Join(filepath.Dir(path), "crds.yml"), append([]byte("\ufeff"), crds...), 0o600)).To(Succeed())
		Expect(mustPlan(path, nil).CRDs).To(HaveLen(2))
	})

	DescribeTable("is unchecked only with no rule and no status.observedGeneration",
		func(crds, apiVersion, kind string, unchecked bool) {
			text := "format: 1\ncrds: [%s]\nobjects: {thing: {template: {apiVersion: %s, kind: %s}}}\n" + step("create: thing")
			Expect(mustPlan(write(fmt.Sprintf(text, crds, apiVersion, kind)), nil).Unchecked).To(Equal(unchecked))
		},
		Entry(nil, "TESTDATA/crds.yaml", "example.test/v1", "Gadget", false),
		Entry(nil, "TESTDATA/crds.yaml", "example.test/v1", "Widget", true),
		Entry(nil, "", "apps/v1", "Deployment", false),
		Entry(nil, "", "v1", "ConfigMap", true),
	)

	It("infers the default rule from a subject's CRDs", func() {
		spec, err := workloads.Load(write("format: 1\nobjects: {thing: {template: {apiVersion: example.test/v1, kind: Gadget}}}\n"+step("create: thing")), nil)
		Expect(err).NotTo(HaveOccurred())
		Expect(spec.Plan(1)).To(HaveField("Unchecked", true))
		spec.InferRules(mustPlan("testdata/widgets.yaml", nil).CRDs)
		Expect(spec.Plan(1)).To(HaveField("Unchecked", false))
	})
})
