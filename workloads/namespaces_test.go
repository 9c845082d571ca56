package workloads_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// tenants has two sets whose namespaces are named after the parameter home.
const tenants = `objects:
  tenant: {template: {apiVersion: v1, kind: Namespace, metadata: {name: "${params.home}-${index}"}}}
  note: {template: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: "${params.home}-${index % 2}", labels: {home: "${params.home}"}}}}
`

func steps(list string) string { return "phases: [{name: a, steps: [" + list + "]}]" }

var _ = Describe("A workload's own namespaces", func() {
	const populate = "{create: tenant, count: 2}, {create: note, count: 3}"

	It("are not created beforehand, and take their objects with them", func() {
		path := widgets(tenants + steps(populate+", {recreate: tenant, count: 1}, {delete: note}"))
		var kinds []string
		for _, e := range operations(expand(path, nil, 1).Phases...)[5:] {
			kinds = append(kinds, e.Op.Kind+" "+e.Op.Object.Name)
		}
		Expect(kinds).To(Equal([]string{
			"delete-tenant default-0", "delete-note note-0", "delete-note note-2", "create-tenant default-0", "delete-note note-1",
		}))
		p := mustPlan(path, nil)
		Expect(p).To(And(HaveField("Namespaces", []string{"default"}), HaveField("DeletesNamespaces", true)))
		_, again := saved(p)
		Expect(printed(again)).To(Equal(printed(p)))

		script := p.Script()
		script[0].Entries = script[0].Entries[:7]
		Expect(p.With(script)).Error().To(MatchError(ContainSubstring("deleting the namespace default-0 also deletes the note note-2")))
	})

	DescribeTable("are refused when they cannot work", func(text, cause string) {
		Expect(planOf(widgets(tenants+text), nil, 1)).Error().To(MatchError(ContainSubstring(cause)))
	},
		Entry("too late", steps("{create: note}, {create: tenant}"), "the note note-0 goes in the namespace default-0, which the workload has not created"),
		Entry("deleted", steps("{create: tenant}, {delete: tenant}, {create: note}"), "which the workload has not created at this point"),
		Entry("also listed", "namespaces: [default, default-0]\n"+steps("{create: tenant}"), "take it out of namespaces"),
	)

	It("get their objects in order, and none while they will not go", func() {
		// This cluster has no namespace controller.
		b := start(tenants + "phases:\n- {name: a, steps: [{create: tenant, count: 2}, {create: note, count: 60}]}\n" +
			"- {name: b, timeout: 200ms, steps: [{recreate: tenant, count: 1}, {create: note, count: 2}]}")
		notes := func() []corev1.ConfigMap {
			var list corev1.ConfigMapList
			Expect(b.List(b.ctx, &list, client.MatchingLabels{"home": b.home})).To(Succeed())
			return list.Items
		}
		b.drive()
		Expect(b.converge().Violations).To(BeEmpty())
		Expect(notes()).To(HaveLen(60))
		b.drive()
		Expect(notes()).To(And(HaveLen(31), HaveEach(HaveField("Namespace", b.home+"-1"))))
		Expect(b.checkpoint().Violations).To(ContainElement(And(HaveField("Kind", "stuck"), HaveField("Object", ContainSubstring(b.home+"-0")))))
	})
})
