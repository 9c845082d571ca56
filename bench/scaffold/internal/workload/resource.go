package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// resource is a served version of a CRD, or a built-in kind. It judges objects with the apiserver's own code.
type resource struct {
	kind               schema.GroupVersionKind
	plural             string
	namespaced, stored bool
	schema             *structural.Structural
	values             validation.SchemaValidator
	rules              *cel.Validator
	builtIn            *builtIn
}

func resourcesOf(crd *apiextensionsv1.CustomResourceDefinition) (all []*resource, err error) {
	for _, version := range crd.Spec.Versions {
		if version.Served && version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
			r, err := newResource(crd, version)
			if err != nil {
				return nil, err
			}
			all = append(all, r)
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s serves no version with a schema", crd.Name)
	}
	return all, nil
}

func newResource(crd *apiextensionsv1.CustomResourceDefinition, version apiextensionsv1.CustomResourceDefinitionVersion) (*resource, error) {
	r := &resource{
		kind:   schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind},
		plural: crd.Spec.Names.Plural, namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped, stored: version.Storage,
	}
	var props apiextensions.JSONSchemaProps
	var errs [3]error
	errs[0] = apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil)
	r.schema, errs[1] = structural.NewStructural(&props)
	r.values, _, errs[2] = validation.NewSchemaValidator(&props)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, fmt.Errorf("%s: %w", crd.Name, err)
	}
	r.rules = cel.NewValidator(r.schema, true, celconfig.PerCallLimit)
	return r, nil
}

// prune removes the fields that the schema lacks, and returns their paths.
func (r *resource) prune(object map[string]any) []string {
	return pruning.PruneWithOptions(object, r.schema, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
}

// check returns why the apiserver would refuse to create a template's object, or to take it through these counts.
func (r *resource) check(template map[string]any, counts ...int) error {
	if r.builtIn != nil {
		return r.builtIn.check(valueAt(template, 0))
	}
	var old any
	for _, count := range slices.Insert(counts, 0, 0) {
		object := valueAt(template, count).(map[string]any)
		defaulting.Default(object, r.schema)
		errs := append(validation.ValidateCustomResource(nil, object, r.values), listtype.ValidateListSetsAndMaps(nil, r.schema, object)...)
		if len(errs) == 0 {
			errs, _ = r.rules.Validate(context.Background(), nil, r.schema, object, old, celconfig.RuntimeCELCostBudget)
		}
		if len(errs) > 0 {
			// The validators walk maps, so their own order does not repeat.
			return slices.MinFunc(errs.ToAggregate().Errors(), func(a, b error) int { return cmp.Compare(a.Error(), b.Error()) })
		}
		old = object
	}
	return nil
}
