package workload

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// mostSets keeps the file readable and a trial short.
const mostSets = 8

// Draft is what can be known of a workload without running the operator.
type Draft struct {
	library
	// choices holds for each set the samples that could fill it, best first.
	choices [][]*sample
	notes   notes
}

// Output is a workload file, and notes on what was left out or guessed. The file has those too, as comments.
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
			d.notes.add("Left out a CRD: %v.", err)
		}
		d.resources = append(d.resources, versions...)
	}
	d.Files = d.prepared()
	d.loose = d.findLoose()
	if d.gather(); len(d.choices) == 0 {
		return nil, errors.New(strings.Join(slices.Concat([]string{"there is no CRD or built-in kind that a workload can drive: name an example with --samples."}, d.notes), " "))
	}
	d.dropRefused()
	for i, samples := range d.choices {
		if samples[0].resource.builtIn != nil {
			d.choices[i] = d.varied(samples)
		}
	}
	d.dropMinor()
	// Others may need such an object, and it cannot be copied for them.
	slices.SortStableFunc(d.choices, func(a, b []*sample) int { return oneIf(b[0].single) - oneIf(a[0].single) })
	return d, nil
}

// gather makes a choice of each kind's samples, or of each sample that the user named. If there is none, it makes some up.
func (d *Draft) gather() {
	d.gatherIf(func(o *unstructured.Unstructured) bool { return d.resourceOf(o) != nil })
	// A page also shows the kinds that only the operator creates.
	if inPages := func(samples []*sample) bool { return isPage(samples[0].source) }; slices.ContainsFunc(d.choices, func(c []*sample) bool { return !inPages(c) }) {
		d.choices = slices.DeleteFunc(d.choices, inPages)
	}
	d.gatherBuiltIn()
	for _, samples := range d.choices {
		byMerit(samples)
	}
	var unsampled []string
	invent := len(d.choices) == 0
	for _, r := range d.ownKinds() {
		if invent {
			d.choices = append(d.choices, []*sample{newSample(r, &unstructured.Unstructured{Object: map[string]any{}}, "an empty object", "")})
		} else if d.choiceOf(r.kind.GroupKind()) < 0 {
			unsampled = append(unsampled, r.kind.Kind)
		}
	}
	if len(unsampled) > 0 && !d.Chosen {
		// The operator may be the one to create such objects.
		d.notes.add("Left out %s, for lack of a sample.", strings.Join(unsampled, ", "))
	}
}

func (d *Draft) gatherIf(wanted func(*unstructured.Unstructured) bool) {
	for _, file := range d.Files {
		for _, o := range file.Objects {
			if wanted(o) {
				d.choose(d.sampleOf(o, file, ""))
			}
		}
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
		d.notes.add("To keep a trial short, left out %s. Name the sample files to choose other kinds.", strings.Join(kinds, ", "))
	}
}

func (d *Draft) choiceOf(kind schema.GroupKind) int {
	return slices.IndexFunc(d.choices, func(samples []*sample) bool { return samples[0].kind.GroupKind() == kind })
}

// ownKinds returns one version of each CRD, the stored one if that is served.
func (d *Draft) ownKinds() []*resource {
	return slices.DeleteFunc(slices.Clone(d.resources), func(r *resource) bool {
		unversioned := &unstructured.Unstructured{}
		unversioned.SetGroupVersionKind(r.kind.GroupKind().WithVersion("none"))
		return d.resourceOf(unversioned) != r
	})
}

// dropRefused leaves out what would fail the run. If that is everything, it stays for the user to mend.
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
			d.notes.add("The apiserver would refuse the %s from %s (%v). %s", s.kind.Kind, s.source, s.refused, outcome)
		}
	}
	d.choices = accepted
}

// Unscouted returns the workload that the schemas alone allow. why says what kept the operator from being tried.
func (d *Draft) Unscouted(why string) (Output, error) {
	p := design{restart: true, notes: slices.Clone(d.notes)}
	p.notes.add("This is made from the schemas alone, because %s. So updates are guesses, and there are no foreign objects and no children. "+
		"To have the operator tried, delete this file and run 'reconbench init' again.", strings.TrimSuffix(why, "."))
	var samples []*sample
	for _, choice := range d.choices {
		s := choice[0]
		samples = append(samples, s)
		changes := s.safestChange()
		if s.kind.GroupKind().String() == "Pod" && len(s.companions) == 0 {
			changes = nil // An update could not keep a container that a webhook adds.
		}
		p.sets = append(p.sets, driven{sample: s, changes: changes, size: s.pods(), deletable: true})
	}
	for _, need := range needsOf(samples) {
		p.needs = append(p.needs, needed{need, true})
	}
	return p.document(d.Input).render()
}
