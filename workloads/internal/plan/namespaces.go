package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/workloads/internal/spec"
	"github.com/reconbench/reconbench/workloads/yamlfile"
)

// namespace is what the plan has done with a namespace so far.
type namespace struct {
	own      *state         // nil unless the plan creates it
	node     *yamlfile.Node // where it first does
	contents []*state
	early    error // about the first object that was created in it while the plan did not have it
}

// IsNamespace reports whether the object is a Namespace, and so holds others.
func (o *Object) IsNamespace() bool {
	return o.Set.Kind.GroupKind() == schema.GroupKind{Kind: "Namespace"}
}

func (p *planner) namespace(name string) *namespace {
	if p.namespaces[name] == nil {
		p.namespaces[name] = &namespace{}
	}
	return p.namespaces[name]
}

// place notes a create. Whether one in an absent namespace is a mistake is known only at the plan's end.
func (p *planner) place(n *yamlfile.Node, object *state) {
	if object.IsNamespace() {
		if ns := p.namespace(object.Name); ns.own == nil {
			ns.own, ns.node = object, n
		}
		return
	}
	ns := p.namespace(object.Namespace)
	if !object.placed {
		object.placed, ns.contents = true, append(ns.contents, object)
	}
	if ns.early == nil && (ns.own == nil || !ns.own.exists) {
		ns.early = n.Errorf("the %s %s goes in the namespace %s, which the workload has not created at this point", object.Set.Name, object.Name, object.Namespace)
	}
}

// deleteContents returns a delete for each object that goes with a namespace, so that each is expected to go.
func (p *planner) deleteContents(step *spec.Step, object *state) ([]*Op, error) {
	var ops []*Op
	for _, inside := range p.namespace(object.Name).contents {
		if p.spent.cost++; !inside.exists {
			continue
		}
		op, err := p.operate(&spec.Step{Node: step.Node, Traffic: &spec.Traffic{Set: inside.Set}}, spec.Action{Verb: spec.Delete}, inside)
		if err != nil {
			return nil, err
		}
		ops = append(ops, op)
	}
	return ops, nil
}

// checkEmptied refuses entries that take a namespace away from under objects which the plan still wants.
func (p *planner) checkEmptied(n *yamlfile.Node, deleted *state) error {
	ns := p.namespace(deleted.Name)
	if ns.own == nil || ns.own.exists {
		return nil
	}
	for _, inside := range ns.contents {
		if inside.exists {
			return n.Errorf("deleting the namespace %s also deletes the %s %s: add an entry that deletes it too", deleted.Name, inside.Set.Name, inside.Name)
		}
	}
	return nil
}

// listNamespaces sets which namespaces must exist beforehand, and ties objects to those that the plan creates.
func (p *planner) listNamespaces() error {
	names := slices.Clone(p.plan.Spec.Namespaces)
	for _, object := range p.plan.Objects {
		if object.IsNamespace() && slices.Contains(p.plan.Spec.Namespaces, object.Name) {
			return p.namespaces[object.Name].node.Errorf("the namespace %s is created here, and also before the run: take it out of namespaces", object.Name)
		}
		switch ns := p.namespace(object.Namespace); {
		case ns.own == nil:
			names = append(names, object.Namespace)
		case object.IsNamespace(), slices.Contains(p.plan.Spec.Namespaces, object.Namespace):
		case ns.early != nil:
			return ns.early
		default:
			object.Within = ns.own.Object
		}
	}
	slices.Sort(names)
	p.plan.Namespaces = slices.Clone(slices.Compact(names))
	return nil
}

// DeletesNamespaces reports whether the plan needs a namespace controller.
func (p *Plan) DeletesNamespaces() bool {
	return slices.ContainsFunc(p.Phases, func(phase Phase) bool {
		return slices.ContainsFunc(phase.Entries, func(e Entry) bool { return e.Op != nil && e.Op.deletesNamespace() })
	})
}

func (op *Op) deletesNamespace() bool {
	return op.Verb == spec.Delete && op.Child == nil && op.Object.IsNamespace()
}
