package v1

import (
	"embed"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

//go:embed crds/*.yaml
var crdFiles embed.FS

// CRDs returns fresh copies of the Environment and Function definitions.
func CRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	entries, _ := crdFiles.ReadDir("crds") // The compiler has checked that it is there.
	crds := make([]*apiextensionsv1.CustomResourceDefinition, len(entries))
	for i, entry := range entries {
		data, err := crdFiles.ReadFile("crds/" + entry.Name())
		if err == nil {
			err = yaml.UnmarshalStrict(data, &crds[i])
		}
		if err != nil {
			return nil, fmt.Errorf("read the embedded CRD %s (run `make generate`): %w", entry.Name(), err)
		}
	}
	return crds, nil
}
