package learn

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/state"
)

// difference is where one trial departs from the model.
type difference struct {
	index, object int
	slot          string
	// topic is as the model knows it. shown is its field as a report names it, which may be a whole part.
	topic
	shown string
	// violation is the kind, or empty if it is not known to be wrong.
	violation string
	// effect is set for what a takeover did, unless that is a violation.
	effect string
	// oneWay is set if it would be no violation with the sides swapped.
	oneWay bool
	// peers counts the other objects of its set that were updated in the phase in which it arose.
	peers int
	// renamed is set for a child that one side lacks, if both have as many of its kind. Its values are then the two
	// names, unless the kind has children with random ones.
	renamed          bool
	reference, found string
}

// name is what a gate accepts it by.
func (d difference) name() string {
	return strings.TrimSpace(d.effect + " " + d.kind + " " + flat.Show(d.shown))
}

// matter is the topic by which chance is judged. Whether a child is there goes by its slot, so that one with a random
// name does not hide the others of its kind.
func (d difference) matter() topic {
	if d.field == "" {
		return topic{kind: d.slot}
	}
	return d.topic
}

// The values of a difference that are no field's text.
const (
	absent  = "absent"
	present = "present"
)

// differ holds one trial to a model.
type differ struct {
	model *model
	*Trial
	found []difference
	// wrong and was hold the violations of this checkpoint and the last. One lasts while the difference does.
	wrong, was map[place]difference
	// updated counts the objects that were updated before this checkpoint.
	updated map[*history.Set]int
}

type place struct {
	object     int
	slot, path string
}

// pair is a family on the reference and on the side, at a checkpoint and at the one before.
type pair struct {
	index, object                int
	reference, own               *family
	referenceBefore, ownBefore   *family
	anyUpdate, comparableDigests bool
}

func (m *model) differences(t *Trial) []difference {
	d := differ{model: m, Trial: t}
	sameKey := !slices.ContainsFunc(m.trials, func(other *Trial) bool { return other.key != t.key })
	for index, c := range t.checkpoints[:min(len(t.checkpoints), len(m.checkpoints))] {
		reference := m.checkpoints[index]
		if c.families == nil || reference.families == nil {
			continue
		}
		d.was, d.wrong, d.updated = d.wrong, map[place]difference{}, map[*history.Set]int{}
		for object, f := range c.families {
			if f.updated {
				d.updated[t.parents[object].set]++
			}
		}
		for _, object := range keysOf(c.families, nil) {
			if reference.families[object] != nil {
				d.family(pair{index, object, reference.families[object], c.families[object], m.before(index, object), t.before(index, object), c.anyUpdate, sameKey})
			}
		}
	}
	return d.found
}

func (d *differ) family(p pair) {
	theirs, own := p.reference.members[""], p.own.members[""]
	if theirs != nil && (theirs.varies || theirs.deleting) || own != nil && own.deleting {
		return // A parent that is stuck is reported without a reference, and explains its children.
	}
	unpaired := unpairedOf(p.reference, p.own)
	for _, slot := range keysOf(p.reference.members, p.own.members) {
		switch theirs, own := p.reference.members[slot], p.own.members[slot]; {
		case theirs != nil && theirs.varies:
		case own == nil:
			d.lacking(p, slot, theirs, unpaired[theirs.kind])
		case theirs == nil:
			d.extra(p, slot, own, unpaired[own.kind])
		default:
			d.fields(p, slot, theirs, own)
		}
	}
	d.effects(p)
	d.defects(p)
	for _, e := range topicsOf(p.reference.undone) {
		if undone, edited := p.own.undone[e]; p.reference.undone[e] && edited && !undone {
			shown := flat.WithoutName(e.field, d.parents[p.object].Name)
			d.add(p, difference{slot: e.kind, topic: e, shown: shown, violation: stale, oneWay: true, reference: "restored after an edit", found: "left as edited"})
		}
	}
}

// lacking judges a member that only the reference has.
func (d *differ) lacking(p pair, slot string, theirs *member, u unpaired) {
	found := difference{slot: slot, topic: topic{kind: theirs.kind}, reference: present, found: absent}
	u.noteRename(&found)
	had, referenceHad := p.ownBefore.member(slot) != nil, p.referenceBefore.member(slot) != nil
	switch {
	case slot == "" || p.object == state.None || !theirs.made || p.reference.members[""] == nil:
	case u.surplus() >= 0: // It has another name.
	case had && (p.own.lost[theirs.kind] || !p.own.removed[slot]):
		found.violation, found.oneWay = missing, true
	case p.own.lost[theirs.kind], p.own.updated && !p.own.created && !referenceHad && p.referenceBefore.member("") != nil:
		found.violation = missing
	case theirs.link != state.ByRequest && p.own.members[""] != nil && !p.own.hasChildren():
		found.violation = missing
	}
	d.add(p, found)
}

// unpaired is the slots of one kind of child that only one of two families has, in order.
type unpaired struct {
	lacking, extra []string
	// varies is set if the reference has one of the kind in only some trials.
	varies bool
}

func unpairedOf(reference, side *family) (byKind map[string]unpaired) {
	for _, slot := range keysOf(reference.members, side.members) {
		theirs, own := reference.members[slot], side.members[slot]
		kind := cmp.Or(theirs, own).kind
		u := byKind[kind]
		switch {
		case slot == "" || theirs != nil && own != nil && !theirs.varies:
			continue
		case own == nil:
			u.lacking = append(u.lacking, slot)
		case theirs == nil:
			u.extra = append(u.extra, slot)
		}
		u.varies = u.varies || theirs != nil && theirs.varies
		byKind = lists.With(byKind, kind, u)
	}
	return byKind
}

// surplus is how many more of the kind the side has.
func (u unpaired) surplus() int { return len(u.extra) - len(u.lacking) }

// noteRename pairs a child that one side lacks with the one that it has in its place, in the order of their names.
func (u unpaired) noteRename(found *difference) {
	if found.renamed = found.slot != "" && u.surplus() == 0; found.renamed && !u.varies {
		i, lacks := slices.BinarySearch(u.lacking, found.slot)
		if !lacks {
			i, _ = slices.BinarySearch(u.extra, found.slot)
		}
		found.reference, found.found = "named"+strings.TrimPrefix(u.lacking[i], found.kind), "named"+strings.TrimPrefix(u.extra[i], found.kind)
	}
}

// extra judges a member that only the side has.
func (d *differ) extra(p pair, slot string, own *member, u unpaired) {
	if u.varies {
		return // It may be that one, by another random name.
	}
	found := difference{slot: slot, topic: topic{kind: own.kind}, reference: absent, found: present}
	u.noteRename(&found)
	switch {
	case slot == "" || p.object == state.None || !own.made:
	case own.deleting:
		found.violation, found.oneWay = stuck, true
	case u.surplus() <= 0:
	case p.own.members[""] == nil && p.reference.members[""] == nil:
		found.violation, found.oneWay = leaked, p.referenceBefore.member(slot) != nil && !holdsData(own.kind)
	case p.own.updated && p.referenceBefore.member(slot) != nil && p.ownBefore.member(slot) != nil:
		found.violation = leaked
	}
	d.add(p, found)
}

func (d *differ) fields(p pair, slot string, theirs, own *member) {
	if own.deleting && !theirs.deleting && slot != "" {
		d.add(p, difference{slot: slot, topic: topic{kind: own.kind}, violation: stuck, oneWay: true, reference: present, found: "being deleted"})
		return
	}
	if maps.Equal(theirs.fields, own.fields) {
		return
	}
	for _, path := range keysOf(theirs.fields, own.fields) {
		want, got := theirs.fields[path], own.fields[path]
		if want == got || want.varies || got.varies {
			continue
		}
		hidden := want.text == got.text || sameButDigests(want, got) && (!p.comparableDigests || !flat.HasDigest(want.text))
		found := difference{slot: slot, topic: topic{own.kind, path}, shown: path, reference: cmp.Or(want.text, absent), found: cmp.Or(got.text, absent)}
		if d.judgeField(p, &found, hidden); found.fails() && !p.own.tampered {
			found.violation, found.oneWay = broken, false
		}
		switch {
		case hidden && found.violation == "":
			continue
		case hidden:
			found.reference, found.found = "changed", "unchanged"
		case got.text == "":
			if found.shown = collapse(path, own.fields); found.shown != path {
				found.reference = present
			}
		case want.text == "":
			if found.shown = collapse(path, theirs.fields); found.shown != path {
				found.found = present
			}
		}
		d.add(p, found)
	}
}

// judgeField finds a field stale if it follows updates on the reference and not on the side. Of one whose values are
// hidden, it is known only whether they changed.
func (d *differ) judgeField(p pair, found *difference, hidden bool) {
	slot, path := found.slot, found.field
	theirs, own := p.referenceBefore.member(slot), p.ownBefore.member(slot)
	if theirs == nil || own == nil || p.own.created || p.object == state.None || slot == "" && strings.HasPrefix(path, flat.Step+".spec") {
		return // An object's own spec is the workload's, with the defaults of its CRD.
	}
	agreed := sameButDigests(theirs.fields[path], own.fields[path])
	left := !d.moved(p.index, p.object, slot, path) && d.model.moved(p.index, p.object, slot, path)
	switch {
	case left && (p.own.updated && (agreed || !strings.HasSuffix(path, ".message")) || p.anyUpdate && agreed && !flat.InStatus(path)):
		// A field that only the reference sets on an update may be the reference's own mistake.
		found.violation, found.oneWay = stale, agreed && !hidden && own.fields[path].text != ""
	case !hidden && agreed && p.own.updated && d.model.belongsToAnotherSpec(found.topic, found.found, p.object, p.reference):
		found.violation = stale // It followed some updates, and holds the value of an earlier one.
	}
}

// add leaves to the written rules what they speak of.
func (d *differ) add(p pair, found difference) {
	found.index, found.object = p.index, p.object
	if p.own.updated {
		found.peers = d.updated[d.parents[p.object].set] - 1
	}
	at := place{p.object, found.slot, found.field}
	if earlier, lasts := d.was[at]; lasts && found.violation == "" {
		found.violation, found.oneWay, found.peers = earlier.violation, earlier.oneWay, earlier.peers
	}
	if d.reported(found) || slices.ContainsFunc(d.model.trials, func(t *Trial) bool { return t.reported(found) }) {
		return
	}
	if d.ruled(found) {
		found.violation = ""
	}
	if found.violation != "" {
		d.wrong[at] = found
	}
	d.found = append(d.found, found)
}

// reported reports whether a written rule has found fault with the same object.
func (t *Trial) reported(d difference) bool {
	return t.faulted[fault{d.index, t.describe(d.object, d.slot, d.kind)}]
}

// ruled reports whether a written rule says what is right in the matter.
func (t *Trial) ruled(d difference) bool {
	if d.object == state.None {
		return false
	}
	set := t.parents[d.object].set
	if d.slot == "" {
		// That the status has caught up says nothing of what is in it.
		return slices.ContainsFunc(set.Rules, func(rule history.Expression) bool { return !strings.Contains(rule.Source, "observedGeneration") })
	}
	for _, child := range set.Children {
		saysWhen := child.Required == nil || child.Required.Source != "false" || child.Allowed != nil
		if child.Kind == d.kind && (len(child.Rules) > 0 || d.field == "" && saysWhen) {
			return true
		}
	}
	return false
}
