package scaffold_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/reconbench/reconbench/bench/scaffold"
	"github.com/reconbench/reconbench/internal/unserved"
)

var _ = Describe("A kind that the trial shows to be missing", func() {
	var root string
	var project *scaffold.Project

	BeforeEach(func() {
		converting := strings.Replace(foreignCRD("Route"), "spec: {", "spec: {conversion: {strategy: Webhook}, ", 1)
		root = filepath.Join(files{
			"operator/go.mod":             goMod + "go 1.24\nrequire other.test v1.2.0\nreplace other.test => ../dependency\n",
			"operator/main.go":            "package main\nimport v1 \"other.test/api/v1\"\nfunc main() { _ = v1.AccessPolicy{} }",
			"operator/" + crdFile:         crd("Widget", "Namespaced", withStatus),
			"operator/test/monitors.yaml": foreignCRD("Monitor"),
			"operator/deploy/all.yaml": deployment("", "") + strings.Replace(rbac, "rules: [",
				"rules: [{apiGroups: [other.test], resources: [meshes, meshes/status]}, {apiGroups: [lone.test], resources: [accesspolicies]}, ", 1),
			"dependency/go.mod":             "module other.test\n",
			"dependency/deploy/routes.yaml": converting,
			"dependency/test/routes.yaml":   strings.Replace(converting, "Namespaced", "Cluster", 1),
			"dependency/api/v1/types.go":    "package v1\n\n// +genclient\n// +genclient:nonNamespaced\n\n// AccessPolicy is.\ntype AccessPolicy struct{}\n\n// +genclient\ntype ClusterMember struct{}\n",
		}.write(), "operator")
		var err error
		project, err = scaffold.Open(context.Background(), root, scaffold.Options{})
		Expect(err).NotTo(HaveOccurred())
	})

	supply := func(need unserved.Kind) (scaffold.Supplied, apiextensionsv1.CustomResourceDefinition) {
		GinkgoHelper()
		supplied, err := project.Supply(context.Background(), need, nil)
		Expect(supplied, err).To(HaveLen(1))
		var crd apiextensionsv1.CustomResourceDefinition
		Expect(yaml.UnmarshalStrict(supplied[0].Data, &crd)).To(Succeed())
		Expect(project.Subject()).To(HaveField("Data", ContainSubstring("- "+supplied[0].Name+"\n")))
		return supplied[0], crd
	}

	It("comes from the repository, where it stays", func() {
		supplied, _ := supply(unserved.Kind{Group: "other.test", Version: "v1", Kind: "Monitor"})
		Expect(supplied).To(Equal(scaffold.Supplied{Name: "../test"}))
	})

	It("is copied from a Go dependency, without its webhook or this machine's paths, and a later init keeps it", func() {
		supplied, crd := supply(unserved.Kind{Group: "other.test", Version: "v1", Kind: "Route"})
		Expect(crd.Spec).To(And(HaveField("Scope", apiextensionsv1.NamespaceScoped), HaveField("Conversion", BeNil())))
		Expect(string(supplied.Data)).To(And(ContainSubstring("from deploy/routes.yaml in other.test v1.2.0."), Not(ContainSubstring(filepath.Dir(root)))))

		Expect(os.MkdirAll(filepath.Join(root, scaffold.Dir, "crds"), 0o755)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(root, scaffold.Dir, supplied.Name), supplied.Data, 0o600)).To(Succeed())
		Expect(initIn(root, scaffold.Options{}).CRDs).To(ContainElement("crds/routes.other.test.yaml"))
	})

	DescribeTable("is otherwise a stand-in",
		func(need unserved.Kind, name, kind string, scope apiextensionsv1.ResourceScope) {
			need.Version = "v2"
			_, crd := supply(need)
			Expect(crd).To(And(HaveField("ObjectMeta.Name", name), HaveField("Spec.Names.Kind", kind), HaveField("Spec.Scope", scope)))
			Expect(crd.Spec.Versions).To(HaveExactElements(And(HaveField("Name", "v2"), HaveField("Subresources.Status", Not(BeNil())))))
			_, annotated := crd.Annotations[apiextensionsv1.KubeAPIApprovedAnnotation]
			Expect(annotated).To(Equal(strings.HasSuffix(name, ".k8s.io")))
		},
		Entry("if no CRD has the version", unserved.Kind{Group: "other.test", Kind: "Route"}, "routes.other.test", "Route", apiextensionsv1.NamespaceScoped),
		Entry("with the plural of its role", unserved.Kind{Group: "other.test", Kind: "Mesh"}, "meshes.other.test", "Mesh", apiextensionsv1.NamespaceScoped),
		Entry("with the kind and scope of its Go type", unserved.Kind{Group: "other.test", Resource: "accesspolicies"}, "accesspolicies.other.test", "AccessPolicy", apiextensionsv1.ClusterScoped),
		Entry("whose type counts before its name", unserved.Kind{Group: "other.test", Kind: "ClusterMember"}, "clustermembers.other.test", "ClusterMember", apiextensionsv1.NamespaceScoped),
		Entry("for what its roles have in the group", unserved.Kind{Group: "lone.test"}, "accesspolicies.lone.test", "AccessPolicy", apiextensionsv1.ClusterScoped),
		Entry("that a group of Kubernetes' accepts", unserved.Kind{Group: "gates.k8s.io", Kind: "GateClass"}, "gateclasses.gates.k8s.io", "GateClass", apiextensionsv1.ClusterScoped),
	)

	It("is not made up if it is a retired one of Kubernetes, or installed in another version", func() {
		installed := project.Input().CRDs
		Expect(project.Supply(context.Background(), unserved.Kind{Group: "networking.k8s.io", Version: "v1beta1", Kind: "Ingress"}, installed)).To(BeEmpty())
		Expect(project.Supply(context.Background(), unserved.Kind{Group: "shop.test", Version: "v2", Kind: "Widget"}, installed)).To(BeEmpty())
	})
})
