package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/workloads/internal/spec"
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

// checkEmptied refuses entries that take a namespace away from under objects which the plan still wants.
func (p *planner) checkEmptied(n *yamlfile.Node, name string) {
	ns := p.namespace(name)
	if ns.own == nil || ns.own.exists {
		return
	}
	if i := slices.IndexFunc(ns.contents, func(inside *state) bool { return inside.exists }); i >= 0 {
		p.failf(n, "deleting the namespace %s also deletes the %s %s: add an entry that deletes it too", name, ns.contents[i].Set.Name, ns.contents[i].Name)
	}
}

// listNamespaces sets which namespaces must exist beforehand, and ties objects to those that the plan creates.
func (p *planner) listNamespaces() error {
	names := slices.Clone(p.Spec.Namespaces)
	for _, object := range p.Objects {
		if object.IsNamespace() && slices.Contains(p.Spec.Namespaces, object.Name) {
			return p.namespaces[object.Name].node.Errorf("the namespace %s is created here, and also before the run: take it out of namespaces", object.Name)
		}
		switch ns := p.namespace(object.Namespace); {
		case ns.own == nil:
			names = append(names, object.Namespace)
		case object.IsNamespace(), slices.Contains(p.Spec.Namespaces, object.Namespace):
		case ns.early != nil:
			return ns.early
		default:
			object.Within = ns.own.Object
		}
	}
	slices.Sort(names)
	p.Namespaces = slices.Clone(slices.Compact(names))
	return nil
}

func (op *Op) deletesNamespace() bool {
	return op.Verb == spec.Delete && op.Child == nil && op.Object.IsNamespace()
}
