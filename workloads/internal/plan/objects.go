package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

// state is an object as the operations planned so far leave it.
type state struct {
	*Object
	exists   bool
	placed   bool // among the contents of its namespace
	index    int
	vars     map[string]any
	revision int // how often it has been updated or re-created
	rendered int // the revision at which its template was last sent
}

func (s *state) scope(revision int) *expr.Scope {
	values := map[string]any{"index": s.index, "name": s.Name, "ns": s.Namespace, "revision": revision}
	maps.Copy(values, s.vars)
	return &expr.Scope{Values: values}
}

// evaluated charges the plan for the expressions of an object, and reports whether there has been no mistake.
func (p *planner) evaluated(object *state, scope *expr.Scope, err error) bool {
	if p.spent.cost += scope.Cost; err != nil {
		err = fmt.Errorf("%w (for the %s with index %d)", err, object.Set.Name, object.index)
	}
	return p.check(err)
}

func (p *planner) holds(condition *expr.Program, object *state) bool {
	if condition == nil {
		return true
	}
	scope := object.scope(object.revision)
	holds, err := condition.Holds(scope)
	return p.evaluated(object, scope, err) && holds
}

// assign lets each value see the variables as they were.
func (p *planner) assign(object *state, values []*expr.Template) {
	scope := object.scope(object.revision)
	var err error
	for i := 0; i < len(values) && err == nil; i++ {
		object.vars["vars."+values[i].Name], err = values[i].Render(scope)
	}
	p.spent.bytes += uint64(scope.Bytes)
	p.evaluated(object, scope, err)
}

// newObject makes the state of a set's next object, which is yet to be named.
func (p *planner) newObject(set *spec.Set) *state {
	object := &state{Object: &Object{ID: len(p.Objects), Set: set, Prefix: p.prefix}, index: p.next[set], vars: map[string]any{}}
	p.next[set]++
	p.assign(object, set.Vars)
	return object
}

func (p *planner) name(object *state) {
	text := func(t *expr.Template, otherwise string) string {
		if t == nil {
			return otherwise
		}
		scope := object.scope(0)
		text, err := t.Text(scope)
		p.evaluated(object, scope, err)
		return text
	}
	set := object.Set
	object.Name = text(set.ObjectName, fmt.Sprintf("%s-%d", strings.ToLower(strings.ReplaceAll(set.Name, "_", "-")), object.index))
	object.Namespace = text(set.Namespace, p.Spec.Namespaces[0])
	p.checkName(set.Node, object.Namespace, object.Name)
}

// register adds an object that is about to be created. A name that was deleted earlier is used again.
func (p *planner) register(n *yamlfile.Node, object *state) *state {
	set := object.Set
	id := identity{set.Kind.GroupKind(), object.Namespace, object.Name}
	earlier := p.states[id]
	switch {
	case earlier == nil:
		p.states[id], p.bySet[set], p.Objects = object, append(p.bySet[set], object), append(p.Objects, object.Object)
		return object
	case earlier.exists || earlier.Set != set:
		p.failf(n, "this creates a second %s named %s: delete the first before it, or put ${index} in the template's name", set.Kind.Kind, object.Name)
	}
	earlier.index, earlier.vars = object.index, object.vars
	return earlier
}

func (p *planner) checkName(n *yamlfile.Node, namespace, name string) {
	if name == "" || len(name) > validation.DNS1123SubdomainMaxLength || strings.ContainsAny(name, " \t\r\n") ||
		len(content.IsPathSegmentName(name))+len(validation.IsDNS1123Label(namespace)) > 0 {
		p.failf(n, "%.80q in the namespace %.80q is not a valid name for an object", name, namespace)
	}
}

// value renders what goes to the cluster. Only that sees a namespace's prefix, so that a prefix cannot change which
// operations there are.
func (p *planner) value(t *expr.Template, object *state, revision int) any {
	scope := object.scope(revision)
	scope.Values["ns"] = object.Home()
	value, err := t.Render(scope)
	p.evaluated(object, scope, err)
	return value
}

// render returns the object as JSON, without the entries that are null.
func (p *planner) render(object *state) []byte {
	body, ok := dropNulls(p.value(object.Set.Template, object, object.rendered)).(map[string]any)
	if !ok {
		p.failf(object.Set.Node, "$if cannot leave out a whole template")
		return nil
	}
	metadata, _ := body["metadata"].(map[string]any)
	if metadata == nil {
		metadata = map[string]any{}
	}
	delete(metadata, "namespace") // The request's path gives it, if the kind has one.
	body["metadata"], metadata["name"] = metadata, object.Name
	return p.encode(object, body)
}

// dropNulls copies, because a value may be a variable's own.
func dropNulls(value any) any {
	switch v := value.(type) {
	case map[string]any:
		entries := make(map[string]any, len(v))
		for key, item := range v {
			if item != nil {
				entries[key] = dropNulls(item)
			}
		}
		return entries
	case []any:
		return lists.Map(v, dropNulls)
	}
	return value
}

func (p *planner) encode(object *state, value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		p.failf(object.Set.Node, "%w (for the %s with index %d)", err, object.Set.Name, object.index)
	}
	return data
}

// mutate returns the patch, unless it has to wait for the run.
func (p *planner) mutate(n *yamlfile.Node, object *state, m *spec.Mutation) []byte {
	if m.Live() {
		return nil
	}
	object.revision++
	if m.Patch != nil {
		return p.encode(object, p.value(m.Patch, object, object.revision))
	}
	before := p.render(object)
	p.assign(object, m.Set)
	object.rendered = object.revision
	patch, err := jsonpatch.CreateMergePatch(before, p.render(object))
	if p.check(err) && string(patch) == "{}" {
		p.failf(n, "the mutation %s changes nothing in %s: give it a patch, or use ${revision} in the template", m.Name, object.Name)
	}
	return patch
}
