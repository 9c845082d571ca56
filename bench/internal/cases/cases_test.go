package cases_test

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/reconbench/reconbench/bench/internal/cases"
	"github.com/reconbench/reconbench/bench/internal/reach"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/crd"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads"
)

func TestCases(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "cases")
}

func must[T any](value T, err error) T {
	ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return value
}

const definition = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: shops.example.test}
spec:
  group: example.test
  names: {kind: Shop, plural: shops}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            x-kubernetes-validations: [{rule: "!has(self.replicas) || self.replicas != 2"}]
            properties:
              note: {type: string}
              serviceName: {type: string}
              replicas: {type: integer, minimum: 1, maximum: 500}
              code: {type: string, pattern: "^[A-Z]{3}$"}
              resources: {type: object, properties: {requests: &amounts {type: object, additionalProperties: {type: string}}, limits: *amounts}}
              ports: {type: array, items: {type: object, required: [name], properties: {name: {type: string}, port: {type: integer}}}}
              tls:
                type: object
                properties:
                  enabled: {type: boolean}
                  mode: {type: string}
                  secretKeyRef: {type: object, properties: {name: {type: string}, key: {type: string}}}
`

const workload = `format: 1
crds: [crd.yaml]
objects:
  shop: {template: {apiVersion: example.test/v1, kind: Shop, spec: {note: hello, serviceName: "${name}-web"}}}
  login: {template: {apiVersion: v1, kind: Secret}}
phases: [{name: life, steps: [{create: login}, {create: shop, count: 2}, {delete: shop}]}]
`

var _ = Describe("Cases", func() {
	var plan *workloads.Plan
	var samples []*cases.Sample
	var planner *cases.Planner
	generator := func(seed uint64, examples ...*unstructured.Unstructured) *cases.Generator {
		return must(cases.NewGenerator(samples, examples, []string{"example.test/pause", "app.kubernetes.io/name", "word"}, seed))
	}
	inputs := func(stream iter.Seq[cases.Case]) [][]result.CaseInput {
		return lists.Map(slices.Collect(stream), cases.Case.Input)
	}
	operations := func(c cases.Case) (told []string) {
		for _, phase := range must(planner.Plan([]cases.Case{c}, "", 0)).Script() {
			for _, e := range phase.Entries {
				if e.Fault != nil {
					told = append(told, phase.Name+": "+e.Fault.String())
				} else {
					told = append(told, phase.Name+": "+e.Op.Verb+" "+e.Op.Name+" "+e.Op.Body)
				}
			}
		}
		return told
	}

	BeforeEach(func() {
		dir := GinkgoT().TempDir()
		Expect(os.WriteFile(filepath.Join(dir, "crd.yaml"), []byte(definition), 0o644)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, "workload.yaml"), []byte(workload), 0o644)).To(Succeed())
		plan = must(must(workloads.Load(filepath.Join(dir, "workload.yaml"), nil)).Plan(1))
		samples = must(cases.Samples(plan, plan.CRDs))
		Expect(samples).To(HaveLen(1))
		samples[0].Workloads, samples[0].PodLabel = []string{"Deployment"}, "shop"
		planner = must(cases.NewPlanner(plan, samples, dir, nil, nil))
	})

	It("set a field, change it, undo it and set it again, on a copy with names of its own", func() {
		Expect(operations(cases.Case{Sample: samples[0], Edits: []cases.Edit{{Path: []string{"spec", "ports", "port"}, First: int64(80), Second: int64(81)}}})).To(HaveExactElements(
			HavePrefix("set-up: create login-0"),
			And(HavePrefix("create: create case1"), ContainSubstring(`"ports":[{"name":"example1","port":80}],"serviceName":"case1-web"`)),
			`change: update case1 {"spec":{"ports":[{"name":"example1","port":81}]}}`,
			`unset: update case1 {"spec":{"ports":null}}`,
			`set: update case1 {"spec":{"ports":[{"name":"example1","port":80}]}}`,
			"delete: delete case1 ",
		))
	})

	It("make the Secret that a field names, with the key that it reads", func() {
		named := cases.Edit{Path: []string{"spec", "tls", "secretKeyRef"}, First: map[string]any{"name": "cert", "key": "bundle.pem"}}
		Expect(operations(cases.Case{Sample: samples[0], Edits: []cases.Edit{named}, Event: result.EventDeleteSecret})).To(ContainElements(
			And(HavePrefix("set-up: create case1-cert"), ContainSubstring(`"bundle.pem":`)), ContainSubstring(`"name":"case1-cert"}}}`), "event: delete case1-cert ",
		))
	})

	It("start from a copy with few Pods too, unless the schema forbids that", func() {
		for field, want := range map[string]int{"size: 5": 2, "replicas: 5": 1, "size: 1": 1} {
			dir := GinkgoT().TempDir()
			Expect(os.WriteFile(filepath.Join(dir, "crd.yaml"), []byte(strings.Replace(definition, "code: {type: string, pattern: \"^[A-Z]{3}$\"}", "size: {type: integer}", 1)), 0o644)).To(Succeed())
			Expect(os.WriteFile(filepath.Join(dir, "workload.yaml"), []byte(strings.Replace(workload, "note: hello", field, 1)), 0o644)).To(Succeed())
			plan = must(must(workloads.Load(filepath.Join(dir, "workload.yaml"), nil)).Plan(1))
			Expect(cases.Samples(plan, plan.CRDs)).To(HaveLen(want), field)
		}
	})

	It("refuse a request for the object's own child, and remove a Node or a namesake's namespace", func() {
		refused := fault.Trigger{Verb: "create", Resource: "services", Name: cases.OwnName + "-web"}
		Expect(operations(cases.Case{Sample: samples[0], Event: result.EventRefuse, Refused: refused})[1:3]).To(HaveExactElements(
			MatchRegexp("^create: refuse.*services.*case1-web"), HavePrefix("create: create case1")))
		Expect(operations(cases.Case{Sample: samples[0], Event: result.EventRemoveNode})).To(ContainElements(
			MatchRegexp(`^set-up: create case1 .*"Node"`), "event: delete case1 "))
		namesakes := must(planner.Plan([]cases.Case{{Sample: samples[0], Event: result.EventNamesake}}, "", 0))
		Expect(namesakes.DeletesNamespaces).To(BeTrue())
		Expect(namesakes.Script()[1].Entries).To(HaveExactElements(HaveField("Op.Namespace", "default"), HaveField("Op.Namespace", "case1")))
	})

	It("answer a refusal with the field and the value that it names", func() {
		refused := cases.Case{Sample: samples[0], Edits: []cases.Edit{{Path: []string{"spec", "code"}, First: "ABC"}}}
		Expect(inputs(generator(1).Answers(refused, `webhook "shop.example.test" denied "ABC": it needs spec.tls.mode "mutual"`))[0]).To(HaveExactElements(
			HaveField("Value", `"ABC"`), HaveField("Field", "spec.tls.enabled"), And(HaveField("Field", "spec.tls.mode"), HaveField("Value", `"mutual"`))))
	})

	It("are kept for the next run, as far as they still fit the schema", func() {
		path := filepath.Join(GinkgoT().TempDir(), "corpus.json")
		Expect(cases.Kept(path, samples)).To(BeEmpty())
		fits := cases.Case{Sample: samples[0], Edits: []cases.Edit{{Path: []string{"spec", "replicas"}, First: int64(3)}}, Event: result.EventScale}
		cases.Keep(path, []cases.Case{fits, {Sample: samples[0], Edits: []cases.Edit{{Path: []string{"spec", "gone"}, First: true}}}, fits})
		Expect(cases.Kept(path, samples)).To(HaveExactElements(fits))
	})

	It("keep an example's text as it is", func() {
		c := cases.Case{Sample: samples[0], Edits: []cases.Edit{{Path: []string{"spec", "note"}, First: "${ns} and ${HOME}"}}}
		Expect(operations(c)).To(ContainElement(ContainSubstring(`"note":"$${ns} and $${HOME}"`)))
	})

	It("aim at a guard with the source's constant, and switch its feature on", func() {
		Expect(inputs(generator(1).Aimed(reach.Guards{Fields: map[string]float64{"tls.mode": 4}, Constants: []any{"strict"}}))[0]).To(HaveExactElements(
			result.CaseInput{Field: "spec.tls.enabled", Value: "true"}, And(HaveField("Field", "spec.tls.mode"), HaveField("Value", `"strict"`))))
	})

	It("take values from the examples, Kubernetes' own types, patterns and the source's marks, and ask for few Pods", func() {
		example := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "example.test/v1", "kind": "Shop", "spec": map[string]any{"note": "from the docs", "replicas": int64(100), "gone": true},
		}}
		all := slices.Concat(inputs(generator(1, example).Broad())...)
		Expect(all).To(ContainElements(
			result.CaseInput{Field: "spec.note", Value: `"from the docs"`}, result.CaseInput{Field: "spec.note", Value: "null"},
			And(HaveField("Field", "spec.resources"), HaveField("Value", ContainSubstring("256Mi"))),
			And(HaveField("Field", "spec.code"), HaveField("Value", `"AAA"`)), HaveField("Field", "metadata.annotations[example.test/pause]"),
		))
		Expect(all).NotTo(ContainElement(Or(HaveField("Value", "100"), HaveField("Field", ContainSubstring("kubernetes.io")))))
	})

	It("are the same for a seed, valid for the schema, and make a plan with any event", func() {
		search := func(seed uint64) []cases.Case {
			g := generator(seed)
			broad := slices.Collect(g.Broad())
			return lists.Map(slices.Concat(slices.Collect(g.Events()), broad, slices.Collect(g.Mutations(broad, 30))), g.WithEvent)
		}
		Expect(lists.Map(search(1), cases.Case.Key)).To(And(Equal(lists.Map(search(1), cases.Case.Key)), Not(Equal(lists.Map(search(2), cases.Case.Key)))))
		schema, created := must(crd.Find(plan.CRDs, samples[0].Kind)), 0
		for _, phase := range must(planner.Plan(search(3), "", 0)).Script() {
			for _, e := range phase.Entries {
				if object := map[string]any{}; e.Op != nil && phase.Name == string(result.StepCreate) {
					Expect(json.Unmarshal([]byte(e.Op.Body), &object)).To(Succeed())
					Expect(schema.Check(object)).To(Succeed())
					created++
				}
			}
		}
		Expect(created).To(BeNumerically(">", 50))
	})
})
