package v1_test

import (
	"encoding/json"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

// expectSameSchema compares the two as far as ours goes: it leaves embedded Kubernetes types schemaless.
func expectSameSchema(path string, ours, theirs apiextensionsv1.JSONSchemaProps) {
	GinkgoHelper()
	Expect(ours.Type).To(Equal(theirs.Type), path)
	if ours.XPreserveUnknownFields != nil {
		return
	}
	Expect(ours.Required).To(ConsistOf(theirs.Required), path)
	Expect(ours.Properties).To(HaveLen(len(theirs.Properties)), path)
	for name, property := range ours.Properties {
		Expect(theirs.Properties).To(HaveKey(name), path)
		expectSameSchema(path+"."+name, property, theirs.Properties[name])
	}
	if ours.Items != nil {
		expectSameSchema(path+"[]", *ours.Items.Schema, *theirs.Items.Schema)
	}
}

var _ = Describe("the types", func() {
	It("write back the zero values that Fission's typed client does", func() {
		var spec v1.FunctionSpec
		Expect(json.Unmarshal([]byte(`{"environment":{"namespace":"n"},"package":{},"InvokeStrategy":{}}`), &spec)).To(Succeed())
		Expect(json.Marshal(spec)).To(MatchJSON(`{
			"environment": {"namespace": "n"}, "package": {"packageref": {"namespace": ""}}, "resources": {},
			"InvokeStrategy": {"StrategyType": "", "ExecutionStrategy": {
				"ExecutorType": "", "MinScale": 0, "MaxScale": 0, "TargetCPUPercent": 0, "SpecializationTimeout": 0}}}`))
	})

	It("have the fields, types and required keys of Fission's CRDs", func() {
		dir := os.Getenv("RECONBENCH_REFERENCE_DIR")
		if dir == "" {
			Skip("RECONBENCH_REFERENCE_DIR is unset, so Fission's CRDs are not at hand")
		}
		crds, err := v1.CRDs()
		Expect(err).NotTo(HaveOccurred())
		Expect(crds).To(HaveLen(2))
		for _, ours := range crds {
			data, err := os.ReadFile(filepath.Join(dir, "crds", ours.Spec.Names.Plural+".yaml"))
			Expect(err).NotTo(HaveOccurred())
			var theirs apiextensionsv1.CustomResourceDefinition
			Expect(yaml.Unmarshal(data, &theirs)).To(Succeed())
			Expect(ours.Spec.Names).To(Equal(theirs.Spec.Names))
			Expect(ours.Spec.Versions[0].Subresources).To(Equal(theirs.Spec.Versions[0].Subresources))
			expectSameSchema(ours.Name, *ours.Spec.Versions[0].Schema.OpenAPIV3Schema, *theirs.Spec.Versions[0].Schema.OpenAPIV3Schema)
		}
	})
})
