// Package plan expands a spec and a seed into a fixed list of timed operations.
//
// The same seed gives the same plan on every platform: all randomness comes from PCG as integers, and the only
// floating-point arithmetic is products and quotients, which no compiler fuses.
package plan

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// Plan is all that a trial does.
type Plan struct {
	Spec       *spec.Spec
	Seed       uint64
	Namespaces []string // those that must exist beforehand
	Objects    []*Object
	Phases     []Phase
}

// Object is a name that the plan uses. It may be created and deleted many times.
type Object struct {
	ID              int // its place in Plan.Objects
	Set             *spec.Set
	Namespace, Name string  // a cluster-scoped kind ignores the namespace
	Prefix          string  // of the namespace, on an existing cluster
	Within          *Object // its namespace, if the plan creates that
}

// Home is the object's namespace as the cluster knows it.
func (o *Object) Home() string { return o.Prefix + o.Namespace }

// Phase is a list of entries in order of time.
type Phase struct {
	Name              string
	Timeout, Duration time.Duration
	Entries           []Entry
}

// Entry is an operation, a fault, an expectation, a settle or, with none of them, the end of a wait.
type Entry struct {
	At     time.Duration // from the phase's start, leaving out the time that barriers take
	Op     *Op
	Fault  *fault.Fault
	Expect *history.Expectation
	Settle bool
	// Barrier makes the entry wait for all requests before it, and stops the clock until it is done.
	Barrier bool
}

// Op is one operation on an object, or on its children.
type Op struct {
	spec.Action
	Kind   string
	Object *Object
	Body   []byte // the object or the patch; nil for a delete or a live mutation
	Effect bool   // whether the subject is expected to do something that the rules can see

	ownEffect *bool // nil if Effect follows from the set's rules, which a subject's CRDs can add
}

// planner holds the state of the objects as the plan leaves them.
type planner struct {
	plan       *Plan
	prefix     string
	random     *rand.Rand
	states     map[identity]*state
	bySet      map[*spec.Set][]*state // in order of creation
	next       map[*spec.Set]int      // index
	namespaces map[string]*namespace
	spent      budget
	subject    subjectState

	entries []Entry // of the phase in hand
}

// New expands a spec.
func New(s *spec.Spec, seed uint64) (*Plan, error) { return Under("", s, seed) }

// Under expands a spec for namespaces with a prefix. Only bodies and [Object.Home] show it.
func Under(prefix string, s *spec.Spec, seed uint64) (*Plan, error) {
	p := &planner{
		prefix: prefix,
		plan:   &Plan{Spec: s, Seed: seed},
		states: map[identity]*state{}, bySet: map[*spec.Set][]*state{}, next: map[*spec.Set]int{},
		namespaces: map[string]*namespace{},
	}
	for i, phase := range s.Phases {
		p.random, p.entries = rand.New(rand.NewPCG(seed, uint64(i))), nil
		var now time.Duration
		for _, step := range phase.Steps {
			var err error
			if now, err = p.run(step, now); err != nil {
				return nil, err
			}
		}
		if err := p.listAll(phase.Entries); err != nil {
			return nil, err
		}
		planned := Phase{Name: phase.Name, Timeout: phase.Timeout, Entries: p.entries}
		if len(p.entries) > 0 {
			planned.Duration = p.entries[len(p.entries)-1].At
		}
		p.plan.Phases = append(p.plan.Phases, planned)
	}
	if err := p.listNamespaces(); err != nil {
		return nil, err
	}
	return p.plan, nil
}

// track is a list of steps that is being planned, and the time of its next event.
type track struct {
	steps  []*spec.Step
	at     time.Duration
	stream *stream
	waited bool
}

// run plans a step and returns when it ends. Tracks advance in order of time, so each sees what the others have done.
func (p *planner) run(step *spec.Step, now time.Duration) (time.Duration, error) {
	lists, alone := step.Tracks, step.Verb != spec.Together
	if alone {
		lists = [][]*spec.Step{{step}}
	}
	var tracks []*track
	for _, steps := range lists {
		tracks = append(tracks, &track{steps: steps, at: now})
	}
	for {
		var first *track
		for _, t := range tracks {
			if now = max(now, t.at); len(t.steps) > 0 && (first == nil || t.at < first.at) {
				first = t
			}
		}
		if first == nil {
			return now, nil
		}
		if err := p.advance(first, alone); err != nil {
			return 0, err
		}
	}
}

func (p *planner) advance(t *track, alone bool) (err error) {
	switch step := t.steps[0]; {
	case step.Traffic != nil:
		if t.stream == nil {
			t.stream, err = p.open(step, t.at)
		} else {
			err = t.stream.emit()
		}
		if err != nil {
			return err
		}
		var more bool
		if t.at, more = t.stream.peek(); more {
			return nil
		}
	case step.Verb == spec.Inject:
		if err := p.inject(step.Node, Entry{At: t.at, Fault: &step.Fault, Barrier: alone}); err != nil {
			return err
		}
	case step.Verb == spec.Settle:
		p.entries = append(p.entries, Entry{At: t.at, Settle: true, Barrier: true})
	case step.Verb == spec.Expect:
		p.entries = append(p.entries, Entry{At: t.at, Expect: step.Expect, Barrier: true})
	case !t.waited:
		t.at, t.waited = t.at+step.Wait, true
		return nil
	default:
		p.entries = append(p.entries, Entry{At: t.at})
	}
	*t = track{steps: t.steps[1:], at: t.at}
	return nil
}

// Expects reports whether any entry is an expectation.
func (p *Plan) Expects() bool {
	return slices.ContainsFunc(p.Phases, func(phase Phase) bool {
		return slices.ContainsFunc(phase.Entries, func(e Entry) bool { return e.Expect != nil })
	})
}

// Faults returns the host's faults in order.
func (p *Plan) Faults() []fault.Fault {
	var faults []fault.Fault
	for _, phase := range p.Phases {
		for _, entry := range phase.Entries {
			if entry.Fault != nil {
				faults = append(faults, *entry.Fault)
			}
		}
	}
	return faults
}
