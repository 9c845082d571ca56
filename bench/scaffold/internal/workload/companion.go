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

func (s *sample) companionName(suffix string) string {
	return escape(s.name) + "-" + s.resource.name() + suffix
}

func (s *sample) companionLabel() string { return "reconbench/" + s.resource.name() }

// companionSet returns the set of the companions that the copies with a suffix have.
func (s *sample) companionSet(name string, c companion, suffix string) *set {
	metadata := map[string]any{"name": s.companionName(suffix), "labels": map[string]any{s.companionLabel(): escape(s.name) + suffix}}
	if s.namespace != "" {
		metadata["namespace"] = s.namespace
	}
	template := map[string]any{"apiVersion": "v1", "kind": c.kind, "metadata": metadata, "data": map[string]any{"key": companionData}}
	return &set{sample: s, Name: name, Comment: "One for each " + s.kind.Kind + " above, which names it.", Template: template, IsNeed: true}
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
func (l *library) addCompanions(s *sample, given *unstructured.Unstructured) {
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
func (l *library) takesCompanion(s *sample, kind, name string) bool {
	if !s.resource.isBuiltIn() || len(l.resources) > 0 || kind != "ConfigMap" && kind != "Secret" || !slices.Contains(l.Watched, kind) {
		return false
	}
	if !slices.ContainsFunc(s.companions, func(c companion) bool { return c.kind == kind }) {
		s.companions = append(s.companions, companion{kind, name})
	}
	return slices.Contains(s.companions, companion{kind, name})
}
