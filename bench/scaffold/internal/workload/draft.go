// Package workload makes the default workload of an operator from its CRDs, its samples and the built-in kinds that it acts on.
package workload

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/internal/lists"
)

// Input is what was found in an operator's project.
type Input struct {
	Controller
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// CRDPaths start at the workload file. There are none if only the subject has the CRDs.
	CRDPaths []string
	// Files are the candidate sample files, likeliest first.
	Files []File
	// Chosen is set if the user named the files.
	Chosen bool
	// Namespace is set if the operator watches only this one.
	Namespace string
}

// File is a sample file, with all its objects.
type File struct {
	Path    string
	Objects []*unstructured.Unstructured
}

// isPage reports whether the objects come from a Markdown file, where they are often fragments.
func isPage(path string) bool { return strings.HasSuffix(path, ".md") }

// mostSets keeps the file readable and a trial short.
const mostSets = 8

// Draft is what can be known of a workload without running the operator.
type Draft struct {
	library
	// choices holds for each set the samples that could fill it, best first.
	choices [][]*sample
	notes   Notes
	// trial is the latest, and probes are its sets for each choice.
	trial      *design
	probes     [][]*set
	noVariants bool
}

// Output is a file to write, and notes on what was left out or guessed. The file has those too, as comments.
type Output struct {
	Data  []byte
	Notes []string
}

// New reads the samples. Any error is something that the project lacks.
func New(in Input) (*Draft, error) {
	d := &Draft{library: library{Input: in}}
	for _, crd := range in.CRDs {
		versions, err := resourcesOf(crd)
		if err != nil {
			d.notes.Add("Left out a CRD: %v.", err)
		}
		d.resources = append(d.resources, versions...)
	}
	d.readExamples()
	if d.gather(); len(d.choices) == 0 {
		return nil, errors.New(strings.Join(slices.Concat([]string{"there is no CRD or built-in kind that a workload can drive: name an example with --samples."}, d.notes), " "))
	}
	d.dropRefused()
	for _, samples := range d.choices {
		d.varied(samples)
	}
	d.dropMinor()
	// Others may need such an object, and it cannot be copied for them.
	slices.SortStableFunc(d.choices, func(a, b []*sample) int { return oneIf(b[0].single) - oneIf(a[0].single) })
	return d, nil
}

// gather makes a choice of each kind's samples, or of each sample that the user named. If there is none, it makes some up.
func (d *Draft) gather() {
	d.gatherIf(d.isCustom)
	// A page also shows the kinds that only the operator creates.
	if inPages := func(samples []*sample) bool { return isPage(samples[0].source) }; slices.ContainsFunc(d.choices, func(c []*sample) bool { return !inPages(c) }) {
		d.choices = slices.DeleteFunc(d.choices, inPages)
	}
	d.gatherBuiltIn()
	for _, samples := range d.choices {
		sortSamples(samples)
	}
	var unsampled []string
	invent := len(d.choices) == 0
	for _, r := range d.ownKinds() {
		if invent {
			d.choices = append(d.choices, []*sample{newSample(r, &example{Unstructured: &unstructured.Unstructured{Object: map[string]any{}}, path: "an empty object"}, "")})
		} else if d.choiceOf(r.kind.GroupKind()) < 0 {
			unsampled = append(unsampled, r.kind.Kind)
		}
	}
	if len(unsampled) > 0 && !d.Chosen {
		// The operator may be the one to create such objects.
		d.notes.Add("Left out %s, for lack of a sample.", strings.Join(unsampled, ", "))
	}
}

func (d *Draft) gatherIf(wanted func(*example) bool) {
	for _, e := range lists.Filter(d.examples, wanted) {
		d.choose(d.sampleOf(e, ""))
	}
}

func (d *Draft) choose(s *sample) {
	if i := d.choiceOf(s.kind.GroupKind()); i >= 0 && (!d.Chosen || s.single || slices.ContainsFunc(d.choices[i], s.is)) {
		d.choices[i] = append(d.choices[i], s)
	} else {
		d.choices = append(d.choices, []*sample{s})
	}
}

// dropMinor keeps the kinds that run Pods, and then those with the most samples, since the main kind is among them.
func (d *Draft) dropMinor() {
	ranked := slices.Clone(d.choices)
	slices.SortStableFunc(ranked, func(a, b []*sample) int {
		return cmp.Or(oneIf(b[0].runsPods())-oneIf(a[0].runsPods()), len(b)-len(a))
	})
	var kinds []string
	for _, minor := range ranked[min(mostSets, len(ranked)):] {
		kinds = append(kinds, minor[0].kind.Kind)
		d.choices = slices.DeleteFunc(d.choices, func(samples []*sample) bool { return samples[0] == minor[0] })
	}
	if len(kinds) > 0 {
		d.notes.Add("To keep a trial short, left out %s. Name the sample files to choose other kinds.", strings.Join(kinds, ", "))
	}
}

func (d *Draft) choiceOf(kind schema.GroupKind) int {
	return slices.IndexFunc(d.choices, func(samples []*sample) bool { return samples[0].kind.GroupKind() == kind })
}

// ownKinds returns one version of each CRD, the stored one if that is served.
func (d *Draft) ownKinds() []*resource {
	return lists.Filter(d.resources, func(r *resource) bool { return d.resourceOf(r.kind.GroupKind().WithVersion("")) == r })
}

// dropRefused leaves out what would fail the run. If that is everything, it stays for the user to fix.
func (d *Draft) dropRefused() {
	var accepted [][]*sample
	for _, samples := range d.choices {
		if samples[0].refused == nil {
			accepted = append(accepted, slices.DeleteFunc(samples, func(s *sample) bool { return s.refused != nil }))
		}
	}
	outcome := "It is left out."
	if len(accepted) == 0 {
		accepted, outcome = d.choices, "Correct its template before the first run."
	}
	for _, samples := range d.choices {
		if s := samples[0]; s.refused != nil {
			d.notes.Add("The apiserver would refuse the %s from %s (%v). %s", s.kind.Kind, s.source, s.refused, outcome)
		}
	}
	d.choices = accepted
}

// FromSchemas returns the workload that the schemas alone allow. why says what kept the operator from being tried.
func (d *Draft) FromSchemas(why string) (Output, error) {
	p := d.newDesign(steadyQuestion)
	p.Notes.Add("This is made from the schemas alone, because %s. So updates are guesses, and there are no foreign objects and no children. "+
		"To have the operator tried, delete this file and run 'reconbench init' again.", strings.TrimSuffix(why, "."))
	for _, choice := range d.choices {
		s := &set{sample: choice[0], changes: choice[0].possibleChanges(max(1, len(choice[0].companions))), size: choice[0].pods()}
		if s.kind.GroupKind().String() == "Pod" && len(s.companions) == 0 {
			s.changes = nil // An update could not keep a container that a webhook adds.
		}
		p.driven = append(p.driven, s)
	}
	p.needs = needsOf(p.driven)
	return p.write()
}
