package workload_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("The workload", func() {
	const (
		size      = "properties: {size: {type: integer}}"
		immutable = "x-kubernetes-validations: [{rule: self == oldSelf}]"
	)

	DescribeTable("is accepted by the apiserver, and each update raises the generation",
		func(ctx context.Context, kind, schema, spec, field string) {
			path, _ := workloadOf(crd(kind, "Namespaced", version("v1", schema)), sample(kind, "sample", spec))
			Expect(os.ReadFile(path)).To(ContainSubstring("Updates change spec.%s.", field))
			drive(ctx, path).expectEachUpdateCounted()
		},
		Entry("an empty spec", "Fresh", "properties: {foo: {type: string}}", "", "foo"),
		Entry("a number at its maximum", "Bounded", "properties: {size: {type: integer, maximum: 10, multipleOf: 5}}", "{size: 10}", "size"),
		Entry("a fraction", "Fraction", "properties: {share: {type: number, minimum: 0, maximum: 1, exclusiveMinimum: true}}", "", "share"),
		Entry("an enum", "Enum", `properties: {mode: {type: string, enum: ["on", "off"]}}`, `{mode: "off"}`, "mode"),
		Entry("a pattern", "Pattern", `properties: {code: {type: string, pattern: "^[A-Z]{2}-[a-f]+$", minLength: 6}}, required: [code]`, "", "code"),
		Entry("short text", "Short", "properties: {tag: {type: string, maxLength: 4}}", "{tag: ab}", "tag"),
		Entry("a default", "Defaulted", "properties: {fast: {type: boolean, default: true}}", "", "fast"),
		Entry("an immutable field", "Fixed", "properties: {a: {type: integer, "+immutable+"}, b: {type: string}}", "{a: 1, b: text}", "b"),
		Entry("a field that may only grow", "Growing", "properties: {a: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf}]}, b: {type: string}}", "{a: 1, b: text}", "b"),
		Entry("a rule across fields", "Ranged", "properties: {a: {type: integer}, b: {type: integer}}, x-kubernetes-validations: [{rule: self.a == 3 && self.b < 6}]", "{a: 3, b: 5}", "b"),
		Entry("a free-form spec", "Free", "x-kubernetes-preserve-unknown-fields: true", "{secretName: a1, image: 'app:1.9'}", "image"),
		Entry("many required fields", "Demanding", `required: [at, list, inner, port], properties: {at: {type: string, format: date-time}, port: {x-kubernetes-int-or-string: true},
  list: {type: array, minItems: 2, x-kubernetes-list-type: set, items: {type: string}},
  inner: {type: object, required: [count], properties: {count: {type: integer, minimum: 7}}}}`, "", "at"),
	)

	It("falls back to an annotation, and says so", func(ctx context.Context) {
		path, notes := workloadOf(crd("Frozen", "Namespaced", version("v1", size+", "+immutable)), sample("Frozen", "a", "{size: 1}"))
		Expect(notes).To(ContainSubstring("only an annotation"))
		o := drive(ctx, path)
		for _, object := range o.objects {
			Expect(object.GetAnnotations()).To(HaveKeyWithValue("reconbench/revision", fmt.Sprint("r-", o.updates[object.GetName()])))
		}
	})

	It("keeps a sample's text as it is", func(ctx context.Context) {
		path, _ := workloadOf(crd("Script", "Namespaced", version("v1", "x-kubernetes-preserve-unknown-fields: true")),
			sample("Script", "a", `{size: 1, run: "echo ${HOME} $${x} ${\n\n  # no\n", words: ["yes", "1.10", "2020-01-01", ""], odd: {$if: "${a}"}}`))
		for _, object := range drive(ctx, path).objects {
			Expect(object.Object["spec"]).To(And(
				HaveKeyWithValue("run", "echo ${HOME} $${x} ${\n\n  # no\n"),
				HaveKeyWithValue("words", HaveExactElements("yes", "1.10", "2020-01-01", "")),
				HaveKeyWithValue("odd", HaveKeyWithValue("$if", "${a}"))))
		}
	})

	It("creates first what a sample names, and keeps it there", func(ctx context.Context) {
		single := strings.Replace(version("v1", size), "{type: object, properties", `{x-kubernetes-validations: [{rule: "self.metadata.name == 'only'"}], type: object, properties`, 1)
		path, _ := workloadOf(
			crd("App", "Namespaced", version("v1", "properties: {size: {type: integer}, poolRef: {type: string}, site: {type: string}}"))+
				crd("Pool", "Cluster", version("v1", size))+crd("Site", "Cluster", single),
			sample("App", "app, namespace: shop", "{size: 1, poolRef: big, site: only}"), sample("Pool", "small", "{size: 1}")+sample("Pool", "big", "{size: 2}")+sample("Site", "only", ""))
		o := drive(ctx, path)
		o.expectEachUpdateCounted()
		Expect(slices.Compact(o.created)).To(HaveExactElements("create-pool2", "create-site", "create-app", "create-pool"))
		Expect(o.objects).To(And(HaveKey("Pool/big"), HaveKey("Site/only")))
		for _, object := range o.objects {
			if object.GetKind() == "App" {
				Expect(object.GetNamespace()).To(Equal("shop"))
				Expect(object.Object["spec"]).To(And(HaveKeyWithValue("poolRef", "big"), HaveKeyWithValue("site", "only")))
			}
		}
	})

	It("has only foreign objects that the apiserver takes", func(ctx context.Context) {
		data, err := draftOf(inputOf(crd("Tried", "Namespaced", version("v1", size)))).Trial("")
		Expect(err).NotTo(HaveOccurred())
		plan := planOf(save([]byte(strings.NewReplacer("mayBeRefused: true", "mayBeRefused: false", "wait: 1s", "wait: 0s").Replace(string(data)))), nil)
		session := startSession(ctx, plan)
		Expect(session.Drive(ctx, 0, noSubject{})).To(Succeed())
		Expect(session.Checkpoint(ctx)).To(HaveField("Operations", ContainElement(HaveField("Kind", "create-foreign_pod"))))
	})

	DescribeTable("plans under ten seconds, also with no samples",
		func(kinds int, note string) {
			var crds string
			for i := range kinds {
				crds += crd(fmt.Sprint("Kind", i), "Namespaced", version("v1", size))
			}
			path, notes := workloadOf(crds, "")
			plan, total := planOf(path, nil), time.Duration(0)
			for _, phase := range plan.Phases {
				total += phase.Duration
			}
			Expect(total).To(BeNumerically("<", 10*time.Second))
			Expect(plan.Unchecked).To(BeTrue())
			Expect(notes).To(ContainSubstring(note))
		},
		Entry("for one kind", 1, "is a stub"), Entry("for many", 25, "left out Kind8, Kind9"),
	)
})
