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

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconbench/reconbench/internal/invisible"
	"github.com/reconbench/reconbench/internal/lists"
)

// MaxManifestBytes limits the size of a file of manifests.
const MaxManifestBytes = 16 << 20

const crdKind = "CustomResourceDefinition"

// ManifestReader reads Kubernetes objects as kubectl does, but returns a [MistakeError] where that would lose
// something: for a repeated, misspelt or misplaced key, a misspelt kind, or two objects with no --- between them.
type ManifestReader struct {
	// Kinds, if set, are the only ones whose keys matter.
	Kinds []string
	// CustomKinds are known beside the built-in ones, so that one of them which is misspelt is named.
	CustomKinds []schema.GroupKind
	// Warn, if set, hears of the unknown and repeated keys that are let through.
	Warn func(error)
}

// installedKinds are the parts of an operator's installation that a trial uses.
var installedKinds = []string{
	crdKind, "Namespace", "Deployment", "StatefulSet", "Service", "ServiceAccount", "ConfigMap", "Secret", "PriorityClass",
	"Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration",
}

// IsInstalled reports whether a trial uses an object of an operator's installation. A custom kind that is named like a
// built-in one, such as Knative's Service, is not used.
func IsInstalled(o *unstructured.Unstructured) bool {
	group := o.GroupVersionKind().Group
	return slices.Contains(installedKinds, o.GetKind()) && (o.GetKind() == crdKind || scheme.Scheme.IsGroupRegistered(group))
}

// Installation returns a reader for the manifests that install an operator.
func Installation(warn func(error)) ManifestReader {
	return ManifestReader{Warn: warn, Kinds: installedKinds}
}

func (r ManifestReader) warn(err error) {
	if r.Warn != nil {
		r.Warn(err)
	}
}

// Read reads the objects in a file, or in the YAML and JSON files of a folder. It skips documents that are
// none, such as kustomize's.
func (r ManifestReader) Read(path string) ([]*unstructured.Unstructured, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return r.readFile(path)
	}
	files, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	files = lists.Filter(files, func(file os.DirEntry) bool { return !file.IsDir() && IsManifestName(file.Name()) })
	found, err := lists.TryMap(files, func(file os.DirEntry) ([]*unstructured.Unstructured, error) {
		return r.readFile(filepath.Join(path, file.Name()))
	})
	return slices.Concat(found...), err
}

// IsManifestName reports whether a file is YAML or JSON by its name.
func IsManifestName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name))
}

// ReadTree is [ManifestReader.Read] with the folders below path too, as `helm template --output-dir` writes them.
// It leaves out hidden ones.
func (r ManifestReader) ReadTree(path string) ([]*unstructured.Unstructured, error) {
	all, err := r.Read(path)
	entries, _ := os.ReadDir(path) // A file has none.
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			below, belowErr := r.ReadTree(filepath.Join(path, entry.Name()))
			all, err = append(all, below...), cmp.Or(err, belowErr)
		}
	}
	return all, err
}

func (r ManifestReader) readFile(path string) ([]*unstructured.Unstructured, error) {
	data, err := ReadFile(path, MaxManifestBytes)
	if err != nil {
		return nil, err
	}
	return r.Decode(path, data)
}

// Decode is [ManifestReader.Read] for a text, which errors call by name.
func (r ManifestReader) Decode(name string, data []byte) ([]*unstructured.Unstructured, error) {
	data = toUTF8(data)
	all, err := decodeObjects(name, data)
	if errors.As(err, &MistakeError{}) {
		return nil, err
	}
	if err != nil && helmAction.Match(data) {
		return nil, errHelmTemplate(name)
	}
	if err := cmp.Or(r.check(name, data), err); err != nil {
		return nil, err
	}
	return all, nil
}

func decodeObjects(name string, data []byte) (all []*unstructured.Unstructured, err error) {
	for decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), 4096); ; {
		var document any
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return all, nil
		case err != nil:
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, object := range objectsIn(document) {
			if err := checkIdentity(name, object); err != nil {
				return nil, err
			}
			// These tie an exported object to the cluster that it came from, and another one refuses them.
			for _, field := range []string{"uid", "resourceVersion", "managedFields", "selfLink"} {
				unstructured.RemoveNestedField(object.Object, "metadata", field)
			}
			all = append(all, object)
		}
	}
}

func checkIdentity(name string, object *unstructured.Unstructured) error {
	for _, text := range []string{object.GetAPIVersion(), object.GetKind(), object.GetNamespace(), object.GetName()} {
		if helmAction.MatchString(text) {
			return errHelmTemplate(name)
		}
		if found := invisible.First(text); found != "" {
			return MistakeError{fmt.Errorf("%s: %.80q has the invisible character %s: remove it", name, text, found)}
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

// ReadCRDs is [ManifestReader.Read] for CustomResourceDefinitions alone, so that it can read an operator's whole
// install manifest. Finding none is an error.
func ReadCRDs(path string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	objects, err := ManifestReader{Kinds: []string{crdKind}}.Read(path)
	if err != nil {
		return nil, err
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, object := range objects {
		if object.GetKind() != crdKind {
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
