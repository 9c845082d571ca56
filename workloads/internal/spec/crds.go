package spec

import (
	"path/filepath"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconbench/reconbench/workloads/internal/builtin"
	"github.com/reconbench/reconbench/workloads/yamlfile"
)

type crd = apiextensionsv1.CustomResourceDefinition

// readCRDs reads each path from the folder of the file that gives it. Of two CRDs of one name the later wins.
func (l *loader) readCRDs(paths []*yamlfile.Node) ([]*crd, error) {
	var all []*crd
	for _, n := range paths {
		var path string
		if err := l.Decode(n, &path); err != nil {
			return nil, err
		}
		source := yamlfile.ReadCRDs
		if isBuiltin(n) {
			source = builtin.CRDs
		}
		found, err := source(resolve(filepath.Dir(n.File), path))
		if err != nil {
			return nil, n.Errorf("%w", err)
		}
		for _, c := range found {
			all = append(slices.DeleteFunc(all, func(old *crd) bool { return old.Name == c.Name }), c)
		}
	}
	return all, nil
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
