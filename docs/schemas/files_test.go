package schemas_test

import (
	"os"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/workloads"
)

func load(kind, text string) (err error) {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "file.yaml")
	Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	switch kind {
	case "subject":
		_, err = bench.LoadSubject(path)
	case "gate":
		_, err = bench.LoadGate(path, &workloads.Plan{})
	default:
		_, err = workloads.Load(path, nil)
	}
	return err
}

// kindOf tells a file's kind from a key that only that kind has at the top.
func kindOf(text []byte) string {
	for _, kind := range [][2]string{{"topology", "topology"}, {"subject", "run|processes"}, {"gate", "budgets|informational"}, {"workload", "phases|objects|extends"}} {
		if regexp.MustCompile("(?m)^(" + kind[1] + "):").Match(text) {
			return kind[0]
		}
	}
	return ""
}

var _ = Describe("The schemas", func() {
	It("accept every built-in and example file", func() {
		seen := map[string]int{}
		for _, pattern := range []string{
			"workloads/internal/builtin/*/*.yaml", "workloads/testdata/*.yaml", "examples/*/*.yaml", "examples/*/.reconbench/*.yaml", ".reconbench/*.yaml",
			"topologies/builtin/*.yaml",
		} {
			paths, err := filepath.Glob(filepath.Join(repository, pattern))
			Expect(err).NotTo(HaveOccurred())
			for _, path := range paths {
				text, err := os.ReadFile(path)
				Expect(err).NotTo(HaveOccurred())
				if kind := kindOf(text); kind != "" {
					seen[kind]++
					Expect(validate(kind, string(text))).To(Succeed(), path)
				}
			}
		}
		Expect(seen["workload"]).To(BeNumerically(">", 10))
		Expect(seen["topology"]).To(BeNumerically(">", 10))
	})

	It("accept every built-in workload's plan, once it is saved", func() {
		builtins, err := workloads.Builtins()
		Expect(err).NotTo(HaveOccurred())
		Expect(builtins).NotTo(BeEmpty())
		for _, builtin := range builtins {
			small := map[string]string{}
			if builtin.Name == "scale" {
				small = map[string]string{"functions": "20", "operations": "20"}
			}
			workload, err := workloads.Load(builtin.Name, small)
			Expect(err).NotTo(HaveOccurred())
			plan, err := workload.Plan(7)
			Expect(err).NotTo(HaveOccurred())
			path := filepath.Join(GinkgoT().TempDir(), "saved.yaml")
			Expect(plan.Save(path)).To(Succeed())
			text, err := os.ReadFile(path)
			Expect(err).NotTo(HaveOccurred())
			Expect(validate("workload", string(text))).To(Succeed(), builtin.Name)
		}
	})

	const (
		extends = "format: 1\nextends: mixed\n"
		steps   = extends + "phases:\n- name: a\n  steps:\n  - "
		entries = extends + "phases:\n- name: a\n  entries:\n  - "
	)

	DescribeTable("accept what the loaders accept",
		func(kind, text string) {
			Expect(load(kind, text)).To(Succeed())
			Expect(validate(kind, text)).To(Succeed())
		},
		Entry("quoted numbers", "subject", `{format: "1", run: [a], webhookPort: "9443"}`),
		Entry("numbers as text", "subject", `{run: [a, 5, true], env: {A: 1}, ready: {timeout: 1m30s}}`),
		Entry("anchors under x- keys", "subject", `{x-a: &a {token: t}, run: [a], metrics: *a, pprof: {x-b: 1}}`),
		Entry("empty keys", "subject", "run: [a]\nenv:\ncrds:\nready:"),
		Entry("names and costs under accept", "gate", `{accept: [Service, {metric: heap/live, phase: rest, max: 20%}, {metric: api/writes}]}`),
		Entry("budgets", "gate", `{informational: "yes", budgets: [{metric: "heap/*", max: 2.5 %}, {metric: api/writes, phase: all, max: 0}]}`),
		Entry("expressions for scalars", "workload", steps+`{create: function, count: "${1 + 1}", rate: "2.5", arrivals: "${'burst'}", effect: "${true}"}`),
		Entry("an expression in a duration", "workload", steps+`wait: ${1}s`),
		Entry("a partial set", "workload", extends+"objects: {function: {effect: true, children: {deployment: {required: false}}}}"),
		Entry("null to remove", "workload", extends+"question: null\nobjects: {function: {children: {hpa: {rules: null}}}}"),
		Entry("faults", "workload", steps+`together: [[{api: {}}, {pods: {never: true}}, {pods: {fail: true, exitCode: 3}}], [{watches: drop, x-why: a}]]`),
		Entry("a name and the largest seed", "workload", extends+"name: mine\nseed: 18446744073709551615"),
		Entry("a fault that waits for a request", "workload", steps+`{subject: kill, when: {verb: patch, resource: deployments.apps/status, name: a, skip: "${1}"}}`),
		Entry("the faults of a hunt", "workload", steps+`together: [[{watches: hold, resource: pods}, {write: timeout, when: {resource: pods, stored: true}}, {subject: crash}]]`),
		Entry("an expectation", "workload", "failOn: [violation]\n"+entries+`{expect: {kind: Deployment, name: a/b, field: spec.replicas, value: 2}}`),
		Entry("an operation as an entry", "workload", entries+`{at: 1s, update: function, namespace: b, name: a, as: c, effect: false, body: "{}"}`),
		Entry("a fault as an entry", "workload", entries+`{api: {errors: 0.5}, when: {resource: pods}, meanwhile: true}`),
	)

	DescribeTable("refuse what the loaders refuse",
		func(kind, text string) {
			Expect(load(kind, text)).NotTo(Succeed())
			Expect(validate(kind, text)).NotTo(Succeed())
		},
		Entry("a misspelt key", "subject", `{run: [a], pakage: b}`),
		Entry("a misspelt inner key", "subject", `{run: [a], ready: {uri: b}}`),
		Entry("no command", "subject", `{package: a}`),
		Entry("a command as one string", "subject", `{run: a b}`),
		Entry("a later format", "gate", `{format: 2}`),
		Entry("a misspelt budget", "gate", `{budgets: [{metric: heap/live, max: 5%, phases: a}]}`),
		Entry("a budget without its sign", "gate", `{budgets: [{metric: heap/live, max: 5}]}`),
		Entry("a misspelt key of a set", "workload", extends+"objects: {function: {rule: {}}}"),
		Entry("a misspelt key of a step", "workload", steps+"{create: function, cuont: 1}"),
		Entry("a key of another step", "workload", steps+"{create: function, mix: {update: 1}}"),
		Entry("a misspelt value", "workload", steps+"subject: stopp"),
		Entry("a duration without a unit", "workload", steps+"wait: 5"),
		Entry("a word for a number", "workload", steps+"{create: function, count: many}"),
		Entry("a negative seed", "workload", extends+"seed: -1"),
		Entry("a trigger without a resource", "workload", steps+"{watches: drop, when: {verb: get}}"),
		Entry("a kind for a resource", "workload", steps+"{watches: drop, when: {resource: Deployment}}"),
		Entry("a trigger on an operation", "workload", steps+"{create: function, when: {resource: pods}}"),
		Entry("a fault of a write that names none", "workload", steps+"write: refuse"),
		Entry("a misspelt failure", "workload", extends+"failOn: [violations]"),
		Entry("steps beside entries", "workload", extends+"phases: [{name: a, steps: [], entries: []}]"),
		Entry("a step's key in an entry", "workload", entries+"{delete: function, name: a, count: 2}"),
		Entry("a body that is not text", "workload", entries+"{update: function, name: a, body: {spec: {}}}"),
		Entry("a partial set, with nothing to inherit", "workload", "{format: 1, objects: {a: {effect: true}}, phases: [{name: a, steps: []}]}"),
	)
})
