package workload_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/scaffold/internal/workload"
	"github.com/reconbench/reconbench/workloads"
)

// opsOf lists a phase's operations as "KIND NAME".
func opsOf(plan *workloads.Plan, phase string) (ops []string) {
	for _, p := range plan.Script() {
		for _, e := range p.Entries {
			if p.Name == phase && e.Op != nil {
				what := e.Op.Verb
				if e.Op.Mutation+e.Op.Child != "" {
					what = strings.TrimPrefix(what+" "+e.Op.Mutation+e.Op.Child, "update ")
				}
				ops = append(ops, what+" "+e.Op.Name)
			}
		}
	}
	return ops
}

func plain(kind, name string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: %s, metadata: {name: %s}}\n", kind, name)
}

var _ = Describe("The choice of samples", func() {
	const schema = "properties: {size: {type: integer}, text: {type: string}, secretRef: {type: object, properties: {name: {type: string}}}}"
	crds := crd("App", "Namespaced", version("v1beta1", schema), version("v1", schema))
	created := func(in workload.Input) ([]string, string) {
		path, notes := fromSchemas(in)
		return opsOf(planOf(path, map[string]string{"objects": "1"}), "populate"), notes
	}

	DescribeTable("takes one a kind, and passes over", func(worse string) {
		ops, notes := created(inputOf(crds, worse, sample("App", "good", "{size: 1, text: a}")))
		Expect(ops).To(HaveExactElements("create good-0"))
		Expect(notes).NotTo(ContainSubstring("sample0.yaml"))
	},
		Entry("a stub", sample("App", "a", "")),
		Entry("one that the schema refuses", sample("App", "a", "{size: large}")),
		Entry("one with unknown fields", sample("App", "a", "{size: 1, colour: red}")),
		Entry("one whose Secret is nowhere", sample("App", "a", "{secretRef: {name: login}}")),
		Entry("one that comes with another operator's object", sample("App", "a", "{size: 1}")+sample("Issuer", "b", "")),
		Entry("one with many Pods", sample("App", "a", "{size: 100}")),
		Entry("one of an older version", strings.Replace(sample("App", "a", "{size: 1}"), "/v1", "/v1beta1", 1)),
	)

	DescribeTable("says what is wrong with the only one", func(only, note string) {
		_, notes := created(inputOf(crds+crd("Other", "Cluster", version("v1", schema)), only))
		Expect(notes).To(And(ContainSubstring(note), ContainSubstring("Left out Other")))
	},
		Entry("a stub", sample("App", "a", ""), "is a stub"),
		Entry("a refusal", sample("App", "a", "{size: large}"), "would refuse the App"),
		Entry("a missing Secret", sample("App", "a", "{secretRef: {name: login}}"), "names the Secret login"),
		Entry("an unknown version", strings.Replace(sample("App", "a", "{size: 1}"), "/v1", "/v2", 1), "is sent as v1"),
	)

	It("brings what the sample names, from any file, and what only its own file has", func() {
		ops, _ := created(inputOf(crds,
			sample("App", "a", "{secretRef: {name: login}}")+plain("ConfigMap", "settings")+sample("App", "b", "{size: 1, secretRef: {name: other}}")+plain("Secret", "other"),
			plain("ConfigMap", "login")+plain("Secret", "login")+plain("Secret", "c")+plain("Secret", "d")+plain("Secret", "e")))
		Expect(ops).To(HaveExactElements("create login", "create settings", "create a-0"))
	})

	It("brings a few objects from its folder that no sample names", func() {
		in := inputOf(crds, sample("App", "a", "{size: 1}"), sample("App", "b", "{size: 1, secretRef: {name: other}}"),
			plain("Secret", "licence")+plain("Secret", "other"), plain("Secret", "far"))
		in.Files[3].Path = "elsewhere/secret.yaml"
		ops, _ := created(in)
		Expect(ops).To(HaveExactElements("create licence", "create a-0"))
	})

	DescribeTable("goes by the folder", func(worse, better string) {
		in := inputOf(crds, sample("App", "a", "{size: 1}"), sample("App", "b", "{size: 1}"))
		in.Files[0].Path, in.Files[1].Path = worse, better
		ops, _ := created(in)
		Expect(ops).To(HaveExactElements("create b-0"))
	},
		Entry("above another", "samples/a/app.yaml", "samples/b.yaml"),
		Entry("with a plain name", "examples/advanced/app.yaml", "examples/simple/b.yaml"),
	)

	It("ends a circle of references", func() {
		ops, _ := created(inputOf(crd("App", "Namespaced", version("v1", "properties: {peerRef: {type: string}}")),
			sample("App", "a", "{peerRef: b}")+sample("App", "b", "{peerRef: a}")))
		Expect(ops).To(HaveExactElements("create b", "create a-0"))
	})

	It("takes every sample that the user named, into the one namespace that is watched", func() {
		in := inputOf(crds, sample("App", "a, namespace: shop", "{size: 1}"), sample("App", "b", "{size: 1}"))
		in.Chosen, in.Namespace = true, "watched"
		path, _ := fromSchemas(in)
		plan := planOf(path, map[string]string{"objects": "1"})
		Expect(opsOf(plan, "populate")).To(HaveExactElements("create a-0", "create b-0"))
		Expect(plan.Namespaces).To(HaveExactElements("watched"))
	})
})
