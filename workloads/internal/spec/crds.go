package spec

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconbench/reconbench/workloads/internal/builtin"
	"github.com/reconbench/reconbench/workloads/yamlfile"
)

const maxCRDBytes = 16 << 20

type crd = apiextensionsv1.CustomResourceDefinition

// readCRDs reads each path from the folder of the file that gives it. Of two CRDs of one name the later wins.
func (l *loader) readCRDs(paths []*yamlfile.Node) ([]*crd, error) {
	var all []*crd
	for _, n := range paths {
		var path string
		if err := l.Decode(n, &path); err != nil {
			return nil, err
		}
		source := readCRDPath
		if isBuiltin(n) {
			source = builtin.CRDs
		}
		found, err := source(resolve(filepath.Dir(n.File), path))
		if err != nil {
			return nil, n.Errorf("%w", err)
		}
		if len(found) == 0 {
			return nil, n.Errorf("%s holds no CustomResourceDefinition", path)
		}
		for _, c := range found {
			all = append(slices.DeleteFunc(all, func(old *crd) bool { return old.Name == c.Name }), c)
		}
	}
	return all, nil
}

func readCRDPath(path string) ([]*crd, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return readCRDFile(path)
	}
	files, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var all []*crd
	for _, file := range files {
		if file.IsDir() || !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(file.Name())) {
			continue
		}
		found, err := readCRDFile(filepath.Join(path, file.Name()))
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// readCRDFile skips documents of other kinds, so that it can read an operator's whole install manifest.
func readCRDFile(path string) ([]*crd, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxCRDBytes {
		return nil, fmt.Errorf("%s must be a regular file of at most %d MiB", path, maxCRDBytes>>20)
	}
	var all []*crd
	for decoder := yaml.NewYAMLOrJSONDecoder(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), 4096); ; {
		var document map[string]any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if err == nil && document["kind"] == "CustomResourceDefinition" {
			all = append(all, &crd{})
			err = runtime.DefaultUnstructuredConverter.FromUnstructured(document, all[len(all)-1])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
}

// InferRules gives the default rule to each set that has none, if its kind has status.observedGeneration.
func (s *Spec) InferRules(crds []*apiextensionsv1.CustomResourceDefinition) {
	for _, set := range s.Sets {
		if set.fallback != nil && reportsGeneration(set.Kind, crds) {
			set.Rules = []Rule{*set.fallback}
		}
	}
}

func reportsGeneration(kind schema.GroupVersionKind, crds []*crd) bool {
	for _, c := range crds {
		for _, version := range c.Spec.Versions {
			defined := schema.GroupVersionKind{Group: c.Spec.Group, Version: version.Name, Kind: c.Spec.Names.Kind}
			if defined == kind && version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
				_, ok := version.Schema.OpenAPIV3Schema.Properties["status"].Properties["observedGeneration"]
				return ok
			}
		}
	}
	object, err := scheme.Scheme.New(kind)
	if err != nil {
		return false
	}
	status := reflect.ValueOf(object).Elem().FieldByName("Status")
	return status.Kind() == reflect.Struct && status.FieldByName("ObservedGeneration").IsValid()
}
