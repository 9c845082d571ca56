package plan

import (
	"cmp"
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// listAll adds a phase's entries.
func (p *planner) listAll(entries []spec.Entry) error {
	for _, entry := range entries {
		if err := p.list(entry); err != nil {
			return err
		}
	}
	for i, entry := range p.entries[len(p.entries)-len(entries):] {
		if op := entry.Op; op != nil && op.deletesNamespace() {
			if err := p.checkEmptied(entries[i].Node, p.namespace(op.Object.Name).own); err != nil {
				return err
			}
		}
	}
	return nil
}

// list adds an entry that a workload spells out.
func (p *planner) list(e spec.Entry) error {
	if last := len(p.entries) - 1; last >= 0 && e.At < p.entries[last].At {
		return e.Node.Errorf("entries must be in order of time, and %s is before %s", e.At, p.entries[last].At)
	}
	entry := Entry{At: e.At, Settle: e.Settle, Expect: e.Expect, Barrier: e.Settle || e.Expect != nil}
	var err error
	switch {
	case e.Fault != nil:
		return p.inject(e.Node, Entry{At: e.At, Fault: e.Fault, Barrier: !e.Meanwhile})
	case e.Op != nil:
		entry.Op, err = p.listedOp(e)
	}
	p.entries = append(p.entries, entry)
	return err
}

func (p *planner) listedOp(e spec.Entry) (*Op, error) {
	set, action, err := p.plan.Spec.Resolve(e)
	if err != nil {
		return nil, err
	}
	object, err := p.listedObject(e, set, action.Verb)
	if err != nil {
		return nil, err
	}
	op := &Op{Action: action, Object: object.Object}
	op.setEffect(e.Op.Effect)
	if op.Mutation != nil {
		op.Child = op.Mutation.Child
	}
	op.Kind = cmp.Or(e.Op.Kind, kindOf(op))
	if e.Op.Body != "" {
		op.Body = []byte(expandBody(e.Op.Body, object.Home()))
	}
	if op.Verb == spec.Create {
		if object.IsNamespace() {
			if err := p.checkEmptied(e.Node, object); err != nil {
				return nil, err
			}
		}
		p.place(e.Node, object)
	}
	if op.Verb != spec.Update && op.Child == nil {
		object.exists = op.Verb == spec.Create
	}
	if p.spent.bytes += uint64(len(op.Body)); p.spent.bytes > maxBytes {
		return nil, e.Node.Errorf("this entry takes the plan's requests over the limit of %d MiB", maxBytes>>20)
	}
	return op, checkBody(e, op)
}

// listedObject lets an update go to an object that was deleted, since that may still be terminating.
func (p *planner) listedObject(e spec.Entry, set *spec.Set, verb spec.Verb) (*state, error) {
	named := &Object{ID: len(p.plan.Objects), Set: set, Prefix: p.prefix, Namespace: cmp.Or(e.Op.Namespace, p.plan.Spec.Namespaces[0]), Name: e.Op.Name}
	object := p.states[identity{set.Kind.GroupKind(), named.Namespace, named.Name}]
	switch err := checkName(e.Node, named); {
	case err != nil:
		return nil, err
	case verb == spec.Create && object != nil && (object.exists || object.Set != set):
		return nil, e.Node.Errorf("this entry creates a second %s named %s: delete the first before it", set.Kind.Kind, named.Name)
	case verb == spec.Create && len(p.plan.Objects) == spec.MaxObjects:
		return nil, e.Node.Errorf("this entry takes the workload over the limit of %d objects", spec.MaxObjects)
	case verb == spec.Create:
		return p.addListed(e, named)
	case object == nil || object.Set != set || verb == spec.Delete && !object.exists:
		return nil, e.Node.Errorf("there is no %s %s/%s to %s here: create it first", set.Name, named.Namespace, named.Name, verb)
	}
	return object, nil
}

// addListed gives the object an index and variables as a step would, so that later steps can act on it too.
func (p *planner) addListed(e spec.Entry, named *Object) (*state, error) {
	object := &state{Object: named, index: p.next[named.Set], vars: map[string]any{}}
	p.next[named.Set]++
	if err := p.assign(object, named.Set.Vars); err != nil {
		return nil, err
	}
	return p.register(e.Node, object)
}

func checkBody(e spec.Entry, op *Op) error {
	wanted := op.Verb == spec.Create || op.Verb == spec.Update && !op.Mutation.Live()
	var object metav1.PartialObjectMetadata
	switch {
	case !wanted && op.Body != nil:
		return e.Node.Errorf("the mutation %s makes its patch during the run, and takes no body", op.Mutation.Name)
	case wanted && (!json.Valid(op.Body) || !strings.ContainsRune("{[", rune(op.Body[0]))):
		return e.Node.Errorf("body must be the object or the patch as JSON text, in quotes")
	case op.Verb != spec.Create:
	case json.Unmarshal(op.Body, &object) != nil || object.Name != op.Object.Name || object.GroupVersionKind() != op.Object.Set.Kind:
		return e.Node.Errorf("body must be a %s of %s that is named %s", op.Object.Set.Kind.Kind, op.Object.Set.Kind.GroupVersion(), op.Object.Name)
	}
	return nil
}

func expandBody(body, namespace string) string {
	if !strings.Contains(body, "${") {
		return body
	}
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
			entry := spec.Entry{At: e.At, Settle: e.Settle}
			if e.Fault != nil {
				entry.Fault, entry.Meanwhile = new(*e.Fault), !e.Barrier
			}
			if e.Expect != nil {
				entry.Expect = new(*e.Expect)
			}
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
	listed := &spec.Op{Verb: string(op.Verb), Set: o.Set.Name, Namespace: o.Namespace, Name: o.Name}
	if op.ownEffect != nil {
		listed.Effect = new(*op.ownEffect)
	}
	if op.Kind != kindOf(op) {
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
