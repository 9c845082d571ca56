package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/internal/spec"
	"github.com/reconbench/reconbench/workloads/yamlfile"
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

// sent is the scope of what goes to the cluster. Conditions and variables keep the plain namespace, so that a prefix
// cannot change which operations there are.
func (s *state) sent(revision int) *expr.Scope {
	scope := s.scope(revision)
	scope.Values["ns"] = s.Home()
	return scope
}

func (p *planner) holds(condition *expr.Program, object *state) (bool, error) {
	if condition == nil {
		return true, nil
	}
	scope := object.scope(object.revision)
	holds, err := condition.Holds(scope)
	p.spent.cost += scope.Cost
	return holds, about(object, err)
}

// assign evaluates all values first, so that each sees the variables as they were.
func (p *planner) assign(object *state, vars spec.Vars) (err error) {
	scope := object.scope(object.revision)
	for _, v := range vars {
		if object.vars[v.Name], err = v.Value.Render(scope); err != nil {
			return about(object, err)
		}
	}
	p.spent.cost, p.spent.bytes = p.spent.cost+scope.Cost, p.spent.bytes+uint64(scope.Bytes)
	return nil
}

// newObject makes the state of a set's next object.
func (p *planner) newObject(step *spec.Step) (*state, error) {
	set := step.Traffic.Set
	object := &state{Object: &Object{ID: len(p.plan.Objects), Set: set, Prefix: p.prefix}, index: p.next[set], vars: map[string]any{}}
	p.next[set]++
	if err := cmp.Or(p.assign(object, set.Vars), p.assign(object, step.Traffic.With), p.name(object)); err != nil {
		return nil, err
	}
	return p.register(step.Node, object)
}

// register adds an object that is about to be created. A name that was deleted earlier is used again.
func (p *planner) register(n *yamlfile.Node, object *state) (*state, error) {
	set := object.Set
	id := identity{set.Kind.GroupKind(), object.Namespace, object.Name}
	earlier := p.states[id]
	switch {
	case earlier == nil:
		p.states[id], p.bySet[set], p.plan.Objects = object, append(p.bySet[set], object), append(p.plan.Objects, object.Object)
		return object, nil
	case earlier.exists || earlier.Set != set:
		return nil, n.Errorf("this step creates a second %s named %s: put ${index} in the template's name", set.Kind.Kind, object.Name)
	}
	earlier.index, earlier.vars = object.index, object.vars
	return earlier, nil
}

func (p *planner) name(object *state) error {
	set, scope := object.Set, object.scope(0)
	object.Name = fmt.Sprintf("%s-%d", strings.ToLower(strings.ReplaceAll(set.Name, "_", "-")), object.index)
	object.Namespace = p.plan.Spec.Namespaces[0]
	var errs [2]error
	if set.ObjectName != nil {
		object.Name, errs[0] = set.ObjectName.Text(scope)
	}
	if set.Namespace != nil {
		object.Namespace, errs[1] = set.Namespace.Text(scope)
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return about(object, err)
	}
	return checkName(set.Node, object.Object)
}

func checkName(n *yamlfile.Node, object *Object) error {
	if object.Name == "" || len(object.Name) > validation.DNS1123SubdomainMaxLength || strings.ContainsAny(object.Name, " \t\r\n") ||
		len(content.IsPathSegmentName(object.Name))+len(validation.IsDNS1123Label(object.Namespace)) > 0 {
		return n.Errorf("%.80q in the namespace %.80q is not a valid name for an object", object.Name, object.Namespace)
	}
	return nil
}

// render returns the object as JSON, without the entries that are null.
func (p *planner) render(object *state) ([]byte, error) {
	scope := object.sent(object.rendered)
	value, err := object.Set.Template.Render(scope)
	if p.spent.cost += scope.Cost; err != nil {
		return nil, about(object, err)
	}
	body, ok := dropNulls(value).(map[string]any)
	if !ok {
		return nil, object.Set.Node.Errorf("$if cannot leave out a whole template")
	}
	metadata, _ := body["metadata"].(map[string]any)
	if metadata == nil {
		metadata = map[string]any{}
	}
	delete(metadata, "namespace") // The request's path gives it, if the kind has one.
	body["metadata"], metadata["name"] = metadata, object.Name
	return encode(object, body)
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
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = dropNulls(item)
		}
		return list
	}
	return value
}

func encode(object *state, value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, about(object, object.Set.Node.Errorf("%w", err))
	}
	return data, nil
}

// mutate returns the patch, unless it has to wait for the run.
func (p *planner) mutate(step *spec.Step, object *state, m *spec.Mutation) ([]byte, error) {
	if m.Live() {
		return nil, nil
	}
	object.revision++
	if m.Patch != nil {
		scope := object.sent(object.revision)
		patch, err := m.Patch.Render(scope)
		if p.spent.cost += scope.Cost; err != nil {
			return nil, about(object, err)
		}
		return encode(object, patch)
	}
	before, err := p.render(object)
	if err := cmp.Or(err, p.assign(object, m.Set)); err != nil {
		return nil, err
	}
	object.rendered = object.revision
	after, err := p.render(object)
	if err != nil {
		return nil, err
	}
	patch, err := jsonpatch.CreateMergePatch(before, after)
	if err == nil && string(patch) == "{}" {
		err = step.Node.Errorf("the mutation %s changes nothing in %s: give it a patch, or use ${revision} in the template", m.Name, object.Name)
	}
	return patch, err
}
