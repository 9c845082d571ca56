package explore

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/workloads"
)

const shopCRD = `
metadata: {name: shops.reconbench.test}
spec:
  group: reconbench.test
  names: {kind: Shop, plural: shops}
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
              required: [owner]
              properties:
                owner: {type: string}
                banner: {type: string}
                level: {type: string, enum: [info, debug]}
                size: {type: integer, maximum: 9, default: 1}
                tags: {type: array, items: {type: string, enum: [new, old]}}
                safe: {type: object, properties: {code: {type: string}}}
                doors: {type: array, items: {type: object, properties: {width: {type: number}}}}
`

var _ = DescribeTable("a change to a CRD", func(from, to string, want ...string) {
	Expect(shopCRD).To(ContainSubstring(from))
	dir := GinkgoT().TempDir()
	sides := lists.Map([]string{shopCRD, strings.Replace(shopCRD, from, to, 1)}, func(text string) bench.Subject {
		d := &definition{}
		Expect(yaml.Unmarshal([]byte(text), d)).To(Succeed())
		return bench.Subject{Dir: dir, CRDs: []*definition{d}}
	})
	Expect(os.WriteFile(filepath.Join(dir, "workload.yaml"), []byte(`
format: 1
objects: {shop: {template: {apiVersion: reconbench.test/v1, kind: Shop, spec: {owner: someone, size: 2, doors: [{width: 3}]}}}}
phases: [{name: populate, steps: [{create: shop}]}]`), 0o600)).To(Succeed())
	spec, err := workloads.Load(filepath.Join(dir, "workload.yaml"), nil)
	Expect(err).NotTo(HaveOccurred())
	plan, err := spec.Plan(1)
	Expect(err).NotTo(HaveOccurred())

	found, err := crdChanges(bench.Options{Sides: sides, Plan: plan})
	Expect(err).NotTo(HaveOccurred())
	Expect(lists.Map(found, func(f result.CaseFinding) string {
		text := wording.Case(f, []string{"base", "head"}, nil)
		Expect(f.Kind != "").To(Equal(strings.Contains(text, "breaks")))
		return strings.TrimPrefix(text, "CRD Shop ")
	})).To(ConsistOf(want))
},
	Entry("that adds a field", "banner:", "motto: {type: string}\n                banner:"),
	Entry("that allows another value", "[info, debug]", "[info, debug, trace]"),
	Entry("that raises a limit", "maximum: 9", "maximum: 10"),
	Entry("that requires a field", "[owner]", "[owner, banner]", "spec.banner is now required. That breaks existing objects, such as the Shop shop-0."),
	Entry("that requires a field which the workload sets", "[owner]", "[owner, doors]",
		"spec.doors is now required. That breaks existing objects: head refuses one with `spec.doors` left out."),
	Entry("that requires a field which has a default", "[owner]", "[owner, size]", "spec.size is now required."),
	Entry("that drops a value", "[info, debug]", "[info]",
		"spec.level has another enum: [\"info\",\"debug\"] → [\"info\"]. That breaks existing objects: head refuses one with `spec.level: \"debug\"`."),
	Entry("that drops a value of a list", "[new, old]", "[new]",
		"spec.tags has another enum: [\"new\",\"old\"] → [\"new\"]. That breaks existing objects: head refuses one with `spec.tags: [\"old\"]`."),
	Entry("that requires a field of a part which no example has", "safe: {type: object,", "safe: {type: object, required: [code],",
		"spec.safe.code is now required. That breaks existing objects: head refuses one with `spec.safe.code` left out."),
	Entry("that lowers a limit", "maximum: 9", "maximum: 5", "spec.size has another maximum: 9 → 5. That breaks existing objects: head refuses one with `spec.size: 9`."),
	Entry("that limits an item", "{type: number}", "{type: number, maximum: 2}", "spec.doors.width has another maximum: none → 2. That breaks existing objects, such as the Shop shop-0."),
	Entry("that sets a limit which every object keeps", "owner: {type: string", "owner: {type: string, maxLength: 63", "spec.owner has another maxLength: none → 63."),
	Entry("that adds a rule", "owner: {type: string", `owner: {type: string, x-kubernetes-validations: [{rule: "self == 'me'"}]`,
		`spec.owner has another x-kubernetes-validations: none → [{"rule":"self == 'me'"}]. That breaks existing objects, such as the Shop shop-0.`),
	Entry("that changes a default", "default: 1", "default: 3", "spec.size has another default: 1 → 3."),
	Entry("that removes an unused field", "banner:", "motto:", "spec.banner is now removed."),
	Entry("that removes a field in use", "width:", "breadth:", "spec.doors.width is now removed. That breaks existing objects, such as the Shop shop-0."),
	Entry("that removes the stored version", "name: v1", "name: v2", "version v1 is now removed. That breaks the existing objects that are stored or written in it."),
)
