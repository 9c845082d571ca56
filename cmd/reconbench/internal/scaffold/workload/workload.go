package workload

import (
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// totalObjects is shared among the sets, so that a trial is about as long and as busy with one as with ten.
const totalObjects = 20

const workloadTemplate = `# What reconbench does to the operator. Paths start at this file.
format: 1
question: What does it cost to create, update and delete this operator's resources?
{{- with .CRDs}}
crds:{{yaml 2 .}}
{{- end}}
{{- with .Namespaces}}
namespaces:
  - default{{yaml 2 .}}
{{- end}}
timeout: 20s # how long the end of a phase waits for the operator

# Override these with --set, as in --set objects=100.
params:
  objects: {{.Objects}} # of each set
  operations: {{.Operations}} # on each set, during churn
  rate: {{.Rate}} # operations a second

# An object has converged when its status.observedGeneration catches up, if its CRD has that field. Otherwise only
# cost is measured, until you give the set rules or children.
objects:
{{- range .Sets}}
  # From {{line .Source}}.
  {{- with .Updates}} Each update changes {{line .}}.{{end}}
  {{- if .Single}} Its schema fixes the name, so there is only one.{{end}}
  {{.Name}}:
    template:{{yaml 6 .Template}}
  {{- if not .Updates}}
    mutations:
      update: {effect: false} # an annotation leaves the generation alone, so there is nothing to wait for
  {{- end}}
{{- end}}

phases:
  - name: idle
    steps:
      - wait: 1s
  - name: populate
    steps:
{{- range .Sets}}
  {{- if .Needs}}
      - settle: true # {{.Name}} names objects of other sets
  {{- end}}
      - {create: {{.Name}}, {{if not .Single}}count: "${params.objects}", {{end}}rate: "${params.rate}"}
{{- end}}
  - name: churn
    steps:
{{- range .Sets}}
      - churn: {{.Name}}
        count: ${params.operations}
        rate: ${params.rate}
        mix: {update: 8{{if not (or .Needed .Single)}}, create: 1, delete: 1{{end}}}
{{- end}}
  - name: drain
    steps:
{{- range .Drain}}
  {{- if .Needed}}
      - settle: true
  {{- end}}
      - {delete: {{.Name}}, rate: "${params.rate}"}
{{- end}}
`

type workload struct {
	CRDs, Namespaces          []string
	Objects, Operations, Rate int
	Sets, Drain               []*set
}

// Generate returns the workload file, and notes on what was left out or guessed.
func Generate(p Input) ([]byte, []string, error) {
	var notes notes
	sets := p.sets(&notes)
	if len(sets) == 0 {
		return nil, nil, fmt.Errorf("no CRD can be driven: %s", strings.Join(notes, " "))
	}
	w := workload{CRDs: p.CRDPaths, Objects: max(2, totalObjects/len(sets))}
	w.Operations, w.Rate = 3*w.Objects, w.Objects*len(sets)
	for i, s := range sets {
		s.name(sets[:i])
		if name := s.sample.GetNamespace(); name != "" && name != "default" && !slices.Contains(w.Namespaces, name) {
			w.Namespaces = append(w.Namespaces, name)
		}
	}
	for _, s := range sets {
		s.link(sets)
		if s.Updates = s.chooseUpdate(); s.Updates == "" {
			notes.add("Updates of %s change only an annotation, which the operator may ignore: no field was both free and safe to change.", s.Name)
		}
	}
	w.Sets = inOrder(sets)
	w.Drain = slices.Clone(w.Sets)
	slices.Reverse(w.Drain)
	data, err := render(workloadTemplate, w, notes)
	return data, notes, err
}

// sets returns a set for each sample that can be used. If there is none, it makes up a sample for each kind.
func (p Input) sets(notes *notes) []*set {
	files := p.Files
	var sets []*set
	var unsampled []*resource
	for _, crd := range p.CRDs {
		r, err := newResource(crd)
		if err != nil {
			notes.add("Left out a CRD: %v.", err)
			continue
		}
		found := setsOf(r, files, notes)
		if sets = append(sets, found...); len(found) == 0 {
			unsampled = append(unsampled, r)
		}
	}
	for _, m := range files {
		for _, o := range m.Objects {
			if !p.defines(o) {
				notes.add("Left out the %s in %s, whose kind has no CRD here. If it is needed, add it to the subject's manifests.", o.GetKind(), m.Path)
			}
		}
	}
	invent := len(sets) == 0
	for _, r := range unsampled {
		if invent {
			sets = append(sets, newSet(r, &unstructured.Unstructured{Object: map[string]any{}}, "an empty "+r.kind.Kind, notes))
		} else {
			// The operator may be the one to create such objects.
			notes.add("Left out %s, which has no sample.", r.kind.Kind)
		}
	}
	return withoutRefused(sets, notes)
}

func (p Input) defines(o *unstructured.Unstructured) bool {
	return slices.ContainsFunc(p.CRDs, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return crd.Spec.Group == o.GroupVersionKind().Group && crd.Spec.Names.Kind == o.GetKind()
	})
}

// setsOf returns a set for each of the resource's samples. Those of other versions count only if its own has none.
func setsOf(r *resource, files []File, notes *notes) (sets []*set) {
	isKind := func(o *unstructured.Unstructured) bool { return o.GroupVersionKind().GroupKind() == r.kind.GroupKind() }
	isOwn := func(o *unstructured.Unstructured) bool { return o.GroupVersionKind() == r.kind }
	hasOwn := slices.ContainsFunc(files, func(m File) bool { return slices.ContainsFunc(m.Objects, isOwn) })
	for _, m := range files {
		for _, o := range m.Objects {
			switch {
			case isOwn(o):
				sets = append(sets, newSet(r, o, m.Path, notes))
			case isKind(o) && hasOwn:
				notes.add("Left out the %s in %s: only %s is driven, which needs no conversion.", o.GetKind(), m.Path, r.kind.Version)
			case isKind(o):
				notes.add("The %s in %s is sent as %s, which needs no conversion.", o.GetKind(), m.Path, r.kind.Version)
				sets = append(sets, newSet(r, o, m.Path, notes))
			}
		}
	}
	return sets
}

// withoutRefused leaves out what would fail the run. If that is everything, it stays for the user to mend.
func withoutRefused(sets []*set, notes *notes) []*set {
	var accepted []*set
	for _, s := range sets {
		if s.resource.check(s.template) == nil {
			accepted = append(accepted, s)
		}
	}
	outcome := "It is left out."
	if len(accepted) == 0 {
		accepted, outcome = sets, "Correct its template before the first run."
	}
	for _, s := range sets {
		if err := s.resource.check(s.template); err != nil {
			notes.add("The apiserver would refuse the %s from %s (%v). %s", s.resource.kind.Kind, s.Source, err, outcome)
		}
	}
	return accepted
}
