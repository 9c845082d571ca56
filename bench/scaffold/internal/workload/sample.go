package workload

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/reconbench/reconbench/internal/crd"
	"github.com/reconbench/reconbench/internal/lists"
)

// sample is an object of a sample file, made fit to be sent.
type sample struct {
	kind            schema.GroupVersionKind
	namespace, name string
	source          string
	template        map[string]any
	resource        *resource // nil for a built-in object that is only needed

	// single is for a kind whose schema fixes the name.
	single bool
	stub   bool
	// refused is why the apiserver would not take it.
	refused error
	// needs are in order of creation.
	needs      []*sample
	companions []companion
	// namespaces are those that it lists, beside its own.
	namespaces []string
	// flaws are what was changed in it or is missing for it. They are told if it is used.
	flaws Notes
	// origin is the sample that a variant is made of, and fixed has the fields in which they differ.
	origin *sample
	fixed  []string
}

// copyOf takes only what a user would write, with whole numbers as integers, as the validators expect.
func copyOf(object *example, kind schema.GroupVersionKind, namespace string) *sample {
	s := &sample{kind: kind, source: object.path, namespace: namespace, name: cmp.Or(object.GetName(), strings.Trim(object.GetGenerateName(), "-."), strings.ToLower(kind.Kind))}
	_ = json.Unmarshal([]byte(asCEL(clone(object.Object))), &s.template)
	given, _ := s.template["metadata"].(map[string]any)
	metadata := map[string]any{"name": s.name, "labels": given["labels"], "annotations": given["annotations"]}
	if namespace != "" {
		metadata["namespace"] = namespace
	}
	s.template["apiVersion"], s.template["kind"], s.template["metadata"] = kind.GroupVersion().String(), kind.Kind, clone(metadata)
	delete(s.template, "status")
	return s
}

// newSample makes an object into one of the resource's version that has what the schema requires.
func newSample(r *resource, object *example, namespace string) *sample {
	if !r.namespaced {
		namespace = ""
	}
	s := copyOf(object, r.kind, namespace)
	s.resource = r
	if given := object.GroupVersionKind().Version; given != "" && given != r.kind.Version {
		s.flaws.Add("The %s in %s is sent as %s, because %s is not served.", r.kind.Kind, s.source, r.kind.Version, given)
	}
	if r.isBuiltIn() {
		r.complete(s.template)
		s.refused = r.check(clone(s.template))
		return s
	}
	if _, known := r.schema.Properties["spec"]; known && s.template["spec"] == nil {
		s.template["spec"] = map[string]any{}
	}
	if unknown := r.custom.Prune(s.template); len(unknown) > 0 {
		s.flaws.Add("Left out of %s, because %s %s does not have them: %s.", s.source, r.kind.Kind, r.kind.Version, strings.Join(unknown, ", "))
	}
	if s.stub = len(s.given()) == 0 && len(fieldsOf(s.template, r.schema)) > 0; s.stub {
		s.flaws.Add("The %s from %s is a stub that sets no field, so the operator may do little with it. Fill in its template.", r.kind.Kind, s.source)
	}
	before := asCEL(s.template)
	if crd.Fill(s.template, "", r.schema, 0); asCEL(s.template) != before {
		s.flaws.Add("Made up values that the schema requires and %s lacks. Check that they make sense to the operator.", s.source)
	}
	s.refused = r.check(clone(s.template))
	s.single = s.refused == nil && !s.allows()
	return s
}

// given returns the fields that have a value.
func (s *sample) given() []field {
	return slices.DeleteFunc(fieldsOf(s.template, s.resource.schema), func(f field) bool { return f.value == nil })
}

// written returns a set's template, whose names end in a suffix and whose fields follow some changes.
func (s *sample) written(suffix string, changes []change) any {
	template := written(s.template)
	s.rename(template, suffix)
	for _, c := range changes {
		put(template, c.field.place, c.value)
	}
	return template
}

// allows reports whether the schema lets a copy with a long name follow some changes.
func (s *sample) allows(changes ...change) bool {
	object := clone(s.template)
	s.rename(object, "-999")
	for _, c := range changes {
		put(object, c.field.place, c.other)
	}
	return s.resource.check(object) == nil
}

// rename gives a copy of the template its name, unless the schema fixes that, and the names of its companions.
func (s *sample) rename(template any, suffix string) {
	if !s.single {
		put(template, []any{"metadata", "name"}, escape(s.name)+suffix)
	}
	for _, f := range leavesOf(s.template, nil) {
		name, _ := f.value.(string)
		if slices.Contains(s.companions, companion{crd.KindNamedBy(f.path), name}) { // An annotation may repeat it.
			put(template, f.place, s.companionName(suffix))
		} else if !s.single && f.isSpec() && s.namesChild(f) {
			put(template, f.place, escape(name)+suffix)
		}
	}
}

// namesChild reports whether a field repeats the sample's own name for something that is made of it. Copies that
// shared the value would fight over one child.
func (s *sample) namesChild(f field) bool {
	name, _ := f.value.(string)
	repeats := name == s.name || strings.HasPrefix(name, s.name+"-") && f.key() == "secretName" && len(f.path) == 2
	return repeats && strings.HasSuffix(f.key(), "Name") && !slices.ContainsFunc(s.needs, func(need *sample) bool { return need.name == name })
}

// ends reports whether the kind runs to completion, as a Job does, and so may give up its children at any time.
func (s *sample) ends() bool {
	spec := crd.Property(s.resource.schema, "spec").Properties
	return s.resource.plural == "jobs" || slices.ContainsFunc([]string{"ttlSecondsAfterFinished", "activeDeadlineSeconds", "backoffLimit"}, func(key string) bool {
		_, has := spec[key]
		return has
	})
}

func (s *sample) identity() [4]string {
	return [4]string{s.kind.Group, s.kind.Kind, s.namespace, s.name}
}

func (s *sample) is(other *sample) bool { return s.identity() == other.identity() }

// manyPods is more than a sample needs to show what its operator does, and mostPods is where counting ends.
const manyPods, mostPods = 20, 1000

// pods guesses how many Pods the object asks for.
func (s *sample) pods() int {
	pods := 1
	for _, f := range s.given() {
		if count, ok := f.value.(int64); ok && f.isScale() {
			pods = min(pods*int(min(max(count, 1), mostPods)), mostPods)
		}
	}
	return pods
}

// runsPods reports whether the kind seems to have Pods of its own.
func (s *sample) runsPods() bool {
	return s.resource.isBuiltIn() || slices.ContainsFunc(fieldsOf(s.template, s.resource.schema), func(f field) bool {
		return len(f.path) == 2 && (f.isScale() || f.key() == "image")
	})
}

var plainName = regexp.MustCompile(`sample|simple|basic|minimal|default|hello`)

// sortSamples puts first the samples that are whole and plain. They come in the order of their files, likeliest first.
func sortSamples(samples []*sample) {
	folders := slices.Compact(lists.Map(samples, func(s *sample) string { return s.source[:strings.LastIndex(s.source, "/")+1] }))
	sortBy(samples, func(s *sample) []int {
		folder, file := path.Split(s.source)
		// A folder below another that has samples holds special cases.
		isSpecial := slices.ContainsFunc(folders, func(above string) bool { return above != "" && above != folder && strings.HasPrefix(folder, above) })
		file = identifier(strings.TrimSuffix(file, path.Ext(file)))
		return []int{
			oneIf(s.refused != nil), oneIf(s.stub), oneIf(isPage(s.source)), oneIf(len(s.flaws) > 0), oneIf(s.pods() > manyPods), oneIf(!s.resource.stored),
			oneIf(isSpecial), oneIf(!plainName.MatchString(path.Base(folder))), slices.Index(folders, folder),
			oneIf(!plainName.MatchString(file) && !strings.HasSuffix(file, identifier(s.kind.Kind))),
			len(s.given()),
		}
	})
}

// sortBy puts the lowest rank first, and keeps the order of equals. It ranks each item once, in order.
func sortBy[T comparable](items []T, rank func(T) []int) {
	ranks := map[T][]int{}
	for _, item := range items {
		ranks[item] = rank(item)
	}
	slices.SortStableFunc(items, func(a, b T) int { return slices.Compare(ranks[a], ranks[b]) })
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

var notInName = regexp.MustCompile(`^[^a-z]+|[^a-z0-9]`)

// identifier is short enough to be a part of an operation's name.
func identifier(text string) string {
	text = notInName.ReplaceAllString(strings.ToLower(text), "")
	return text[max(0, len(text)-50):]
}
