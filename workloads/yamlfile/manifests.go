package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

const maxManifestBytes = 16 << 20

// ReadManifests reads the Kubernetes objects in a file, or in the YAML and JSON files of a folder. It passes
// over documents that are none, such as kustomize's.
func ReadManifests(path string) ([]*unstructured.Unstructured, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return readManifestFile(path)
	}
	files, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var all []*unstructured.Unstructured
	for _, file := range files {
		if file.IsDir() || !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(file.Name())) {
			continue
		}
		found, err := readManifestFile(filepath.Join(path, file.Name()))
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// ReadManifestTree is [ReadManifests] with the folders below path too, as `helm template --output-dir` writes them.
// It leaves out hidden ones.
func ReadManifestTree(path string) ([]*unstructured.Unstructured, error) {
	all, err := ReadManifests(path)
	entries, _ := os.ReadDir(path) // A file has none.
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			below, belowErr := ReadManifestTree(filepath.Join(path, entry.Name()))
			all, err = append(all, below...), cmp.Or(err, belowErr)
		}
	}
	return all, err
}

func readManifestFile(path string) ([]*unstructured.Unstructured, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxManifestBytes {
		return nil, fmt.Errorf("%s must be a regular file of at most %d MiB", path, maxManifestBytes>>20)
	}
	return DecodeManifests(path, f)
}

// DecodeManifests is [ReadManifests] for a stream, which errors call by name.
func DecodeManifests(name string, in io.Reader) ([]*unstructured.Unstructured, error) {
	var all []*unstructured.Unstructured
	for decoder := yaml.NewYAMLOrJSONDecoder(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), 4096); ; {
		var document any
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, objectsIn(document)...)
	}
}

// objectsIn returns a document's object, or the items of a list such as kubectl prints.
func objectsIn(document any) (all []*unstructured.Unstructured) {
	content, _ := document.(map[string]any)
	object := &unstructured.Unstructured{Object: content}
	if items, ok := content["items"].([]any); ok && strings.HasSuffix(object.GetKind(), "List") {
		for _, item := range items {
			all = append(all, objectsIn(item)...)
		}
	} else if object.GetKind() != "" && object.GroupVersionKind().Group != "kustomize.config.k8s.io" {
		all = append(all, object)
	}
	return all
}

// ReadCRDs is [ReadManifests] for CustomResourceDefinitions alone, so that it can read an operator's whole
// install manifest. Finding none is an error.
func ReadCRDs(path string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	objects, err := ReadManifests(path)
	if err != nil {
		return nil, err
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, object := range objects {
		if object.GetKind() != "CustomResourceDefinition" {
			continue
		}
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, crd); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", path, object.GetName(), err)
		}
		crds = append(crds, crd)
	}
	if len(crds) == 0 {
		return nil, fmt.Errorf("%s holds no CustomResourceDefinition", path)
	}
	return crds, nil
}
