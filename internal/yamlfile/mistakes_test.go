package yamlfile_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/internal/yamlfile"
)

// manager ends, on line 13, inside its container.
const manager = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: manager}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: manager}
spec:
  template:
    spec:
      containers:
      - name: manager
        args: [--first]
        resources:
          limits:
`

const widget = "apiVersion: shop.test/v1\nkind: Widget\nmetadata: {name: a}\n"

func kustomization(manifests, more string) string {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	Expect(os.WriteFile(filepath.Join(dir, "all.yaml"), []byte(manifests), 0o600)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte("resources: [all.yaml]\n"+more), 0o600)).To(Succeed())
	return dir
}

var _ = DescribeTable("A mistake that would lose a part of a manifest is named with its line, however it is read",
	func(text, want string) {
		for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
			text := strings.ReplaceAll(text, "\n", lineEnd)
			dir, named := kustomization(text, ""), MatchError(ContainSubstring("all.yaml:"+want))
			Expect(yamlfile.ManifestReader{}.Decode("all.yaml", []byte(text))).Error().To(named)
			Expect(yamlfile.Installation(nil).ReadTree(dir)).Error().To(named)
			Expect(yamlfile.Installation(nil).Render(dir)).Error().To(named)
		}
	},
	Entry(nil, manager+"        evn: []", `14: unknown key "evn" in an item of containers (did you mean "env"?)`),
	Entry(nil, manager+"        Args: [-v]", `14: unknown key "Args" in an item of containers (did you mean "args"?)`),
	Entry(nil, manager+"        args: [--second]", `14: the key "args" is already set on line 11`),
	Entry(nil, manager+"      env: []", `14: the key "env" does not belong in spec: check its indentation`),
	Entry(nil, manager+"          env: []", `14: the key "env" does not belong in resources`),
	Entry(nil, manager+"            env: [{name: A}]", `14: env must be a single value, not a list`),
	Entry(nil, manager+"      - env: []", `14: this container has no name`),
	Entry(nil, manager+"        command:\n      - /manager", `15: expected a mapping, not "/manager"`),
	Entry(nil, manager+"        env:\n        - name: A\n        value: b", `16: the key "value" does not belong in an item of containers`),
	Entry(nil, manager+"env: []", `14: the key "env" does not belong in the Deployment`),
	Entry(nil, widget+widget, `4: the key "apiVersion" is already set on line 1: put --- between two objects`),
	Entry(nil, "{apiVersion: v1, kind: Secret, metadata: {name: a}}\n{apiVersion: v1, kind: Secret, metadata: {name: b}}", `2: the document has ended before this`),
	Entry(nil, "  apiVersion: v1\n  kind: Secret\n  metadata: {name: a}\ndata: {}", `4: the document has ended before this`),
	Entry(nil, strings.Replace(widget, "kind", "Kind", 1), `2: unknown key "Kind" (did you mean "kind"?)`),
	Entry(nil, strings.Replace(widget, "apiVersion", "apiversion", 1), `1: unknown key "apiversion"`),
	Entry(nil, strings.Replace(widget, "kind", "type", 1), `1: this object has no kind`),
	Entry(nil, strings.Replace(widget, "Widget", "Widget.", 1), `2: "Widget." is not a kind's name`),
	Entry(nil, strings.Replace(manager, "Deployment", "Deploymnet", 1), `4: apps/v1 has no kind "Deploymnet" (did you mean "Deployment"?)`),
	Entry(nil, "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Secret, metadata: {name: a}, stringDate: {}}", `4: unknown key "stringDate"`),
)

var _ = Describe("An installation", func() {
	It("may have newer keys and repeated labels, which are told, and any mistake in a kind that no trial uses", func() {
		var told []string
		reader := yamlfile.Installation(func(err error) { told = append(told, err.Error()) })
		text := manager + "        futurePolicy: Always\n    metadata: {labels: {a: b, a: c}}\n---\n{apiVersion: batch/v1, kind: Job, env: [], spec: {}, spec: {a: b}}"
		Expect(reader.Decode("m.yaml", []byte(text))).To(HaveLen(3))
		Expect(told).To(HaveExactElements(HavePrefix(`m.yaml:14: the key "futurePolicy" is not known`), HavePrefix(`m.yaml:15: the key "a" is already set`)))
	})

	It("is rendered from files whose lines end in CR, and with a patch's directives", func() {
		dir := kustomization(strings.ReplaceAll(manager, "\n", "\r"), "patches: [{path: patch.yaml}]")
		Expect(os.WriteFile(filepath.Join(dir, "patch.yaml"), []byte("{apiVersion: v1, kind: ServiceAccount, metadata: {name: manager}, $patch: delete}"), 0o600)).To(Succeed())
		Expect(yamlfile.Installation(func(err error) { Fail(err.Error()) }).Render(dir)).To(HaveExactElements(HaveField("GetKind()", "Deployment")))
	})

	It("is refused for a mistake that a patch brings", func() {
		dir := kustomization(manager, `patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/template/spec/containers/0/envs", "value": []}]'}]`)
		Expect(yamlfile.Installation(nil).Render(dir)).Error().To(MatchError(HavePrefix(dir + `, once its patches are applied to manager: unknown key "envs"`)))
	})
})
