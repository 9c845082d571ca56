package workload

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/internal/crd"
)

// companion is a ConfigMap or a Secret that a built-in sample names. Each copy has its own, and updates change it.
type companion struct {
	kind string
	// named is the name in the sample.
	named string
}

// companionData is the first value of a companion, and what each update appends. It is base64, as a Secret needs.
const companionData = "fn5+"

func (s *sample) companionName() string { return s.name + "-" + identifier(s.kind.Kind) }

func (s *sample) companionLabel() string { return "reconbench/" + identifier(s.kind.Kind) }

// companionSet returns the set of the companions that the copies with a naming have.
func (s *sample) companionSet(name string, c companion, named naming) set {
	metadata := map[string]any{"name": named(s.companionName()), "labels": map[string]any{s.companionLabel(): named(s.name)}}
	if s.namespace != "" {
		metadata["namespace"] = s.namespace
	}
	template := map[string]any{"apiVersion": "v1", "kind": c.kind, "metadata": metadata, "data": map[string]any{"key": companionData}}
	return set{Name: name, Template: written(template), NoRules: true}
}

// companionChanges are mutations of the sample's set, so that what the controller does to the copy is timed.
func (s *sample) companionChanges() (all []change) {
	for _, c := range s.companions {
		all = append(all, change{name: identifier(c.kind), field: field{path: []string{"its " + c.kind}, schema: crd.OrAny(nil)}, pick: fmt.Sprintf(
			`pick: {apiVersion: v1, kind: %s, labels: {%s: "${self.metadata.name}"}}, patch: {data: {key: "${child.data.key + '%s'}"}}`,
			c.kind, s.companionLabel(), companionData)})
	}
	return all
}

// addCompanions lets the made-up container of a fragment name the kinds that the controller watches.
func (l library) addCompanions(s *sample, given *unstructured.Unstructured) {
	containers, _, _ := unstructured.NestedFieldNoCopy(given.Object, "spec", "template", "spec", "containers")
	if containers != nil || s.kind.Group != "apps" || s.refused != nil {
		return
	}
	var sources []any
	for _, source := range [][2]string{{"ConfigMap", "configMapRef"}, {"Secret", "secretRef"}} {
		if l.takesCompanion(s, source[0], "settings") {
			sources = append(sources, map[string]any{source[1]: map[string]any{"name": "settings"}})
			put(s.template, []any{"spec", "template", "spec", "containers", 0, "envFrom"}, sources)
		}
	}
}

// takesCompanion makes a named object a companion, if it is the first of a kind that the controller watches.
func (l library) takesCompanion(s *sample, kind, name string) bool {
	if s.resource.builtIn == nil || len(l.resources) > 0 || kind != "ConfigMap" && kind != "Secret" || !slices.Contains(l.Watched, kind) {
		return false
	}
	if !slices.ContainsFunc(s.companions, func(c companion) bool { return c.kind == kind }) {
		s.companions = append(s.companions, companion{kind, name})
	}
	return slices.Contains(s.companions, companion{kind, name})
}

// nameCompanions gives a copy's template the names of its companions, also where an annotation repeats them.
func (s *sample) nameCompanions(template map[string]any, named naming) {
	for _, c := range s.companions {
		for _, f := range (field{schema: crd.OrAny(nil), value: s.template}).leaves() {
			if f.value == c.named && crd.KindNamedBy(f.path) == c.kind {
				put(template, f.place, named(s.companionName()))
			}
		}
	}
}
