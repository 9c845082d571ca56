package judge

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// The kinds of violation.
const (
	missing = "missing"
	stale   = "stale"
	leaked  = "leaked"
	stuck   = "stuck"
)

// audit checks one object, and lets the operations that wait for it know.
func (j *Judge) audit(p *parent, s observation) {
	a := audit{Judge: j, parent: p, seesConcealed: j.seesConcealed(p)}
	a.run()
	p.violations = a.found
	include(j.broken, p, len(a.found) > 0)
	j.observe(p, s)
	if len(a.found) == 0 {
		for _, target := range p.targets {
			j.release(target, p, s.at)
		}
	}
}

// audit is one check of one object and its children. Each of them gets at most one violation.
type audit struct {
	*Judge
	parent        *parent
	scope         *expr.Scope // nil unless the rules apply
	found         []Violation
	seesConcealed bool
}

func (a *audit) run() {
	p := a.parent
	switch {
	case p.live == nil && p.wanted:
		a.report(nil, missing, "it exists", nil)
	case p.live == nil:
	case p.live.GetDeletionTimestamp() != nil:
		v, has := a.report(nil, stuck, "it is gone once deleted", nil), fmt.Sprintf("has the finalizers %v", p.live.GetFinalizers())
		v.Expected, v.Found = v.Rule+", but "+has, "it "+has
	case p.refErr != nil:
		a.report(nil, stale, "its refs can be followed", p.refErr)
	case p.Set.Defaulted:
		a.checkGeneration()
	case p.Set.Judged():
		a.scope = a.scopeOf(p)
	}
	for _, child := range p.Set.Children {
		a.checkChildren(child)
	}
	if a.scope != nil {
		a.check(nil, "", p.Set.Rules)
	}
}

func (a *audit) checkChildren(child *spec.Child) {
	kept := []any{}
	for _, c := range a.childrenOf(a.parent, child) {
		if c.orphaned(a.parent) {
			a.report(child, leaked, "it is gone with the "+a.parent.Set.Kind.Kind+" that it was made for", nil)
			continue
		}
		if a.scope == nil {
			continue
		}
		a.scope.Values["child"] = c.Object
		switch allowed, err := a.holds(child.Allowed, checkID{child, c.GetUID(), "(allowed)"}); {
		case !allowed:
			a.report(child, leaked, "it is gone, as its "+a.parent.Set.Kind.Kind+" has no use for it", err)
		case c.GetDeletionTimestamp() != nil:
			a.report(child, stuck, "it is gone once deleted", nil)
		default:
			kept = append(kept, c.Object)
			a.check(child, c.GetUID(), child.Rules)
		}
	}
	if a.scope == nil {
		return
	}
	a.scope.Values[child.Variable()] = kept
	if len(kept) == 0 {
		if required, err := a.holds(child.Required, checkID{child, "", "(required)"}); required || err != nil {
			a.report(child, missing, "it exists", err)
		}
	}
}

func (a *audit) check(child *spec.Child, uid types.UID, rules []*expr.Program) {
	for _, rule := range rules {
		if holds, err := a.holds(rule, checkID{child, uid, rule.Name}); !holds {
			a.report(child, stale, rule.Name, err)
			return
		}
	}
}

// holds takes an error, such as a field that the subject has yet to set, as false.
func (a *audit) holds(condition *expr.Program, id checkID) (bool, error) {
	if condition != nil && (a.seesConcealed || a.readsSecret[condition]) {
		return a.holdsByRecord(condition, id)
	}
	return a.evaluate(condition)
}

func (a *audit) evaluate(condition *expr.Program) (bool, error) {
	holds, err := condition.Holds(a.scope)
	if errors.Is(err, expr.ErrTooCostly) {
		a.Err = err
	}
	return holds, err
}

// report adds a violation of the parent, or of a child, and returns it. err is why the rule could not be evaluated.
func (a *audit) report(child *spec.Child, kind, rule string, err error) *Violation {
	v := Violation{Kind: kind, Object: a.parent.describe(child), Expected: rule, Rule: rule, Resource: a.parent.Set.Kind.Kind}
	if child != nil {
		v.Resource = child.Kind.Kind
	}
	if err != nil {
		v.Expected = fmt.Sprintf("%s (%v)", rule, err)
	}
	a.found = append(a.found, v)
	return &a.found[len(a.found)-1]
}

func (p *parent) describe(child *spec.Child) string {
	if child == nil {
		return p.Set.Kind.Kind + " " + p.label
	}
	return child.Kind.Kind + " of " + p.label
}
