package schemas_test

import (
	"bytes"
	"io/fs"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/reconbench/reconbench/docs/schemas"
)

const repository = "../.."

func TestSchemas(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "schemas")
}

func document(kind string) map[string]any {
	GinkgoHelper()
	data, err := fs.ReadFile(schemas.Files(), kind+".schema.json")
	Expect(err).NotTo(HaveOccurred())
	schema, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	Expect(err).NotTo(HaveOccurred())
	return schema.(map[string]any)
}

func validate(kind, text string) error {
	GinkgoHelper()
	compiler := jsonschema.NewCompiler()
	Expect(compiler.AddResource(kind, document(kind))).To(Succeed())
	schema, err := compiler.Compile(kind)
	Expect(err).NotTo(HaveOccurred())
	var value any
	Expect(yaml.Unmarshal([]byte(text), &value)).To(Succeed())
	return schema.Validate(value)
}
