package topologies_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/topologies"
)

func wiringOf(side string) any {
	GinkgoHelper()
	t, err := topologies.Parse(side)
	Expect(err).NotTo(HaveOccurred())
	return t.Wiring()
}

func saved(text string) string {
	path := filepath.Join(GinkgoT().TempDir(), "mine.yaml")
	Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}

var _ = Describe("a topology file", func() {
	const head = "format: 1\ntopology: mine\nextends: rfc0004\n"

	It("says the same once it is printed, for every built-in one and every example", func() {
		examples, _ := filepath.Glob("../examples/topologies/*.yaml")
		Expect(examples).NotTo(BeEmpty())
		for _, side := range append(append(topologies.Names(), examples...), "rfc0004,heal=owns,caches.Secret.off=true,controllers.executor-secret=null") {
			t, err := topologies.Parse(side)
			Expect(err).NotTo(HaveOccurred())
			Expect(wiringOf(saved(string(t.File)))).To(Equal(t.Wiring()), side)
		}
	})

	It("takes any of its keys after a comma, and is named by its key topology", func() {
		path := saved(head)
		Expect(topologies.IsFile(path + ",workers=2")).To(BeTrue())
		Expect(topologies.IsFile(saved("format: 1\nrun: [x]\n"))).To(BeFalse())
		Expect(topologies.Parse(path + ",workers=2")).To(HaveField("Name", "mine,workers=2"))
		Expect(wiringOf(path + ",controllers.executor-function.workers=2")).To(Equal(wiringOf(path + ",workers=2")))
		Expect(wiringOf(path + ",caches.Secret.metadataOnly=true")).To(Equal(wiringOf(saved("\ufeff" + head + "caches:\r\n  Secret: {metadataOnly: yes}\r\n"))))
	})

	It("reads the kinds of its own CRDs", func() {
		crds, _ := filepath.Abs("../examples/greeter/config/crd/bases")
		t, err := topologies.Parse(saved("format: 1\ntopology: mine\ncrds: [" + crds + "]\ncontrollers:\n  c: {reconciler: read, watches: {Greeting: {}, ConfigMap: {handler: owner}}}\n"))
		Expect(err).NotTo(HaveOccurred())
		Expect(t.CRDs).To(ContainElement(HaveField("Spec.Names.Kind", "Greeting")))
		Expect(topologies.Parse(saved(string(t.WholeFile())))).To(HaveField("CRDs", t.CRDs), "once it is printed")
	})

	DescribeTable("is refused with its line", func(text, message string) {
		Expect(topologies.Parse(saved(head + text))).Error().To(MatchError(MatchRegexp(message)))
	},
		Entry(nil, "caches:\n  Secrets: {}", `mine.yaml:5: unknown kind "Secrets" \(did you mean "Secret"`),
		Entry(nil, "caches:\n  Secret: {metadata: true}", `mine.yaml:5: unknown key "metadata"`),
		Entry(nil, "caches:\n  Pod: {metadataOnly: true}", `mine.yaml:5: .* reads more of a Pod than its metadata`),
		Entry(nil, "caches:\n  Secret: {off: true}", `mine.yaml:5: executor-secret watches Secret, which needs its cache`),
		Entry(nil, "caches:\n  Pod: {transform: strip-data}", `mine.yaml:5: strip-data is for Secret`),
		Entry(nil, "caches:\n  Pod: {fields: 'a'}", `mine.yaml:5: invalid selector`),
		Entry(nil, "controllers:\n  executor-function:\n    workers: 0", `mine.yaml:6: workers must be from 1`),
		Entry(nil, "controllers:\n  executor-function:\n    reconciler: functon", `mine.yaml:6: unknown reconciler "functon"`),
		Entry(nil, "controllers:\n  executor-function:\n    watches: {Secret: {}}", `mine.yaml:6: the handler self gives the names of Secret objects`),
		Entry(nil, "controllers:\n  executor-function:\n    watches: {Pod: {handler: users}}", `mine.yaml:6: no Function refers to a Pod`),
		Entry(nil, "controllers:\n  executor-secret:\n    watches: {Secret: {predicate: poolmgr-generation}}", `mine.yaml:6: unknown predicate`),
		Entry(nil, "controllers:\n  mine: {reconciler: read, watches: {}}", `mine.yaml:5: mine watches nothing`),
		Entry(nil, "controllers:\n  executor-configmapp: null", `mine.yaml:5: there is no executor-configmapp to remove`),
		Entry(nil, "controllers:\n  executor-function:\n    watches: {Deploymnt: null}", `mine.yaml:6: there is no Deploymnt to remove`),
		Entry(nil, "kinds: {Foo: a/b/c}", `mine.yaml:4: "a/b/c" is not an API version`),
		Entry(nil, "processes:\n  a: {controllers: ['*'], replicas: 4000000000000000}", `mine.yaml:5: replicas must be from 1 to 16`),
		Entry(nil, "knobs: {heal: on}", `mine.yaml:4: knob heal cannot be "on"`),
		Entry(nil, "processes:\n  a: {controllers: [executor-*]}\n  b: {controllers: [poolmgr-*]}", `mine.yaml:6: a has reconcilers of the executor too`),
		Entry(nil, "processes:\n  a: {controllers: [executor-*]}", `poolmgr-replicaset is in no process`),
		Entry(nil, "processes:\n  a: {controllers: ['*', timer]}", `mine.yaml:5: unknown controller "timer"`),
		Entry(nil, "processes:\n  a: {controllers: ['*'], replicas: 2}", `mine.yaml:5: .* set the knob leader-elect`),
	)

	It("needs a name of its own", func() {
		path := saved("format: 1\nextends: rfc0004\n")
		Expect(topologies.IsFile(path)).To(BeTrue())
		Expect(topologies.Parse(path)).Error().To(MatchError(ContainSubstring("needs a name of its own")))
	})

	It("refuses a predicate that reads a Function's type from its metadata", func() {
		path := saved("{format: 1, topology: mine, caches: {Function: {metadataOnly: true}}, controllers: {c: {reconciler: read, watches: {Function: {predicate: poolmgr-generation}}}}}")
		Expect(topologies.Parse(path)).Error().To(MatchError(ContainSubstring("reads more of a Function than its metadata")))
	})

	It("lets the finalizer change only a built-in predicate", func() {
		const terminating = "generation-or-terminating"
		Expect(topologies.Parse("fn-merged,finalizer=true")).To(HaveField("File", ContainSubstring(terminating)))
		written := "rfc0004,controllers.executor-function.watches.Function.predicate=generation"
		Expect(wiringOf(written)).NotTo(Equal(wiringOf("rfc0004")))
	})

	It("accepts a wiring that only loses events", func() {
		Expect(topologies.Parse("rfc0004,controllers.executor-function.watches.Function.predicate=deletes")).Error().NotTo(HaveOccurred())
	})
})
