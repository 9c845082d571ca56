package workload

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

// set is one sample on its way to being an entry of a workload's objects.
type set struct {
	Name, Source string
	// Updates is the path of the field that updates change. Without one they change an annotation.
	Updates string
	// Single is for a kind whose schema fixes the name.
	Single bool
	// Needed is set if other sets name its objects, and Needs are the sets that it names.
	Needed bool
	Needs  []*set

	resource   *resource
	sample     *unstructured.Unstructured
	template   map[string]any
	objectName string // what its objects' names start with
}

func (s *set) metadata() map[string]any { return s.template["metadata"].(map[string]any) }

// Template returns the template as the file holds it.
func (s *set) Template() any { return written(s.template) }

// newSet makes a sample into an object of the resource's version that has what the schema requires.
func newSet(r *resource, sample *unstructured.Unstructured, source string, notes *notes) *set {
	s := &set{Source: source, resource: r, sample: sample}
	// Through JSON, so that whole numbers are integers, as the validators expect.
	_ = json.Unmarshal([]byte(asCEL(valueAt(sample.Object, 0))), &s.template)
	if !r.namespaced {
		sample.SetNamespace("")
	}
	given, _ := s.template["metadata"].(map[string]any)
	metadata := map[string]any{
		"name": cmp.Or(sample.GetName(), strings.ToLower(r.kind.Kind)), "labels": given["labels"], "annotations": given["annotations"],
	}
	if sample.GetNamespace() != "" {
		metadata["namespace"] = sample.GetNamespace()
	}
	s.template["apiVersion"], s.template["kind"], s.template["metadata"] = r.kind.GroupVersion().String(), r.kind.Kind, valueAt(metadata, 0)
	if _, known := r.schema.Properties["spec"]; known && s.template["spec"] == nil {
		s.template["spec"] = map[string]any{}
	}
	if unknown := r.prune(s.template); len(unknown) > 0 {
		notes.add("Left out of %s, because %s %s does not have them: %s.", source, r.kind.Kind, r.kind.Version, strings.Join(unknown, ", "))
	}
	delete(s.template, "status")
	before := asCEL(s.template)
	if filled(s.template, "", r.schema, 0); asCEL(s.template) != before {
		notes.add("Made up values that the schema requires and %s lacks. Check that they make sense to the operator.", source)
	}
	return s
}

var notInName = regexp.MustCompile(`[^a-z0-9]`)

// name gives the set, and its objects, names that no earlier set has.
func (s *set) name(earlier []*set) {
	kind, sampleName := notInName.ReplaceAllString(strings.ToLower(s.resource.kind.Kind), ""), s.metadata()["name"].(string)
	kind = kind[:min(len(kind), 40)] // It becomes part of the names of operations.
	s.Name, s.objectName = kind, sampleName
	for n := 2; slices.ContainsFunc(earlier, func(e *set) bool { return e.Name == s.Name }); n++ {
		s.Name = kind + strconv.Itoa(n)
	}
	for n := 2; slices.ContainsFunc(earlier, func(e *set) bool { return e.resource == s.resource && e.objectName == s.objectName }); n++ {
		s.objectName = sampleName + strconv.Itoa(n)
	}
	refused := s.resource.check(s.template) != nil
	if s.metadata()["name"] = indexed(s.objectName, "index"); !refused && s.resource.check(s.template) != nil {
		s.metadata()["name"], s.Single = sampleName, true
	}
}

// link points each field that names another sample at one of the objects made from that sample.
func (s *set) link(all []*set) {
	for _, f := range fieldsOf(s.template, s.resource.schema) {
		target := s.named(f, all)
		if target == nil {
			continue
		}
		if !target.Single {
			if f.set(indexed(target.objectName, "index % params.objects")); s.resource.check(s.template) != nil {
				f.set(f.value)
				continue
			}
		} else {
			// As an expression, it is out of the reach of updates.
			f.set(expression{escape(target.sample.GetName()), func(int) any { return f.value }})
		}
		target.Needed, s.Needs = true, append(s.Needs, target)
	}
}

var referenceKey = regexp.MustCompile(`(names?|refs?|references?)$`)

// named returns the set whose sample a field names. Among samples of one name, the field's path tells the kind.
func (s *set) named(f field, all []*set) (found *set) {
	path := strings.ToLower(f.String())
	for _, other := range all {
		switch {
		case other == s || other.sample.GetName() == "" || f.value != other.sample.GetName():
		case strings.Contains(path, strings.ToLower(other.resource.kind.Kind)):
			return other
		case found == nil && referenceKey.MatchString(path) && !strings.Contains(path, "secret") && !strings.Contains(path, "configmap"):
			found = other
		}
	}
	return found
}

// inOrder puts each set after those that it needs, as far as circles allow.
func inOrder(sets []*set) (ordered []*set) {
	seen := map[*set]bool{}
	var visit func([]*set)
	visit = func(sets []*set) {
		for _, s := range sets {
			if !seen[s] {
				seen[s] = true
				visit(s.Needs)
				ordered = append(ordered, s)
			}
		}
	}
	visit(sets)
	return ordered
}
