package spec

import (
	"cmp"
	"maps"
	"slices"

	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/workloads/internal/expr"
)

// Traffic is a step that sends requests.
type Traffic struct {
	Count    int               `yaml:"count"` // All, or how many operations
	Where    *expr.Program     `yaml:"where"`
	Deleted  bool              `yaml:"deleted"` // choose among the objects that were deleted
	With     []*expr.Template  `yaml:"with"`
	Mutation string            `yaml:"mutation"`
	Child    string            `yaml:"child"`
	Mix      []*yamlfile.Named `yaml:"mix"`
	As       string            `yaml:"as"`
	Effect   *bool             `yaml:"effect"`

	Rate     float64 `yaml:"rate"` // 0 for all at once
	Arrivals string  `yaml:"arrivals" oneof:"steady poisson burst settled"`
	Burst    int     `yaml:"burst"`
	Hot      Hot     `yaml:"hot"`

	Set     *Set
	Actions []Action // one, unless it is churn
}

// All is the count of a step that takes every object it can.
const All = -1

// The arrivals that are not evenly spaced bursts. With Settled, each operation is followed by a settle.
const (
	Poisson = "poisson"
	Settled = "settled"
)

// Hot sends a share of the operations to a few objects.
type Hot struct {
	Share   float64 `yaml:"share,required"`
	Objects int     `yaml:"objects"`
}

// Action is one kind of operation.
type Action struct {
	Verb     Verb
	Mutation *Mutation // of an update
	Child    *Child    // of one that acts on these children, and not on the object
	Weight   int
}

// Action finds the mutation of an update, or else the child, if an operation names one.
func (s *Set) Action(at *yamlfile.Node, verb Verb, mutation, child string) (a Action, err error) {
	a = Action{Verb: verb, Weight: 1}
	if verb == Update {
		if a.Mutation, err = yamlfile.Find(cmp.Or(at.Get("mutation"), at), "mutation", mutation, s.Mutations); err == nil {
			a.Child = a.Mutation.Child
		}
	} else if child != "" {
		a.Child, err = yamlfile.Find(at.Get("child"), "child", child, s.Children)
	}
	return a, err
}

func (l *loader) readTraffic(n *yamlfile.Node, verb Verb, t *Traffic) {
	l.checkTraffic(n, verb, t)
	if verb == Create && t.Count == All {
		t.Count = 1
	}
	if t.Arrivals != "burst" {
		t.Burst = 1
	}
	withEnv := t.Set.unborn
	if verb == Recreate {
		withEnv = t.Set.planned
	}
	l.check(t.Set.planned.Conditions(t.Where))
	l.compileVars(t.Set, withEnv, t.With)
	if verb == Churn {
		l.readMix(n, t)
	} else if action, err := t.Set.Action(n, verb, t.Mutation, t.Child); l.check(err) {
		t.Actions = []Action{action}
	}
}

func (l *loader) checkTraffic(n *yamlfile.Node, verb Verb, t *Traffic) {
	switch {
	case verb == Churn && n.Get("count") == nil:
		l.failf(n, "churn needs a count of operations")
	case t.Arrivals == Settled && n.Get("rate") != nil:
		l.failf(n, "settled arrivals take no rate: each operation waits for the one before")
	case t.Arrivals != "" && t.Arrivals != Settled && n.Get("rate") == nil:
		l.failf(n, "arrivals needs a rate: without one, all operations are sent at once")
	case t.Arrivals == "" && n.Get("burst") != nil:
		l.failf(n, "burst needs `arrivals: burst`")
	case t.As != "":
		l.checkLabel(n.Get("as"), t.As)
	}
	within(l, n, "count", t.Count, 0, MaxOperations)
	within(l, n, "rate", t.Rate, minRate, maxRate)
	within(l, n, "burst", t.Burst, 1, MaxOperations)
	within(l, n.Get("hot"), "share", t.Hot.Share, 0, 1)
	within(l, n.Get("hot"), "objects", t.Hot.Objects, 1, MaxObjects)
}

func (l *loader) readMix(n *yamlfile.Node, t *Traffic) {
	actions := map[string]Action{string(Create): {Verb: Create}, string(Delete): {Verb: Delete}, string(Recreate): {Verb: Recreate}}
	for _, m := range t.Set.Mutations {
		actions[m.Name] = Action{Verb: Update, Mutation: m, Child: m.Child}
	}
	for _, entry := range t.Mix {
		action, known := actions[entry.Name]
		if !known {
			l.failf(entry.Node, "%w", yamlfile.Unknown("operation", entry.Name, slices.Collect(maps.Keys(actions))))
		}
		if !l.decode(entry.Node, &action.Weight) {
			return
		}
		if within(l, n.Get("mix"), entry.Name, action.Weight, 0, maxWeight); action.Weight > 0 {
			t.Actions = append(t.Actions, action)
		}
	}
	if len(t.Actions) == 0 {
		l.failf(n, "churn needs a mix with a weight above 0, such as `mix: {update: 8, create: 1, delete: 1}`")
	}
}
