package plan

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// apply changes an object's state, and returns the operations that do the same in a cluster.
func (p *planner) apply(step *spec.Step, action spec.Action, object *state) ([]*Op, error) {
	first := action
	if action.Verb == spec.Recreate {
		first = spec.Action{Verb: spec.Delete}
	}
	op, err := p.operate(step, first, object)
	if err != nil {
		return nil, err
	}
	ops := []*Op{op}
	if op.deletesNamespace() {
		contents, err := p.deleteContents(step, object)
		if err != nil {
			return nil, err
		}
		ops = append(ops, contents...)
	}
	if action.Verb != spec.Recreate {
		return ops, nil
	}
	object.revision++
	if step.Verb == spec.Recreate {
		if err := p.assign(object, step.Traffic.With); err != nil {
			return nil, err
		}
	}
	creation, err := p.operate(step, spec.Action{Verb: spec.Create}, object)
	return append(ops, creation), err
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
		p.place(step.Node, object)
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
	op.setEffect(ownEffect(step.Traffic, op.Mutation, before || after))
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

// ownEffect is what the workload says of an operation's effect, or nil if it says nothing.
func ownEffect(t *spec.Traffic, m *spec.Mutation, setAllows bool) *bool {
	switch {
	case t.Effect != nil:
		return t.Effect
	case m != nil && m.Effect != nil:
		return m.Effect
	case m != nil && m.Pick != nil || !setAllows:
		return new(false)
	}
	return nil
}

// setEffect decides here, and not by watching, so that it is the same for every side.
func (op *Op) setEffect(own *bool) {
	set := op.Object.Set
	op.ownEffect, op.Effect = own, ptr.Deref(own, set.Judged() || set.Referred && op.Verb == spec.Update)
}
