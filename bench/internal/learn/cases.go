package learn

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/state"
)

// This file judges plans of cases. There each object has a story of its own, so nothing is summed over objects.

// Sign is something that one trial shows of one of the plan's objects. Its finding has no input and no workload.
type Sign struct {
	// Object is its name, as a log gives it. Label tells it from the plan's other objects of that name.
	Object, Label string
	result.CaseFinding
	// Expect is set if an expectation can say what is right, where there is no reference to learn that from.
	Expect *history.Expectation
}

func (t *Trial) sign(d difference) Sign {
	f := result.CaseFinding{Kind: d.violation, Name: d.name(), Effect: d.effect, Step: result.CaseStep(t.record.Phases[d.index].Name)}
	if f.Reference, f.Value = excerpts(d.reference, d.found); d.violation == broken {
		f.Reference, f.Value = d.reference, d.found
	}
	return Sign{Object: t.parents[d.object].Name, Label: t.parents[d.object].label, CaseFinding: f}
}

// refusedAt returns the first checkpoint by which the apiserver had refused an operation on an object, or -1.
func (t *Trial) refusedAt(object int) int {
	return slices.IndexFunc(t.checkpoints, func(c checkpoint) bool { return c.families[object] != nil && c.families[object].refusal != "" })
}

// Refusals returns why the apiserver first refused an operation on each object.
func (t *Trial) Refusals() (signs []Sign) {
	for object, p := range t.parents {
		if index := t.refusedAt(object); index >= 0 {
			why := t.checkpoints[index].families[object].refusal
			signs = append(signs, Sign{Object: p.Name, Label: p.label, CaseFinding: result.CaseFinding{Kind: result.CaseRefused, Name: "admission", Value: why}})
		}
	}
	return signs
}

// Against returns where a trial departs from what the reference's agree on. Of an object that only one side refused,
// it gives that, and nothing that follows. Unknown names the objects with a field that only the trial's CRD has.
func (t *Trial) Against(reference []*Trial) (signs []Sign, unknown []string) {
	m, parted := newModel(reference), map[int]int{}
	for object := range t.parents {
		own, theirs := t.refusedAt(object), reference[0].refusedAt(object)
		if own == theirs {
			continue
		}
		index := min(own, theirs)
		if index < 0 {
			index = max(own, theirs)
		}
		if parted[object] = index; !t.settled(index) || !reference[0].settled(index) {
			continue
		}
		before, now := reference[0].checkpoints[index].families[object].refusal, t.checkpoints[index].families[object].refusal
		if strings.Contains(before, "unknown field") {
			unknown = append(unknown, t.parents[object].Name)
			continue
		}
		about := topic{kind: t.parents[object].set.Kind + " admission"}
		signs = append(signs, t.sign(difference{index: index, object: object, topic: about, reference: cmp.Or(before, "accepted"), found: cmp.Or(now, "accepted")}))
	}
	for _, d := range m.differences(t) {
		if index, apart := parted[d.object]; d.object != state.None && (!apart || d.index < index) {
			if d.mayBeTiming() && len(reference) < 2 {
				d.violation = ""
			}
			signs = append(signs, t.sign(d))
		}
	}
	return signs, unknown
}

// Faults returns what a trial shows by itself: what outlives its object, and where an updated object's children differ
// from those of one that was created with the same spec, at any checkpoint.
func (t *Trial) Faults() (signs []Sign) {
	fresh := exemplars{Trial: t}
	for index := range t.checkpoints {
		for _, d := range fresh.faultsAt(index, func(object int, f *family) []difference { return fresh.unlikeAsWhole(f, index, object) }) {
			s := t.sign(d)
			s.Alone, s.Expect = true, t.expectation(d)
			signs = append(signs, s)
		}
	}
	return signs
}

func (t *Trial) expectation(d difference) *history.Expectation {
	p := t.parents[d.object]
	named := strings.NewReplacer("<name>", p.Name).Replace
	e := &history.Expectation{Kind: d.kind, Name: p.Namespace + "/" + named(strings.TrimPrefix(d.slot, d.kind+" ")), Check: history.AtMost}
	switch {
	case !p.set.Namespaced || flat.HasDigest(d.reference):
		return nil
	case d.violation == missing:
		e.Check, e.Count = history.AtLeast, 1
	case d.violation == stale:
		if e.Check, e.Field = history.HasField, named(flat.Show(d.field)); d.reference != absent {
			e.Value = named(d.reference)
		}
	}
	return e
}

// unlikeAsWhole also finds the children and the fields that only one of the two has. It finds nothing if their statuses
// disagree in a condition, which is how an operator says that it rejects a change, or has not finished it.
func (e *exemplars) unlikeAsWhole(f *family, index, object int) []difference {
	first := e.exemplarOf(object, f)
	if !f.updated || f.refusal != "" || first == nil || !sameConditions(first.members[""], f.members[""]) {
		return nil
	}
	found, unpaired := e.unlike(f, index, object), unpairedOf(first, f)
	for _, slot := range keysOf(first.members, f.members) {
		own, theirs := f.members[slot], first.members[slot]
		d := difference{index: index, object: object, slot: slot, topic: topic{kind: cmp.Or(own, theirs).kind}}
		switch {
		case slot == "" || !cmp.Or(own, theirs).made || !builtIn(d.kind) || fixedAtCreation(cmp.Or(own, theirs), ""):
		case own == nil && unpaired[d.kind].surplus() < 0:
			d.violation, d.reference, d.found = missing, present, absent
			found = append(found, d)
		case theirs == nil && unpaired[d.kind].surplus() > 0 && d.kind != revisionKind:
			d.violation, d.reference, d.found = leaked, absent, present
			found = append(found, d)
		case own != nil && theirs != nil:
			for _, path := range keysOf(own.fields, nil) {
				if got := own.fields[path]; theirs.fields[path] == (value{}) && !got.varies && !fixedAtCreation(own, path) && e.fromSpec(slot, path) {
					d.violation, d.field, d.shown, d.reference, d.found = stale, path, collapse(path, theirs.fields), absent, got.text
					if d.shown != path {
						d.found = present
					}
					found = append(found, d)
				}
			}
		}
	}
	return found
}

func sameConditions(a, b *member) bool {
	return !slices.ContainsFunc(keysOf(a.fields, b.fields), func(path string) bool {
		tells := slices.Contains([]string{".status", ".phase", ".state", ".stage"}, path[strings.LastIndex(path, flat.Step)+len(flat.Step):])
		return flat.InStatus(path) && tells && a.fields[path].text != b.fields[path].text
	})
}

// DropOverlap forgets the checkpoints after one that did not settle. The next step then met unfinished work, and what
// follows depends on timing. It reports whether there was none.
func (t *Trial) DropOverlap() (whole bool) {
	first := slices.IndexFunc(t.checkpoints, func(c checkpoint) bool { return c.families == nil })
	if first >= 0 {
		t.checkpoints = t.checkpoints[:first]
	}
	return first < 0
}
