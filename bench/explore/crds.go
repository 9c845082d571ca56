package explore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/internal/cases"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/scaffold"
	"github.com/reconbench/reconbench/internal/crd"
	"github.com/reconbench/reconbench/internal/lists"
)

type definition = apiextensionsv1.CustomResourceDefinition

// crdChanges names what the head changes in the base's CRDs, and tries each on the workload's objects and the base's examples.
func crdChanges(o bench.Options) (found []result.CaseFinding, err error) {
	base, head := o.Sides[0], o.Sides[1]
	// A subject that is in no repository has no examples.
	objects, _ := scaffold.Examples(base.Dir, lists.Map(base.CRDs, func(d *definition) string { return d.Spec.Names.Kind }))
	for _, example := range cases.FormOf(o.Plan).Examples {
		object := &unstructured.Unstructured{}
		_ = object.UnmarshalJSON([]byte(example.Create.Body)) // The plan has checked it.
		objects = slices.Insert(objects, 0, object)
	}
	for _, older := range base.CRDs {
		newer, _ := lists.Find(head.CRDs, func(d *definition) bool { return d.Name == older.Name })
		for _, version := range older.Spec.Versions {
			own := lists.Filter(objects, func(u *unstructured.Unstructured) bool {
				return u.GetKind() == older.Spec.Names.Kind && u.GetAPIVersion() == older.Spec.Group+"/"+version.Name
			})
			changes, err := versionChanges(version, cmp.Or(newer, &definition{}), own)
			if err != nil {
				return nil, fmt.Errorf("the schema of %s: %w", older.Name, err)
			}
			for _, f := range changes {
				f.Stage, f.Object, f.Name = result.StageCRD, older.Spec.Names.Kind, "CRD "+older.Spec.Names.Kind+" "+f.Name
				found = append(found, f)
			}
		}
	}
	// A type that is embedded in many places changes in all of them.
	return lists.Map(lists.GroupBy(found, func(f result.CaseFinding) [5]string {
		return [5]string{f.Kind, f.Effect, f.Reference, f.Value, f.Name[strings.LastIndex(f.Name, ".")+1:]}
	}), func(alike []result.CaseFinding) result.CaseFinding {
		alike[0].Objects = len(alike)
		return alike[0]
	}), nil
}

func versionChanges(version apiextensionsv1.CustomResourceDefinitionVersion, newer *definition, objects []*unstructured.Unstructured) (found []result.CaseFinding, err error) {
	kept, has := lists.Find(newer.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == version.Name })
	if !has || version.Served && !kept.Served {
		f := result.CaseFinding{Name: "version " + version.Name, Effect: crd.Removed}
		if version.Storage && !has && newer.Name != "" || version.Served && len(objects) > 0 {
			f.Kind = result.CaseRefused
		}
		return []result.CaseFinding{f}, nil
	}
	if version.Schema == nil || kept.Schema == nil {
		return nil, nil
	}
	changes := crd.Changes(version.Schema.OpenAPIV3Schema, kept.Schema.OpenAPIV3Schema)
	if len(changes) == 0 {
		return nil, nil
	}
	before, beforeErr := crd.Compile(version.Schema.OpenAPIV3Schema)
	after, afterErr := crd.Compile(kept.Schema.OpenAPIV3Schema)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return nil, err
	}
	for _, object := range objects {
		before.Prune(object.Object) // The workload may set a field that only the head has.
	}
	return lists.Map(changes, func(change crd.Change) result.CaseFinding {
		f := result.CaseFinding{Name: cmp.Or(strings.Join(change.Path, "."), version.Name), Effect: change.Keyword, Reference: change.Before, Value: change.After}
		for _, object := range objects {
			if input, breaks := cases.Breaks(change, object.Object, before, after); breaks {
				f.Kind, f.Input, f.Example = result.CaseRefused, input, object.GetName()
				break
			}
		}
		return f
	}), nil
}
