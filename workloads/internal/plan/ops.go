package plan

import (
	"cmp"

	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// apply changes an object's state, and returns the operations that do the same in a cluster.
func (p *planner) apply(step *spec.Step, action spec.Action, object *state) ([]*Op, error) {
	if action.Verb != spec.Recreate {
		op, err := p.operate(step, action, object)
		return []*Op{op}, err
	}
	deletion, err := p.operate(step, spec.Action{Verb: spec.Delete}, object)
	object.revision++
	if err == nil && step.Verb == spec.Recreate {
		err = p.assign(object, step.Traffic.With)
	}
	if err != nil {
		return nil, err
	}
	creation, err := p.operate(step, spec.Action{Verb: spec.Create}, object)
	return []*Op{deletion, creation}, err
}

func (p *planner) operate(step *spec.Step, action spec.Action, object *state) (*Op, error) {
	op := &Op{Action: action, Object: object.Object}
	if action.Mutation != nil {
		op.Child = action.Mutation.Child
	}
	op.Kind = cmp.Or(step.Traffic.As, kindOf(op))
	before, err := p.holds(object.Set.Effect, object)
	if err != nil {
		return nil, err
	}
	switch {
	case op.Verb == spec.Create:
		object.exists, object.rendered = true, object.revision
		op.Body, err = p.render(object)
	case op.Verb == spec.Update:
		op.Body, err = p.mutate(step, object, op.Mutation)
	case op.Child == nil:
		object.exists = false
	}
	if err != nil {
		return nil, err
	}
	after, err := p.holds(object.Set.Effect, object)
	op.Effect = hasEffect(step.Traffic, op, before || after)
	return op, err
}

func kindOf(op *Op) string {
	verb, noun := string(op.Verb), op.Object.Set.Name
	if op.Mutation != nil {
		verb = op.Mutation.Name
	}
	if op.Child != nil {
		noun = op.Child.Name
	}
	return verb + "-" + noun
}

// hasEffect is decided here, and not by watching, so that it is the same for every side.
func hasEffect(t *spec.Traffic, op *Op, setAllows bool) bool {
	switch m := op.Mutation; {
	case t.Effect != nil:
		return *t.Effect
	case m != nil && m.Effect != nil:
		return *m.Effect
	case m != nil && m.Pick != nil:
		return false
	}
	return setAllows && (t.Set.Judged() || t.Set.Referred && op.Verb == spec.Update)
}
