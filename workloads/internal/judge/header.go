package judge

import (
	"maps"
	"regexp"
	"time"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/secret"
	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/internal/plan"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

var paramUse = regexp.MustCompile(`\bparams\s*\.\s*(\w+)`)

// New returns a Judge for a running trial, whose clock began at started.
//
// Its header leaves out templates, mutations and the parameters that only those use, since any of them may hold a
// Secret's value. It also leaves out an expression that spells out one of the secrets.
func New(p *plan.Plan, namespaced map[*spec.Set]bool, started time.Time, secrets *secret.Set) (*Judge, error) {
	h := &history.Header{Started: started, Params: map[string]history.Param{}, Expects: p.Expects}
	params, readsSecret := p.Spec.Values, rulesThatReadSecrets(p.Spec.Sets)
	store := func(name string, rule *expr.Program) *history.Expression {
		if rule == nil {
			return nil
		}
		e := &history.Expression{Name: name, File: rule.Node.File, Line: rule.Node.Line}
		used := map[string]history.Param{}
		for _, use := range paramUse.FindAllStringSubmatch(rule.Source, -1) {
			if value, ok := params[use[1]]; ok {
				used[use[1]] = history.ParamOf(value)
				readsSecret[rule] = readsSecret[rule] || secrets.Reveals(expr.Format(value))
			}
		}
		if readsSecret[rule] = readsSecret[rule] || secrets.Reveals(rule.Source); !readsSecret[rule] {
			e.Source = rule.Source
			maps.Copy(h.Params, used)
		}
		return e
	}
	storeAll := func(rules []*expr.Program) (all []history.Expression) {
		for _, rule := range rules {
			all = append(all, *store(rule.Name, rule))
		}
		return all
	}
	for _, set := range p.Spec.Sets {
		s := history.Set{Name: set.Name, Namespaced: namespaced[set], Rules: storeAll(set.Rules), Learned: set.Learned, Defaulted: set.Defaulted}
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
	for _, o := range p.Objects {
		h.Prefix, h.Objects = o.Prefix, append(h.Objects, history.Planned{Set: o.Set.Name, Namespace: o.Namespace, Name: o.Name})
	}
	return newJudge(h, p.Spec.Sets, readsSecret)
}
