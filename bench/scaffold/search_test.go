package scaffold_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/scaffold"
)

func foreignCRD(kind string) string {
	return strings.ReplaceAll(crd(kind, "Namespaced", withStatus), "shop.test", "other.test")
}

var _ = Describe("The search", func() {
	widgets, widget := crd("Widget", "Namespaced", withStatus), sample("Widget", "a")

	It("drives the project's own CRDs, installs those of others that it watches, and names those that it lacks", func() {
		o := files{
			"go.mod": goMod,
			"main.go": `package main
				import (ctrl "sigs.k8s.io/controller-runtime"; other "other.test/api/v1"; apps "k8s.io/api/apps/v1"; "shop.test/widgets/api")
				func main() { ctrl.NewManager(); b.For(&api.Widget{}).Owns(&other.Route{}).Owns(&other.Monitor{}).Owns(&apps.Deployment{}) }`,
			"api/go.mod":                   "module shop.test/widgets/api\n",
			"api/types.go":                 "package api\ntype Widget struct { metav1.ObjectMeta }",
			"api/crds/widgets.yaml":        "\ufeff" + strings.ReplaceAll(widgets, "\n", "\r\n"),
			"charts/shop/crds/widget.yaml": widgets,
			"config/others/route.yaml":     foreignCRD("Route"),
			"config/others/unused.yaml":    foreignCRD("Unused"),
			"vendor/other.test/crd.yaml":   foreignCRD("Monitor"),
		}.init()
		Expect(o.input.CRDs).To(HaveExactElements(HaveField("Name", "widgets.shop.test")))
		Expect(o.input.CRDPaths).To(HaveExactElements("../api/crds"))
		Expect(o.CRDs).To(HaveExactElements("../api/crds", "../config/others/route.yaml"))
		Expect(o.notes).To(ContainSubstring("watches: Monitor (other.test/api/v1). If"))
	})

	It("finds the Go type of a kind that starts in lower case", func() {
		o := bare("").with(files{
			"cmd/main.go": mainWith(newManager+"; use(api.Widget{})", "api"), "config/crd/bases/gizmo.yaml": crd("gizmo", "Namespaced", withStatus),
			"api/types.go": "package api\ntype Widget struct { metav1.ObjectMeta }\ntype Gizmo struct { metav1.ObjectMeta }",
		}).init()
		Expect(o.input.CRDs).To(ConsistOf(HaveField("Name", "widgets.shop.test"), HaveField("Name", "gizmos.shop.test")))
	})

	It("offers samples from anywhere, likeliest first, with the plain objects beside them", func() {
		o := bare(newManager).with(files{
			"test/e2e/a.yaml":               widget,
			"docs/examples/list.json":       `{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "shop.test/v1", "kind": "Widget"}]}`,
			"config/samples/a.yaml":         widget,
			"config/samples/login.yaml":     "{apiVersion: v1, kind: Secret, metadata: {name: login}}",
			"config/samples/broken.yaml":    widget + "}",
			"config/manager/settings.yaml":  "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}",
			"site/go.mod":                   "module site",
			"site/examples/a.yaml":          widget,
			"site/testdata/a.yaml":          widget,
			"fork/PROJECT":                  "",
			"fork/config/samples/a.yaml":    widget,
			"vendor/a.yaml":                 widget,
			"charts/shop/templates/a.yaml":  widget,
			"docs/examples/same-kind.yaml":  strings.ReplaceAll(widget, "shop.test", "other.test"),
			".github/workflows/widget.yaml": widget,
		}).init()
		Expect(o.samples()).To(HaveExactElements(
			"config/samples/a.yaml", "config/samples/login.yaml", "docs/examples/list.json", "site/examples/a.yaml", "test/e2e/a.yaml"))
		Expect(o.input.Chosen).To(BeFalse())
		Expect(o.notes).To(ContainSubstring("broken.yaml"))
	})

	DescribeTable("names the line of a mistake by which a sample or a CRD is lost",
		func(name, text, want string) {
			o := bare(newManager).with(files{"config/samples/good.yaml": widget, name: text, "test/unused.yaml": widget + "kind: Other"}).init()
			Expect(o.notes).To(And(ContainSubstring("Left out a file that cannot be read: "+name+want), Not(ContainSubstring("unused.yaml"))))
			Expect(o.samples()).To(HaveExactElements("config/samples/good.yaml"))
		},
		Entry(nil, "config/samples/a.yaml", widget+widget[4:], `:6: the key "apiVersion" is already set on line 2: put --- between two objects`),
		Entry(nil, "config/samples/a.yaml", sample("Widgte", "a"), `:3: shop.test/v1 has no kind "Widgte" (did you mean "Widget"?)`),
		Entry(nil, "config/samples/a.yaml", strings.Replace(widget, "kind", "knid", 1), `:3: unknown key "knid" (did you mean "kind"?)`),
		Entry(nil, "config/crd/bases/b.yaml", strings.Replace(crd("Gadget", "Cluster", withStatus), "subresources", "subresource", 1), `:5: unknown key "subresource"`),
	)

	It("takes the CRDs and samples that are named", func() {
		root := bare(newManager).with(files{
			"test/gadget.yaml": crd("Gadget", "Cluster", withStatus), "a.yaml": sample("Gadget", "a"), "more/deep/b.yaml": sample("Gadget", "b"),
		}).write()
		o := initIn(root, scaffold.Options{CRDs: []string{"test/gadget.yaml"}, Samples: []string{"more"}})
		Expect(o.input.CRDs).To(HaveExactElements(HaveField("Name", "gadgets.shop.test")))
		Expect(o.samples()).To(HaveExactElements("more/deep/b.yaml"))
		Expect(o.input.Chosen).To(BeTrue())
	})

	It("says that the operator is an administrator where no deployment binds a role", func() {
		Expect(bare(newManager).init().notes).To(ContainSubstring("runs as an administrator"))
	})

	DescribeTable("says what is missing",
		func(changes files, options scaffold.Options, want string) {
			Expect(scaffold.Open(context.Background(), bare(newManager).with(changes).write(), options)).Error().To(MatchError(ContainSubstring(want)))
		},
		Entry("CRDs", files{crdFile: ""}, scaffold.Options{}, "make manifests"),
		Entry("CRDs outside a chart", files{crdFile: "", "chart/templates/crd.yaml": "{{if .Values.crd}}\n" + widgets}, scaffold.Options{}, "helm template"),
		Entry("CRDs of v1", files{crdFile: strings.Replace(widgets, "io/v1", "io/v1beta1", 1)}, scaffold.Options{}, "no longer serves"),
		Entry("valid CRDs", files{crdFile: widgets + "}"}, scaffold.Options{}, crdFile),
		Entry("a program", files{"cmd/main.go": "package a"}, scaffold.Options{}, "no Go main package"),
		Entry("valid Go", files{"cmd/main.go": mainWith(")")}, scaffold.Options{}, "main.go:4"),
		Entry("the named program", files{}, scaffold.Options{Main: "config"}, "config holds no Go main package"),
		Entry("the named file", files{}, scaffold.Options{CRDs: []string{"nothing"}}, "--crds nothing"),
		Entry("a sample in the named file", files{}, scaffold.Options{Samples: []string{crdFile}}, "which are Widget.shop.test"),
		Entry("a Deployment in the input", files{}, scaffold.Options{Manifests: []string{"-"}, Stdin: strings.NewReader("")}, "none of the 0 objects"),
		Entry("a valid Deployment in the input", files{}, scaffold.Options{Manifests: []string{"-"}, Stdin: strings.NewReader(deployment("env: [{name: DEBUG, value: true}]", ""))},
			"the Deployment operator is not valid: json: cannot unmarshal bool into Go struct field EnvVar.spec.template.spec.containers.env.value"),
		Entry("a right key in the input", files{}, scaffold.Options{Manifests: []string{"-"}, Stdin: strings.NewReader(deployment("arg: [-v]", ""))},
			`the standard input:8: unknown key "arg"`),
		Entry("a right key in config/default", kustomized("", deployment("", "env: []")).with(files{"dist/install.yaml": rbac + deployment("", "")}), scaffold.Options{},
			`config/default/all.yaml:18: the key "env" does not belong in spec`),
		Entry("a right kind in the only manifests", files{"deploy/all.yaml": strings.Replace(deployment("", ""), "Deployment", "Deploymnet", 1)}, scaffold.Options{},
			`deploy/all.yaml:3: apps/v1 has no kind "Deploymnet"`),
		Entry("the named manager", files{"deploy/all.yaml": deployment("", "")}, scaffold.Options{Manager: "other"}, "only operator/manager"),
	)
})
