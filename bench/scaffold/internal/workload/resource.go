package workload

import (
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconbench/reconbench/internal/crd"
)

// resource is a served version of a CRD, or a built-in kind.
type resource struct {
	kind               schema.GroupVersionKind
	plural             string
	namespaced, stored bool
	schema             *structural.Structural
	custom             *crd.Schema // nil for a built-in kind

	// minimal is a valid object of a built-in kind, and mutable matches the fields that may be updated, if a workload
	// can drive the kind. The apiserver enforces these in code, and so leaves them out of its OpenAPI schemas.
	minimal, mutable string
	// foreign is an object that starts nothing and selects nothing, for a kind of which a cluster has many.
	foreign string
	// deletedIn is the phase that deletes a child of this kind, if any does, and edit is a patch for one.
	deletedIn, edit string
}

func (r *resource) isBuiltIn() bool { return r.custom == nil }

func (r *resource) name() string { return identifier(r.kind.Kind) }

func (r *resource) foreignSet() string { return "foreign_" + r.name() }

func (r *resource) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.kind.Group, Resource: r.plural}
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
				namespaced: spec.Scope == apiextensionsv1.NamespaceScoped, stored: version.Storage, schema: custom.Structural, custom: custom, deletedIn: deleteWorkloads,
			})
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s serves no version with a schema", definition.Name)
	}
	return all, nil
}

// check returns why the apiserver would refuse an object. It fills in its defaults.
func (r *resource) check(object map[string]any) error {
	if r.isBuiltIn() {
		_, _, err := scheme.Codecs.UniversalDeserializer().Decode([]byte(asCEL(object)), nil, nil)
		return err
	}
	return r.custom.Check(object)
}
