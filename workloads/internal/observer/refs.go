package observer

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// link is where one of a set's refs leads from one object.
type link struct {
	variable string
	single   bool // the expression gave a name, not a list
	targets  []*parent
}

func (o *Observer) parentChanged(e event) {
	p := o.byName[name{e.kind.GroupKind(), e.object.GetNamespace(), e.object.GetName()}]
	if p == nil {
		return
	}
	if uid := e.object.GetUID(); o.byUID[uid] == nil {
		o.byUID[uid], p.uids = p, append(p.uids, uid)
	}
	p.live, p.goneAt = e.object, time.Time{}
	if e.deleted {
		p.live, p.goneAt = nil, e.at
	}
	o.relink(p, e.at)

	// An operation waits for each referrer to hold once, not for all to hold at once, which churn could put off for ever.
	_, operatedOn := o.behind[p]
	if operatedOn {
		p.awaited = nil
	}
	awaited := map[*parent]struct{}{}
	for referrer := range p.referrers {
		o.judge(referrer, sighting{at: e.at})
		include(awaited, referrer, len(referrer.violations) > 0)
	}
	if operatedOn && len(awaited) > 0 {
		p.awaited = awaited
	}
	o.judge(p, sightingOf(e))
}

// relink follows an object's refs anew.
func (o *Observer) relink(p *parent, at time.Time) {
	before := p.targets()
	p.refs, p.refErr = nil, nil
	if p.live != nil {
		scope := &expr.Scope{Values: map[string]any{"self": p.live.Object}}
		for _, ref := range p.Set.Refs {
			l, err := o.follow(p, ref, scope)
			if p.refs = append(p.refs, l); err != nil {
				p.refErr = err
			}
		}
	}
	after := p.targets()
	for _, target := range after {
		if target.referrers == nil {
			target.referrers = map[*parent]struct{}{}
		}
		target.referrers[p] = struct{}{}
	}
	for _, target := range before {
		if !slices.Contains(after, target) {
			delete(target.referrers, p)
			o.release(target, p, at)
		}
	}
}

func (o *Observer) follow(p *parent, ref spec.Ref, scope *expr.Scope) (link, error) {
	value, err := ref.Names.Eval(scope)
	names, isList := value.([]any)
	if !isList && value != nil {
		names = []any{value}
	}
	l := link{variable: ref.Variable, single: !isList}
	for _, item := range names {
		text, ok := item.(string)
		if !ok {
			return l, fmt.Errorf("%s must give a name or a list of names, not %.80v", ref.Variable, value)
		}
		namespace, object, qualified := strings.Cut(text, "/")
		if !qualified {
			namespace, object = p.Home(), text
		}
		if target := o.byName[o.nameOf(ref.To, namespace, object)]; target != nil {
			l.targets = append(l.targets, target)
		}
	}
	return l, err
}

func (p *parent) targets() []*parent {
	var all []*parent
	for _, l := range p.refs {
		all = append(all, l.targets...)
	}
	return all
}

// release notes that an operation on target need no longer wait for a referrer.
func (o *Observer) release(target, referrer *parent, at time.Time) {
	if _, ok := target.awaited[referrer]; !ok {
		return
	}
	if delete(target.awaited, referrer); len(target.awaited) == 0 {
		o.record(target, sighting{at: at})
	}
}

// scope returns self and refs, of an object that exists.
func (p *parent) scope() *expr.Scope {
	values := map[string]any{"self": p.live.Object}
	for _, l := range p.refs {
		existing := []any{}
		for _, target := range l.targets {
			if target.live != nil {
				existing = append(existing, target.live.Object)
			}
		}
		switch {
		case !l.single:
			values[l.variable] = existing
		case len(existing) == 0:
			values[l.variable] = nil
		default:
			values[l.variable] = existing[0]
		}
	}
	return &expr.Scope{Values: values}
}
