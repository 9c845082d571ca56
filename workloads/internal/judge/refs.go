package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// link is where one of a set's refs leads from one object.
type link struct {
	variable string
	single   bool // the expression gave a name, not a list
	targets  []*parent
}

func (j *Judge) parentChanged(p *parent, object *unstructured.Unstructured, deleted bool, s observation) {
	if j.byUID[s.UID] == nil {
		j.byUID[s.UID], p.uids = p, append(p.uids, s.UID)
	}
	p.live, p.goneAt = object, 0
	if deleted {
		p.live, p.goneAt = nil, s.at
	}
	j.relink(p, s.at)
	j.noteGeneration(p, s.at)

	// An operation waits for each referrer to hold once, not for all to hold at once, which churn could put off for ever.
	_, operatedOn := j.behind[p]
	if operatedOn {
		p.awaited = nil
	}
	awaited := map[*parent]struct{}{}
	for _, referrer := range slices.SortedFunc(maps.Keys(p.referrers), inPlanOrder) {
		j.audit(referrer, observation{at: s.at})
		include(awaited, referrer, len(referrer.violations) > 0)
	}
	if operatedOn && len(awaited) > 0 {
		p.awaited = awaited
	}
	j.audit(p, s)
}

// relink follows an object's refs anew.
func (j *Judge) relink(p *parent, at time.Duration) {
	before := p.targets()
	p.refs, p.refErr = nil, nil
	if p.live != nil {
		scope := &expr.Scope{Values: map[string]any{"self": p.live.Object}}
		follow := j.follow
		if j.refsSeeSecret(p) {
			follow = j.followByRecord
		}
		for _, ref := range p.Set.Refs {
			l, err := follow(p, ref, scope)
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
			j.release(target, p, at)
		}
	}
}

func (j *Judge) follow(p *parent, ref *spec.Ref, scope *expr.Scope) (link, error) {
	value, err := ref.Eval(scope)
	names, isList := value.([]any)
	if !isList && value != nil {
		names = []any{value}
	}
	l := link{variable: ref.Variable(), single: !isList}
	for _, item := range names {
		text, ok := item.(string)
		if !ok {
			return l, fmt.Errorf("%s must give a name or a list of names, not %.80v", l.variable, value)
		}
		namespace, object, qualified := strings.Cut(text, "/")
		if !qualified {
			namespace, object = p.Home(), text
		}
		if target := j.byName[j.nameOf(ref.To, namespace, object)]; target != nil {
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
func (j *Judge) release(target, referrer *parent, at time.Duration) {
	if _, ok := target.awaited[referrer]; !ok {
		return
	}
	if delete(target.awaited, referrer); len(target.awaited) == 0 {
		j.observe(target, observation{at: at})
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
