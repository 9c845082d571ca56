package judge

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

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
	before := p.targets
	p.links, p.targets, p.refErr = j.linksOf(p), nil, nil
	for _, l := range p.links {
		if l.Error != "" {
			p.refErr = errors.New(l.Error)
		}
		for _, id := range l.Objects {
			target := j.parents[id]
			p.targets, target.referrers = append(p.targets, target), lists.With(target.referrers, p, struct{}{})
		}
	}
	for _, target := range before {
		if !slices.Contains(p.targets, target) {
			delete(target.referrers, p)
			j.release(target, p, at)
		}
	}
}

// linksOf returns where each of an object's refs leads. If they may read a secret value, the event records that.
func (j *Judge) linksOf(p *parent) (links []history.Link) {
	if p.live == nil {
		return nil
	}
	recorded := j.refsSeeSecret(p)
	for i, ref := range p.Set.Refs {
		switch {
		case !recorded || !j.stored:
			l, err := j.follow(p, ref)
			if recorded {
				l.Error = withoutValues(&ref.Program, err)
				j.event.Links = append(j.event.Links, l)
			} else if err != nil {
				l.Error = err.Error()
			}
			links = append(links, l)
		case i < len(j.event.Links):
			links = append(links, j.event.Links[i])
		default:
			links = append(links, history.Link{Error: "the history does not say where they lead"})
		}
	}
	return links
}

func (j *Judge) follow(p *parent, ref *spec.Ref) (history.Link, error) {
	value, err := ref.Eval(&expr.Scope{Values: map[string]any{"self": p.live.Object}})
	names, isList := value.([]any)
	if !isList && value != nil {
		names = []any{value}
	}
	l := history.Link{List: isList}
	for _, item := range names {
		text, ok := item.(string)
		if !ok {
			return l, fmt.Errorf("%s must give a name or a list of names, not %.80v", ref.Variable(), value)
		}
		namespace, object, qualified := strings.Cut(text, "/")
		if !qualified {
			namespace, object = p.home, text
		}
		if target := j.byName[j.nameOf(ref.To, namespace, object)]; target != nil {
			l.Objects = append(l.Objects, target.ID)
		}
	}
	return l, err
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

// scopeOf returns self and refs, of an object that exists.
func (j *Judge) scopeOf(p *parent) *expr.Scope {
	values := map[string]any{"self": p.live.Object}
	for i, l := range p.links {
		existing := []any{}
		for _, id := range l.Objects {
			if live := j.parents[id].live; live != nil {
				existing = append(existing, live.Object)
			}
		}
		switch variable := p.Set.Refs[i].Variable(); {
		case l.List:
			values[variable] = existing
		case len(existing) == 0:
			values[variable] = nil
		default:
			values[variable] = existing[0]
		}
	}
	return &expr.Scope{Values: values}
}
