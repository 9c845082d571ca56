package workload

import (
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/internal/crd"
)

// resource is a served version of a CRD, or a built-in kind. It has either custom or builtIn.
type resource struct {
	kind               schema.GroupVersionKind
	plural             string
	namespaced, stored bool
	schema             *structural.Structural
	custom             *crd.Schema
	builtIn            *builtIn
}

func resourcesOf(definition *apiextensionsv1.CustomResourceDefinition) (all []*resource, err error) {
	spec := definition.Spec
	for _, version := range spec.Versions {
		if version.Served && version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
			custom, err := crd.Compile(version.Schema.OpenAPIV3Schema)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", definition.Name, err)
			}
			all = append(all, &resource{
				kind: schema.GroupVersionKind{Group: spec.Group, Version: version.Name, Kind: spec.Names.Kind}, plural: spec.Names.Plural,
				namespaced: spec.Scope == apiextensionsv1.NamespaceScoped, stored: version.Storage, schema: custom.Structural, custom: custom,
			})
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s serves no version with a schema", definition.Name)
	}
	return all, nil
}

// check returns why the apiserver would refuse to create a template's object, or to take it through these counts.
func (r *resource) check(template map[string]any, counts ...int) error {
	if r.builtIn != nil {
		return r.builtIn.check(valueAt(template, 0))
	}
	var states []map[string]any
	for _, count := range slices.Insert(counts, 0, 0) {
		states = append(states, valueAt(template, count).(map[string]any))
	}
	return r.custom.Check(states...)
}
