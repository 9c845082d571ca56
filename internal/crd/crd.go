// Package crd judges custom resources with the apiserver's own code, and makes up values that a schema allows.
package crd

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reconbench/reconbench/internal/lists"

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

// Schema is that of one version of a CRD.
type Schema struct {
	*structural.Structural
	values validation.SchemaValidator
	rules  *cel.Validator
}

// Compile takes a version's schema.
func Compile(given *apiextensionsv1.JSONSchemaProps) (*Schema, error) {
	var s Schema
	var props apiextensions.JSONSchemaProps
	var errs [3]error
	errs[0] = apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(given, &props, nil)
	s.Structural, errs[1] = structural.NewStructural(&props)
	s.values, _, errs[2] = validation.NewSchemaValidator(&props)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	s.rules = cel.NewValidator(s.Structural, true, celconfig.PerCallLimit)
	return &s, nil
}

// Find returns the schema that the first of some CRDs has for a kind, or nil if none has one.
func Find(crds []*apiextensionsv1.CustomResourceDefinition, kind schema.GroupVersionKind) (*Schema, error) {
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if kind == (schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}) && version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
				s, err := Compile(version.Schema.OpenAPIV3Schema)
				if err != nil {
					return nil, fmt.Errorf("the schema of %s: %w", crd.Name, err)
				}
				return s, nil
			}
		}
	}
	return nil, nil
}

// Prune removes the fields that the schema lacks, and returns their paths.
func (s *Schema) Prune(object map[string]any) []string {
	return pruning.PruneWithOptions(object, s.Structural, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
}

// Check returns why the apiserver would refuse an object that takes these states in turn. It adds their defaults.
func (s *Schema) Check(states ...map[string]any) error {
	var old any
	for _, object := range states {
		if errs := s.validate(object, old); len(errs) > 0 {
			// The validators walk maps, so their own order does not repeat.
			return slices.MinFunc(errs.ToAggregate().Errors(), func(a, b error) int { return cmp.Compare(a.Error(), b.Error()) })
		}
		old = object
	}
	return nil
}

// Refused returns the fields for which the apiserver would refuse a new object.
func (s *Schema) Refused(object map[string]any) []string {
	return lists.Map(s.validate(object, nil), func(e *field.Error) string { return e.Field })
}

func (s *Schema) validate(object map[string]any, old any) field.ErrorList {
	defaulting.Default(object, s.Structural)
	errs := append(validation.ValidateCustomResource(nil, object, s.values), listtype.ValidateListSetsAndMaps(nil, s.Structural, object)...)
	if len(errs) == 0 {
		errs, _ = s.rules.Validate(context.Background(), nil, s.Structural, object, old, celconfig.RuntimeCELCostBudget)
	}
	return errs
}

// Property returns the schema of a mapping's entry.
func Property(parent *structural.Structural, key string) *structural.Structural {
	if s, ok := parent.Properties[key]; ok {
		return &s
	}
	if parent.AdditionalProperties != nil {
		return OrAny(parent.AdditionalProperties.Structural)
	}
	return OrAny(nil)
}

// OrAny gives a schema that allows anything in place of nil.
func OrAny(s *structural.Structural) *structural.Structural {
	if s == nil {
		return &structural.Structural{}
	}
	return s
}
