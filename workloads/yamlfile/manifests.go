package yamlfile

import (
	"bytes"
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

	"github.com/reconbench/reconbench/internal/invisible"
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
	data, err := io.ReadAll(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var all []*unstructured.Unstructured
	for decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), 4096); ; {
		var document any
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return all, nil
		case err != nil && helmAction.Match(data):
			return nil, errHelmTemplate(name)
		case err != nil:
			return nil, fmt.Errorf("%s: %w%s", name, err, sourceOf(data).syntaxHint("")) // Its lines count from the document.
		}
		if err := checkDocument(name, document); err != nil {
			return nil, err
		}
		for _, object := range objectsIn(document) {
			if err := checkIdentity(name, object); err != nil {
				return nil, err
			}
			all = append(all, asManifest(object))
		}
	}
}

// checkDocument leaves alone one that was never meant as an object.
func checkDocument(name string, document any) error {
	content, _ := document.(map[string]any)
	if content["kind"] == nil && content["apiVersion"] == nil && content["metadata"] == nil {
		return nil
	}
	if key := hiddenInKeys(content); key != "" {
		return fmt.Errorf("%s: the key %.80q has the invisible character %s: remove it, or type a space", name, key, invisible.First(key))
	}
	return nil
}

func checkIdentity(name string, object *unstructured.Unstructured) error {
	for _, text := range []string{object.GetAPIVersion(), object.GetKind(), object.GetNamespace(), object.GetName()} {
		if helmAction.MatchString(text) {
			return errHelmTemplate(name)
		}
		if found := invisible.First(text); found != "" {
			return fmt.Errorf("%s: %.80q has the invisible character %s: remove it", name, text, found)
		}
	}
	return nil
}

// objectsIn returns a document's object, or the items of a list. Those of the API's lists have their kind from the list.
func objectsIn(document any) (all []*unstructured.Unstructured) {
	content, _ := document.(map[string]any)
	object := &unstructured.Unstructured{Object: content}
	items, hasItems := content["items"]
	if kind, isList := strings.CutSuffix(object.GetKind(), "List"); isList && (hasItems || kind == "") {
		list, _ := items.([]any)
		for _, item := range list {
			if fields, ok := item.(map[string]any); ok && fields["kind"] == nil {
				fields["apiVersion"], fields["kind"] = object.GetAPIVersion(), kind
			}
			all = append(all, objectsIn(item)...)
		}
	} else if object.GetKind() != "" && object.GroupVersionKind().Group != "kustomize.config.k8s.io" {
		all = append(all, object)
	}
	return all
}

// asManifest drops what ties an exported object to the cluster that it came from, and which another one refuses.
func asManifest(object *unstructured.Unstructured) *unstructured.Unstructured {
	for _, field := range []string{"uid", "resourceVersion", "managedFields", "selfLink"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	return object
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
