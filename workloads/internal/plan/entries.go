package plan

import (
	"cmp"
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// list adds the entries that a phase spells out.
func (p *planner) list(entries []spec.Entry) {
	for _, e := range entries {
		switch {
		case p.err != nil:
			return
		case e.At < p.phase.Duration:
			p.failf(e.Node, "entries must be in order of time, and %s is before %s", e.At, p.phase.Duration)
		case e.Op == nil:
			p.add(Entry{Entry: e})
		default:
			p.listOp(e)
		}
		p.spent.operations++
		p.checkBudget(e.Node, p.spent)
	}
	for _, e := range p.phase.Entries {
		if len(entries) > 0 && e.Op != nil && e.Op.deletesNamespace() {
			p.checkEmptied(e.Node, e.Op.Object.Name)
		}
	}
}

// listOp lets an update go to an object that was deleted, since that may still be terminating.
func (p *planner) listOp(e spec.Entry) {
	set, err := yamlfile.Find(e.Node, "object", e.Op.Set, p.Spec.Sets)
	if !p.check(err) {
		return
	}
	op := &Op{Kind: e.Op.Kind, ownEffect: e.Op.Effect}
	op.Action, err = set.Action(e.Node, spec.Verb(e.Op.Verb), cmp.Or(e.Op.Mutation, string(spec.Update)), e.Op.Child)
	p.check(err)
	namespace, name := cmp.Or(e.Op.Namespace, p.Spec.Namespaces[0]), e.Op.Name
	p.checkName(e.Node, namespace, name)
	object := p.states[identity{set.Kind.GroupKind(), namespace, name}]
	if op.Verb == spec.Create {
		if object == nil {
			p.spent.objects++
		}
		// It gets an index and variables as from a step, so that later steps can act on it too.
		object = p.newObject(set)
		object.Namespace, object.Name = namespace, name
		if object = p.register(e.Node, object); object.IsNamespace() {
			p.checkEmptied(e.Node, name)
		}
	} else if object == nil || object.Set != set || op.Verb == spec.Delete && !object.exists {
		p.failf(e.Node, "there is no %s %s/%s to %s here: create it first", set.Name, namespace, name, op.Verb)
	}
	if p.err != nil {
		return
	}
	if e.Op.Body != "" {
		op.Body = []byte(expandBody(e.Op.Body, object.Home()))
	}
	p.addOp(e, op, object)
	p.checkBody(e.Node, op)
}

func (p *planner) checkBody(n *yamlfile.Node, op *Op) {
	wanted := op.Verb == spec.Create || op.Verb == spec.Update && !op.Mutation.Live()
	var object metav1.PartialObjectMetadata
	switch {
	case !wanted && op.Body != nil:
		p.failf(n, "the mutation %s makes its patch during the run, and takes no body", op.Mutation.Name)
	case wanted && (!json.Valid(op.Body) || !strings.ContainsRune("{[", rune(op.Body[0]))):
		p.failf(n, "body must be the object or the patch as JSON text, in quotes")
	case op.Verb != spec.Create:
	case json.Unmarshal(op.Body, &object) != nil || object.Name != op.Object.Name || object.GroupVersionKind() != op.Object.Set.Kind:
		p.failf(n, "body must be a %s of %s that is named %s", op.Object.Set.Kind.Kind, op.Object.Set.Kind.GroupVersion(), op.Object.Name)
	}
}

func expandBody(body, namespace string) string {
	return strings.NewReplacer("$${", "${", "${ns}", namespace).Replace(body)
}

// marker stands before the namespace in a second expansion, and so shows where bodies have ${ns}.
const marker = "marker-5f0c1e7a-"

// Listed returns the plan's phases as plain entries, which expand to the same plan under any prefix.
func (p *Plan) Listed() []spec.Phase {
	marked, err := Under(marker, p.Spec, p.Seed)
	if err != nil {
		marked = p // A template depends on the namespace's very name, so its bodies cannot move.
	}
	var phases []spec.Phase
	for i, phase := range p.Phases {
		listed := spec.Phase{Name: phase.Name, Timeout: phase.Timeout}
		for j, e := range phase.Entries {
			entry := spec.Entry{At: e.At, Fault: clone(e.Fault), Meanwhile: e.Meanwhile, Settle: e.Settle, Expect: clone(e.Expect)}
			if e.Op != nil {
				entry.Op = e.Op.listed(marked.Phases[i].Entries[j].Op.Body)
			}
			listed.Entries = append(listed.Entries, entry)
		}
		phases = append(phases, listed)
	}
	return phases
}

func (op *Op) listed(markedBody []byte) *spec.Op {
	o := op.Object
	listed := &spec.Op{Verb: string(op.Verb), Set: o.Set.Name, Namespace: o.Namespace, Name: o.Name, Effect: clone(op.ownEffect)}
	if op.Kind != op.defaultKind() {
		listed.Kind = op.Kind
	}
	if op.Mutation != nil {
		listed.Mutation = op.Mutation.Name
	} else if op.Child != nil {
		listed.Child = op.Child.Name
	}
	listed.Body = strings.ReplaceAll(spec.Escape(string(markedBody)), marker+o.Namespace, "${ns}")
	if expandBody(listed.Body, o.Namespace) != string(op.Body) {
		listed.Body = spec.Escape(string(op.Body))
	}
	return listed
}

// clone keeps a change to a listed entry from reaching the plan.
func clone[T any](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
}
