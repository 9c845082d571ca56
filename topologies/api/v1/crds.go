package v1

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/reconbench/reconbench/internal/lists"
)

//go:embed crds/*.yaml
var crdFiles embed.FS

// CRDs returns fresh copies of the Environment and Function definitions.
func CRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	entries, _ := crdFiles.ReadDir("crds") // The compiler has checked that it is there.
	return lists.TryMap(entries, func(entry fs.DirEntry) (crd *apiextensionsv1.CustomResourceDefinition, _ error) {
		data, _ := crdFiles.ReadFile("crds/" + entry.Name()) // as above
		if err := yaml.UnmarshalStrict(data, &crd); err != nil {
			return nil, fmt.Errorf("read the embedded CRD %s (run `make generate`): %w", entry.Name(), err)
		}
		return crd, nil
	})
}

//go:embed schemaless.yaml
var schemaless string

// SchemalessCRDs returns the definitions of Fission's other kinds.
func SchemalessCRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	return lists.TryMap(strings.Split(schemaless, "---"), func(text string) (crd *apiextensionsv1.CustomResourceDefinition, _ error) {
		err := yaml.UnmarshalStrict([]byte(text), &crd)
		return crd, err
	})
}
