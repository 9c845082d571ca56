package yamlfile

import (
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/internal/kustomize"
)

// Render returns the objects of a kustomization, or else of a file, or of a folder and those below it.
func (r ManifestReader) Render(path string) ([]*unstructured.Unstructured, error) {
	if !kustomize.IsKustomization(path) {
		return r.ReadTree(path)
	}
	objects, err := kustomize.Render(path, r.filter)
	// A patch can bring a mistake that is in no file's object.
	for _, object := range objects {
		var document yaml.Node
		if object.GetKind() == crdKind || document.Encode(object.Object) != nil {
			continue
		}
		x := &expander{file: fmt.Sprintf("%s, once its patches are applied to %s", path, object.GetName()), manifest: true}
		if err := (ManifestReader{Kinds: r.Kinds}).checkDocument(x, &document); err != nil {
			return nil, MistakeError{err}
		}
	}
	return objects, err
}

// filter leaves bad syntax to kustomize, which knows whether the file is a manifest or only a ConfigMap's content.
func (r ManifestReader) filter(path string, data []byte) ([]byte, error) {
	if !IsManifestName(path) {
		return data, nil
	}
	data = toUTF8(data)
	if err := r.check(path, data); errors.As(err, &MistakeError{}) {
		return nil, err
	}
	return data, nil
}
