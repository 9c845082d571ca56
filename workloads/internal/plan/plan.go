// Package plan expands a spec and a seed into a fixed list of timed operations.
//
// The same seed gives the same plan on every platform: all randomness comes from PCG as integers, and the only
// floating-point arithmetic is products and quotients, which no compiler fuses.
package plan

import (
	"cmp"
	"math/rand/v2"
	"time"

	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// Plan is all that a trial does.
type Plan struct {
	Spec       *spec.Spec
	Seed       uint64
	Namespaces []string // those that must exist beforehand
	Objects    []*Object
	Phases     []Phase

	Faults            []fault.Fault // the host's, in order
	Expects           bool          // some entry is an expectation
	DeletesNamespaces bool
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
	Operations        int
}

// Entry is a spec's entry, whose operation has its names resolved.
type Entry struct {
	spec.Entry
	Op *Op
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

// planner holds the state of the objects as the plan leaves them, and the first mistake in the workload.
type planner struct {
	*Plan
	phase      Phase // the one in hand
	prefix     string
	random     *rand.Rand
	states     map[identity]*state
	bySet      map[*spec.Set][]*state // in order of creation
	next       map[*spec.Set]int      // index
	namespaces map[string]*namespace
	spent      budget
	subject    subjectState
	err        error
}

// New expands a spec.
func New(s *spec.Spec, seed uint64) (*Plan, error) { return Under("", s, seed) }

// Under expands a spec for namespaces with a prefix. Only bodies and [Object.Home] show it.
func Under(prefix string, s *spec.Spec, seed uint64) (*Plan, error) {
	p := &planner{
		Plan: &Plan{Spec: s, Seed: seed}, prefix: prefix,
		states: map[identity]*state{}, bySet: map[*spec.Set][]*state{}, next: map[*spec.Set]int{}, namespaces: map[string]*namespace{},
	}
	for i, phase := range s.Phases {
		p.random, p.phase = rand.New(rand.NewPCG(seed, uint64(i))), Phase{Name: phase.Name, Timeout: phase.Timeout}
		var now time.Duration
		for _, step := range phase.Steps {
			now = p.run(step, now)
		}
		if p.list(phase.Entries); p.err != nil {
			return nil, p.err
		}
		p.Phases = append(p.Phases, p.phase)
	}
	if err := p.listNamespaces(); err != nil {
		return nil, err
	}
	return p.Plan, nil
}

// check keeps the first mistake, and reports whether there has been none.
func (p *planner) check(err error) bool {
	p.err = cmp.Or(p.err, err)
	return p.err == nil
}

func (p *planner) failf(n *yamlfile.Node, format string, args ...any) {
	p.check(n.Errorf(format, args...))
}

// track is a list of steps that is being planned, and the time of its next event.
type track struct {
	steps  []*spec.Step
	at     time.Duration
	stream *stream
	waited bool
}

// run plans a step and returns when it ends. Tracks advance in order of time, so each sees what the others have done.
func (p *planner) run(step *spec.Step, now time.Duration) time.Duration {
	tracks := []*track{{steps: []*spec.Step{step}, at: now}}
	if step.Verb == spec.Together {
		tracks = lists.Map(step.Tracks, func(steps []*spec.Step) *track { return &track{steps: steps, at: now} })
	}
	for {
		var first *track
		for _, t := range tracks {
			if now = max(now, t.at); len(t.steps) > 0 && (first == nil || t.at < first.at) {
				first = t
			}
		}
		if first == nil || p.err != nil {
			return now
		}
		p.advance(first)
	}
}

// advance plans a track's next event.
func (p *planner) advance(t *track) {
	switch step := t.steps[0]; {
	case step.Traffic != nil:
		if t.stream == nil {
			t.stream = p.open(step, t.at)
		} else {
			t.stream.emit()
		}
		if t.at = t.stream.now(); t.stream.done < len(t.stream.actions) {
			return
		}
	case !t.waited:
		t.at, t.waited = t.at+step.Wait, true
		return
	default:
		e := step.Entry
		e.At = t.at
		p.add(Entry{Entry: e})
	}
	*t = track{steps: t.steps[1:], at: t.at}
}

func (p *planner) add(e Entry) {
	if e.Fault != nil {
		p.followSubject(e.Node, e.Fault)
		p.Faults = append(p.Faults, *e.Fault)
	}
	p.Expects = p.Expects || e.Expect != nil
	p.phase.Entries, p.phase.Duration = append(p.phase.Entries, e), e.At
}

// addOp completes an operation that a step or an entry gives, and leaves its object as it will.
func (p *planner) addOp(e spec.Entry, op *Op, object *state) {
	op.Object = object.Object
	op.Kind = cmp.Or(op.Kind, op.defaultKind())
	// The effect is decided here, and not by watching, so that it is the same for every side.
	op.Effect = ptr.Deref(op.ownEffect, object.Set.Judged() || object.Set.Referred && op.Verb == spec.Update)
	if op.Verb == spec.Create {
		p.place(e.Node, object)
	}
	if op.Verb != spec.Update && op.Child == nil {
		object.exists = op.Verb == spec.Create
	}
	p.DeletesNamespaces = p.DeletesNamespaces || op.deletesNamespace()
	p.spent.bytes += uint64(len(op.Body))
	p.phase.Operations++
	p.add(Entry{e, op})
}

func (op *Op) defaultKind() string {
	verb, noun := string(op.Verb), op.Object.Set.Name
	if op.Mutation != nil {
		verb = op.Mutation.Name
	}
	if op.Child != nil {
		noun = op.Child.Name
	}
	return verb + "-" + noun
}
