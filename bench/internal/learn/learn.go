// Package learn takes the reference side for the specification, and finds from the histories where another departs from it.
//
// [Read] reduces a history to the state of each object and its children at each checkpoint. [Compare] merges the
// reference's trials, leaving out what varies among them, and holds each trial of a side to the result. A difference
// that is plainly wrong is a violation, and any other steady one a behaviour change. [NewClean] merges trials in the same
// way, to give a trial with faults its expectations. docs/correctness.md describes both.
package learn

import (
	"cmp"
	"maps"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/state"
)

// The kinds of violation. Written rules have the first four too.
const (
	stale     = "stale"
	missing   = "missing"
	leaked    = "leaked"
	stuck     = "stuck"
	destroyed = result.Destroyed
	broken    = result.Broken
)

// Trial is what one history shows.
type Trial struct {
	record  result.Trial
	key     string // tells whether digests of secrets can be compared
	parents []parent
	// checkpoints has an entry for each phase of the record.
	checkpoints []checkpoint
	// madeKinds are those of which the subject created an object, if only for a moment.
	madeKinds map[string]bool
	faulted   map[fault]bool
	// LastRewritten is the field that kept changing, if the trial was ended for a loop.
	LastRewritten string
}

// fault is an object with which a written rule has found fault at a checkpoint.
type fault struct {
	index  int
	object string
}

// parent is one of the plan's objects.
type parent struct {
	history.Planned
	set   *history.Set
	label string
}

type checkpoint struct {
	// families is by place in the plan, or state.None for what belongs to no object. It is nil if the subject was
	// down or still at work, since the state then says nothing.
	families map[int]*family
	// anyUpdate is set if the workload updated some object since the last checkpoint with families.
	anyUpdate bool
	rewrites  Rewrites
	// made counts, by kind, the objects that the subject has created and that exist.
	made map[string]int
	// effects counts the families that have each.
	effects map[effect]int
}

// family is an object with its children.
type family struct {
	// members is by slot, which is what finds a member in another trial. The object itself is at the slot "".
	members map[string]*member
	// removed holds the slots that the subject itself emptied, and replaced those that lost an object in this phase.
	removed, replaced map[string]bool
	// effects has the slot of each effect of a takeover.
	effects map[effect]string
	defects map[topic]defect
	driven
}

// driven is what the workload did to a family since the last checkpoint with families.
type driven struct {
	created, updated bool
	// refusal is why the apiserver refused an operation on the object.
	refusal string
	// aged and tampered last until it is created again: it has been updated, and a child has been edited or deleted.
	aged, tampered bool
	// lost holds the kinds of which it deleted a child.
	lost map[string]bool
	// undone says, for each field of a child that it edited, whether the edit was gone afterwards.
	undone map[topic]bool
}

// member is an object of a family, or several that differ only in a generated name.
type member struct {
	kind, uid string
	// name is NAMESPACE/NAME, as an expectation has it.
	name           value
	link           state.Link
	made, deleting bool
	fields         map[string]value
	// varies is set if only some of the reference's trials have it.
	varies bool
}

// value is a field. It is zero for one that is absent.
type value struct {
	// text has what is generated masked. trace keeps hashes, which show a change within one trial.
	text, trace string
	// varies is set if the reference's trials disagree.
	varies bool
}

func (f *family) member(slot string) *member {
	if f == nil {
		return nil
	}
	return f.members[slot]
}

// hasChildren reports whether the subject made any member.
func (f *family) hasChildren() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(f.members)), func(m *member) bool { return m.made })
}

func (t *Trial) settled(index int) bool {
	return index < len(t.checkpoints) && t.checkpoints[index].families != nil
}

func settledAt(index int, trials []*Trial) []*Trial {
	return lists.Filter(trials, func(t *Trial) bool { return t.settled(index) })
}

// before returns a family as of the last checkpoint before one that has families, or nil.
func (t *Trial) before(index, object int) *family {
	for _, c := range slices.Backward(t.checkpoints[:index]) {
		if c.families != nil {
			return c.families[object]
		}
	}
	return nil
}

// describe names a member as the violations of written rules do.
func (t *Trial) describe(object int, slot, kind string) string {
	if object == state.None {
		return slot
	}
	p := t.parents[object]
	name := p.Name
	if p.set.Namespaced {
		name = p.Namespace + "/" + name
	}
	if slot == "" {
		return kind + " " + name
	}
	return kind + " of " + name
}

func keysOf[K cmp.Ordered, V any](a, b map[K]V) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
