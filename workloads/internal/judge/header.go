package judge

import (
	"cmp"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/internal/plan"
	"github.com/reconbench/reconbench/workloads/internal/spec"
	"github.com/reconbench/reconbench/workloads/yamlfile"
)

var paramUse = regexp.MustCompile(`\bparams\s*\.\s*(\w+)`)

// Header returns the rules as a history stores them. It leaves out templates, mutations and the parameters that only
// those use, since any of them may hold a Secret's value. It also leaves out an expression that spells out one of
// the secrets, and so must come before the first event.
func (j *Judge) Header(params map[string]any, secrets *history.Secrets) *history.Header {
	h := &history.Header{Params: map[string]history.Param{}, Expects: j.Expects}
	store := func(name string, p *expr.Program) *history.Expression {
		if p == nil {
			return nil
		}
		e := &history.Expression{Name: name, File: p.Node.File, Line: p.Node.Line}
		if spellsOut(p.Source, params, secrets) {
			j.readsSecret[p] = true
		}
		if !j.readsSecret[p] {
			e.Source = p.Source
		}
		for _, use := range paramUse.FindAllStringSubmatch(e.Source, -1) {
			if value, ok := params[use[1]]; ok {
				h.Params[use[1]] = history.ParamOf(value)
			}
		}
		return e
	}
	storeAll := func(rules []spec.Rule) (all []history.Expression) {
		for _, rule := range rules {
			all = append(all, *store(rule.Expected, rule.Check))
		}
		return all
	}
	for _, set := range j.Sets {
		s := history.Set{Name: set.Name, Namespaced: j.Namespaced[set], Rules: storeAll(set.Rules), Learned: set.Learned, Defaulted: set.Defaulted}
		s.APIVersion, s.Kind = set.Kind.ToAPIVersionAndKind()
		for _, ref := range set.Refs {
			s.Refs = append(s.Refs, *store(ref.To.Name, ref.Names))
		}
		for _, child := range set.Children {
			c := history.Child{
				Name: child.Name, Selector: child.Selector.String(),
				NameLabel: child.Labels.Name, NamespaceLabel: child.Labels.Namespace, UIDLabel: child.Labels.UID,
				Required: store("", child.Required), Allowed: store("", child.Allowed), Rules: storeAll(child.Rules),
			}
			c.APIVersion, c.Kind = child.Kind.ToAPIVersionAndKind()
			s.Children = append(s.Children, c)
		}
		h.Sets = append(h.Sets, s)
	}
	for _, o := range j.Objects {
		h.Prefix, h.Objects = o.Prefix, append(h.Objects, history.Planned{Set: o.Set.Name, Namespace: o.Namespace, Name: o.Name})
	}
	return h
}

// spellsOut reports whether an expression, or a parameter that it uses, shows a secret value.
func spellsOut(source string, params map[string]any, secrets *history.Secrets) bool {
	for _, use := range paramUse.FindAllStringSubmatch(source, -1) {
		if value, ok := params[use[1]]; ok && secrets.Reveals(expr.Format(value)) {
			return true
		}
	}
	return secrets.Reveals(source)
}

// headerReader compiles a header's rules, and keeps the first error.
type headerReader struct {
	sets map[string]*spec.Set
	env  *expr.Env
	err  error
}

func rulesOf(h *history.Header) (Rules, error) {
	r, rules := &headerReader{sets: map[string]*spec.Set{}}, Rules{Namespaced: map[*spec.Set]bool{}, Expects: h.Expects}
	for _, s := range h.Sets {
		set := &spec.Set{Name: s.Name, Kind: schema.FromAPIVersionAndKind(s.APIVersion, s.Kind), Learned: s.Learned, Defaulted: s.Defaulted}
		r.sets[s.Name], rules.Namespaced[set], rules.Sets = set, s.Namespaced, append(rules.Sets, set)
	}
	if r.env, r.err = envOf(h); r.err != nil {
		return Rules{}, r.err
	}
	for i, s := range h.Sets {
		r.fill(rules.Sets[i], s)
	}
	for id, o := range h.Objects {
		rules.Objects = append(rules.Objects, &plan.Object{ID: id, Set: r.set(o.Set), Prefix: h.Prefix, Namespace: o.Namespace, Name: o.Name})
	}
	return rules, r.err
}

// envOf declares every variable at once, since the workload's loader has checked what each expression may see.
func envOf(h *history.Header) (*expr.Env, error) {
	params, variables := map[string]any{}, []string{"self", "child"}
	for name, param := range h.Params {
		params[name] = param.Value()
	}
	for _, set := range h.Sets {
		variables = append(variables, "refs."+set.Name)
		for _, child := range set.Children {
			variables = append(variables, "children."+child.Name)
		}
	}
	env, err := expr.NewEnv(params)
	if err != nil {
		return nil, err
	}
	return env.With(variables...)
}

func (r *headerReader) fill(set *spec.Set, s history.Set) {
	set.Rules = r.rules(s.Rules)
	for _, ref := range s.Refs {
		set.Refs = append(set.Refs, spec.Ref{Variable: "refs." + ref.Name, To: r.set(ref.Name), Names: r.compile(&ref)})
		if to := r.sets[ref.Name]; to != nil {
			to.Referred = true
		}
	}
	for _, c := range s.Children {
		selector, err := labels.Parse(c.Selector)
		r.err = cmp.Or(r.err, err)
		set.Children = append(set.Children, &spec.Child{
			Name: c.Name, Variable: "children." + c.Name, Kind: schema.FromAPIVersionAndKind(c.APIVersion, c.Kind),
			Selector: selector, Labels: spec.ParentLabels{Name: c.NameLabel, Namespace: c.NamespaceLabel, UID: c.UIDLabel},
			Required: r.compile(c.Required), Allowed: r.compile(c.Allowed), Rules: r.rules(c.Rules),
		})
	}
}

func (r *headerReader) set(name string) *spec.Set {
	if r.sets[name] == nil {
		r.err = cmp.Or(r.err, fmt.Errorf("there is no set %q", name))
	}
	return r.sets[name]
}

func (r *headerReader) rules(stored []history.Expression) (rules []spec.Rule) {
	for _, e := range stored {
		rules = append(rules, spec.Rule{Expected: e.Name, Check: r.compile(&e)})
	}
	return rules
}

func (r *headerReader) compile(e *history.Expression) *expr.Program {
	if e == nil {
		return nil
	}
	node := &yamlfile.Node{File: e.File, Line: e.Line, Kind: yamlfile.Scalar, Text: e.Source}
	if e.Source == "" {
		return &expr.Program{Node: node} // Its results are in the events.
	}
	program, err := r.env.Expression(node)
	r.err = cmp.Or(r.err, err)
	return program
}
