// Package cases makes up short stories about one object, and the plans that run many of them at once.
//
// [Samples] takes the objects to start from out of a workload's plan. A [Case] gives some fields of one a value, another
// value, their old one and the first again, and may add an event. A [Generator] chooses the fields and the values, and a
// [Planner] turns cases into a plan with a phase for each step. docs/correctness.md describes them.
package cases

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/crd"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads"
)

// Sample is a custom resource of the workload, from which cases start.
type Sample struct {
	Kind schema.GroupVersionKind
	// Handling is for the caller to set, once a trial has shown it.
	Handling

	set        string
	object     *Object
	body       map[string]any
	needs      []*Object
	deleted    bool
	namespaced bool
	schema     *crd.Schema
}

// Handling is what the subject does with a sample, as far as events can act on that.
type Handling struct {
	// Workloads are the kinds that run its Pods, and PodLabel is the label of those that holds its name.
	Workloads []string
	PodLabel  string
	// Writes are the requests that make its children. Their names have [OwnName] for the object's.
	Writes []fault.Trigger
	// ReadsNodes is set if the subject asks for Nodes, and DeletesNamespaces if the cluster can delete a namespace.
	ReadsNodes, DeletesNamespaces bool
}

// OwnName stands for the name of a case's object.
const OwnName = "<name>"

// Samples leaves out an object whose schema allows no other name. One with many Pods comes after its lean copy.
func Samples(plan *workloads.Plan, crds []*apiextensionsv1.CustomResourceDefinition) ([]*Sample, error) {
	var samples []*Sample
	form := FormOf(plan)
	for _, o := range form.Examples {
		s := &Sample{Kind: o.Kind(), set: fmt.Sprint(strings.ToLower(o.Kind().Kind), len(samples)+1), object: o, needs: form.Needs(o)}
		s.deleted = slices.ContainsFunc(form.Objects, func(other *Object) bool { return other.Deleted && other.Create.Set == o.Create.Set })
		s.namespaced = slices.ContainsFunc(crds, func(d *apiextensionsv1.CustomResourceDefinition) bool {
			return d.Spec.Names.Kind == s.Kind.Kind && d.Spec.Scope == apiextensionsv1.NamespaceScoped
		})
		var err error
		if s.schema, err = crd.Find(crds, s.Kind); err != nil {
			return nil, err
		}
		_ = kubejson.Unmarshal([]byte(o.Create.Body), &s.body) // The plan has checked it.
		if s.schema != nil && (Case{Sample: s}).isValid() {
			samples = append(samples, s.withLean()...)
		}
	}
	return samples, nil
}

// Like reports whether two samples come from one object.
func (s *Sample) Like(other *Sample) bool { return s.object == other.object }

// withLean puts a copy with few Pods first, if the schema allows one. Its cases are several times cheaper.
func (s *Sample) withLean() []*Sample {
	const few = int64(2)
	lean := *s
	lean.body, lean.set = runtime.DeepCopyJSON(s.body), s.set+"lean"
	var shrink func(value any)
	shrink = func(value any) {
		items, _ := value.([]any)
		entries, _ := value.(map[string]any)
		for key, entry := range entries {
			if count, _ := entry.(int64); count > few && crd.IsScale(key) {
				entries[key] = few
			}
			items = append(items, entry)
		}
		for _, item := range items {
			shrink(item)
		}
	}
	if shrink(lean.body); reflect.DeepEqual(lean.body, s.body) || !(Case{Sample: &lean}).isValid() {
		return []*Sample{s}
	}
	return []*Sample{&lean, s}
}

// Case is a story about a copy of a sample. With no edit and no event, it is the control for the others.
type Case struct {
	Sample *Sample
	Edits  []Edit
	Event  result.CaseEvent
	// Refused is the request of [result.EventRefuse].
	Refused fault.Trigger
}

// Edit gives a field its values. With no First, the field is left out. With no Second, it keeps the first.
type Edit struct {
	// Path has no positions: of a list, it goes through the first item.
	Path          []string
	First, Second any
}

// Key is the same for two cases that tell the same story.
func (c Case) Key() string {
	return fmt.Sprint(c.Sample.set, c.Input(), c.Event, c.Refused.Resource, c.Refused.Name)
}

// IsControl reports whether it is the sample as it is.
func (c Case) IsControl() bool { return len(c.Edits) == 0 && c.Event == "" }

// Input describes the edits.
func (c Case) Input() []result.CaseInput {
	return lists.Map(c.Edits, func(e Edit) result.CaseInput {
		input := result.CaseInput{Value: asJSON(e.First)}
		for _, key := range e.Path {
			if strings.ContainsAny(key, "./") {
				input.Field += "[" + key + "]"
			} else {
				input.Field = strings.TrimPrefix(input.Field+"."+key, ".")
			}
		}
		if e.Second != nil {
			input.Then = asJSON(e.Second)
		}
		return input
	})
}

// Smaller returns the cases that have less than this one, the smallest first: no edit, each edit alone, and all but each.
func (c Case) Smaller() []Case {
	const most = 8
	choices := [][]Edit{nil}
	for i := range c.Edits {
		choices = append(choices, c.Edits[i:i+1])
	}
	for i := range c.Edits {
		choices = append(choices, slices.Delete(slices.Clone(c.Edits), i, i+1))
	}
	var smaller []Case
	for _, edits := range choices {
		next := Case{c.Sample, edits, c.Event, c.Refused}
		if len(edits) < len(c.Edits) && next.isValid() && !slices.ContainsFunc(smaller, func(other Case) bool { return other.Key() == next.Key() }) {
			smaller = append(smaller, next)
		}
	}
	return lists.First(smaller, most)
}

// named is a Secret or a ConfigMap that an edit names. Each case gets its own.
type named struct{ kind, name string }

// states returns the object under a name, with the first values, the second and none, and the objects that these name.
func (c Case) states(name string) (first, second, plain map[string]any, made []named) {
	s := c.Sample
	isNeeded := func(text string) bool {
		return slices.ContainsFunc(s.needs, func(need *Object) bool { return need.Create.Name == text })
	}
	plain = rewrite(s.body, nil, func(_ []string, text string) string {
		// Copies that shared a name which is made of the sample's would fight over one child.
		if rest, found := strings.CutPrefix(text, s.object.Create.Name); found && (rest == "" || rest[0] == '-' && !isNeeded(text)) {
			return name + rest
		}
		return text
	}).(map[string]any)
	own := func(path []string, text string) string {
		if kind := kindNamedBy(path); kind != "" && text != "" && !isNeeded(text) {
			if text = name + "-" + text; !slices.Contains(made, named{kind, text}) {
				made = append(made, named{kind, text})
			}
		}
		return strings.ReplaceAll(text, "${", "$${")
	}
	with := func(choose func(Edit) any) map[string]any {
		object := runtime.DeepCopyJSON(plain)
		for _, e := range c.Edits {
			put(object, s.schema.Structural, e.Path, rewrite(choose(e), e.Path, own))
		}
		crd.Fill(object, "", s.schema.Structural, 0)
		return object
	}
	first = with(func(e Edit) any { return e.First })
	second = with(func(e Edit) any { return cmp.Or(e.Second, e.First) })
	return first, second, plain, made
}

// kindNamedBy returns Secret or ConfigMap for a field that holds the name of one.
func kindNamedBy(path []string) string {
	kind, key := crd.KindNamedBy(path), strings.ToLower(path[len(path)-1])
	isName := strings.HasSuffix(key, "name") || strings.HasSuffix(key, "ref") || strings.HasSuffix(strings.TrimSuffix(key, "s"), strings.ToLower(kind))
	if isName && (kind == "Secret" || kind == "ConfigMap") && path[0] != "metadata" {
		return kind
	}
	return ""
}

// isValid reports whether the schema allows each state. The apiserver may still refuse the way from one to the next.
func (c Case) isValid() bool {
	first, second, _, _ := c.states("case1")
	allowed := func(o map[string]any) bool {
		return len(c.Sample.schema.Prune(o)) == 0 && c.Sample.schema.Check(o) == nil
	}
	return allowed(first) && allowed(second)
}

// rewrite copies a value, with each text replaced.
func rewrite(value any, path []string, replace func(path []string, text string) string) any {
	switch v := value.(type) {
	case string:
		return replace(path, v)
	case []any:
		return lists.Map(v, func(item any) any { return rewrite(item, path, replace) })
	case map[string]any:
		entries := map[string]any{}
		for key, item := range v {
			if item != nil {
				entries[key] = rewrite(item, append(slices.Clip(path), key), replace)
			}
		}
		return entries
	}
	return value
}

// put sets a field, or with nil removes it. It makes what is missing on the way.
func put(in any, s *structural.Structural, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	if items, isList := in.([]any); isList || s.Type == "array" {
		if len(items) == 0 {
			items = []any{nil}
		}
		items[0] = put(items[0], crd.OrAny(s.Items), path, value)
		return items
	}
	entries, isMapping := in.(map[string]any)
	if !isMapping {
		entries = map[string]any{}
	}
	if entries[path[0]] = put(entries[path[0]], crd.Property(s, path[0]), path[1:], value); entries[path[0]] == nil {
		delete(entries, path[0])
	}
	return entries
}

// valueAt returns nil for a field that is absent.
func valueAt(in any, path []string) any {
	if len(path) == 0 {
		return in
	}
	if items, isList := in.([]any); isList && len(items) > 0 {
		return valueAt(items[0], path)
	}
	entries, _ := in.(map[string]any)
	return valueAt(entries[path[0]], path[1:])
}

// asJSON cannot fail on what was decoded from JSON.
func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
