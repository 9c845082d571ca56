package judge

import (
	"regexp"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/expr"
)

var paramUse = regexp.MustCompile(`\bparams\s*\.\s*(\w+)`)

// Header returns the rules as a history stores them. It leaves out templates, mutations and the parameters that only
// those use, since any of them may hold a Secret's value. It also leaves out an expression that spells out one of
// the secrets, and so must come before the first event.
func (j *Judge) Header(params map[string]any, secrets *history.Secrets) *history.Header {
	h := &history.Header{Started: j.Started, Params: map[string]history.Param{}, Expects: j.Expects}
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
	storeAll := func(rules []*expr.Program) (all []history.Expression) {
		for _, rule := range rules {
			all = append(all, *store(rule.Name, rule))
		}
		return all
	}
	for _, set := range j.Sets {
		s := history.Set{Name: set.Name, Namespaced: j.Namespaced[set], Rules: storeAll(set.Rules), Learned: set.Learned, Defaulted: set.Defaulted}
		s.APIVersion, s.Kind = set.Kind.ToAPIVersionAndKind()
		for _, ref := range set.Refs {
			s.Refs = append(s.Refs, *store(ref.Name, &ref.Program))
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
