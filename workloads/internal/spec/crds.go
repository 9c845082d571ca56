package spec

import (
	"path/filepath"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconbench/reconbench/internal/disk"
	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/workloads/internal/builtin"
	"github.com/reconbench/reconbench/workloads/internal/expr"
)

type crd = apiextensionsv1.CustomResourceDefinition

// readCRDs reads each path from the folder of the file that gives it. Of two CRDs of one name the later wins.
func (l *loader) readCRDs(list *yamlfile.Node, paths []string) {
	for i, path := range paths {
		n, source := list.Items[i], yamlfile.ReadCRDs
		if isBuiltin(n) {
			source = builtin.CRDs
		}
		found, err := source(disk.From(filepath.Dir(n.File), path))
		if err != nil {
			l.failf(n, "%w", err)
			return
		}
		for _, c := range found {
			l.CRDs = append(slices.DeleteFunc(l.CRDs, func(old *crd) bool { return old.Name == c.Name }), c)
		}
	}
}

// The rule of a set that has none, in words and in CEL. It is never evaluated: the judge has code for it, since it holds
// a subject to it only if that sets the field.
const (
	DefaultRule  = "status.observedGeneration has caught up"
	defaultCheck = "self.?status.?observedGeneration.orValue(0) >= self.metadata.generation"
)

// InferRules gives the default rule to each set that has none, if its kind has status.observedGeneration. The set's node
// gets it too, so that a saved plan keeps a rule that came from a subject's CRDs.
func (s *Spec) InferRules(crds []*apiextensionsv1.CustomResourceDefinition) {
	for _, set := range s.Sets {
		if set.Defaulted && len(set.Rules) == 0 && reportsGeneration(set.Kind, crds) {
			added := *set.Node
			added.Items = []*yamlfile.Node{{Kind: yamlfile.Mapping, Key: "rules", Items: []*yamlfile.Node{yamlfile.Encode(DefaultRule, defaultCheck)}}}
			set.Node = yamlfile.Merge(set.Node, &added)
			set.Rules = []*expr.Program{{Named: yamlfile.Named{Name: DefaultRule, Node: set.Node}, Source: defaultCheck}}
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
