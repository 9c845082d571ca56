package learn

import (
	"cmp"
	"maps"
	"slices"

	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/lists"
)

// model is what the reference's trials agree on, in the form of one trial.
type model struct {
	*Trial
	trials []*Trial
	// varying is the most objects, at any one checkpoint, in which the trials disagree on a topic.
	varying map[topic]int
	// followers are the fields that changed after an update of their parent, with every value that they had, and
	// the specs that they had it for.
	followers map[topic]map[string]map[string]bool
	// dissents is computed lazily: it compares each trial with all the others.
	dissents map[topic]int
}

// topic is a field of a kind of object. With no field, it is whether the object is there.
type topic struct{ kind, field string }

func topicsOf[V any](m map[topic]V) []topic {
	return slices.SortedFunc(maps.Keys(m), func(a, b topic) int { return cmp.Compare(a.kind+a.field, b.kind+b.field) })
}

func newModel(trials []*Trial) *model {
	first := trials[0]
	m := &model{Trial: &Trial{key: first.key, parents: first.parents}, trials: trials, varying: map[topic]int{}, followers: map[topic]map[string]map[string]bool{}}
	for index := range first.checkpoints {
		m.checkpoints = append(m.checkpoints, m.merge(index))
	}
	m.findFollowers()
	return m
}

// merge needs most trials to have settled.
func (m *model) merge(index int) checkpoint {
	settled := lists.Map(settledAt(index, m.trials), func(t *Trial) checkpoint { return t.checkpoints[index] })
	if 2*len(settled) <= len(m.trials) {
		return checkpoint{}
	}
	merged, varying := checkpoint{families: map[int]*family{}, anyUpdate: settled[0].anyUpdate}, map[topic]int{}
	for object, first := range settled[0].families {
		f := &family{members: maps.Clone(first.members), driven: first.driven}
		f.undone, f.effects, f.defects = maps.Clone(f.undone), maps.Clone(first.effects), maps.Clone(first.defects)
		for _, c := range settled[1:] {
			if other := c.families[object]; other != nil {
				f.agree(other)
			}
		}
		merged.families[object] = f
		for slot, member := range f.members {
			if member.varies {
				varying[topic{slot, ""}]++
			}
			for path, v := range member.fields {
				if v.varies {
					varying[topic{member.kind, path}]++
				}
			}
		}
	}
	merged.effects = countEffects(merged.families)
	for about, n := range varying {
		m.varying[about] = max(m.varying[about], n)
	}
	return merged
}

// agree marks what another trial's family does not share. Members are copied first, since trials share them.
func (f *family) agree(other *family) {
	maps.DeleteFunc(f.undone, func(e topic, undone bool) bool { return other.undone[e] != undone })
	for e, slot := range other.effects {
		f.effects = lists.With(f.effects, e, slot)
	}
	for about, d := range other.defects {
		f.defects = lists.With(f.defects, about, d)
	}
	for _, slot := range keysOf(f.members, other.members) {
		own, theirs := f.members[slot], other.members[slot]
		switch {
		case own == nil:
			f.members = lists.With(f.members, slot, &member{kind: theirs.kind, varies: true})
		case theirs == nil || own.varies || own.deleting != theirs.deleting:
			f.members[slot] = &member{kind: own.kind, varies: true}
		case !maps.EqualFunc(own.fields, theirs.fields, sameText):
			merged := *own
			merged.fields, f.members[slot] = maps.Clone(own.fields), &merged
			for _, path := range keysOf(own.fields, theirs.fields) {
				switch a, b := own.fields[path], theirs.fields[path]; {
				case sameText(a, b):
				case sameButDigests(a, b):
					merged.fields[path] = value{text: flat.WithoutDigests(a.text)}
				default:
					merged.fields[path] = value{varies: true}
				}
			}
		}
	}
}

func sameText(a, b value) bool { return a.text == b.text && a.varies == b.varies }

// sameButDigests allows for secrets that are random, or whose digests have the keys of different shards.
func sameButDigests(a, b value) bool {
	return a.varies == b.varies && flat.WithoutDigests(a.text) == flat.WithoutDigests(b.text)
}

func (m *model) findFollowers() {
	m.eachMember(func(index, object int, slot string, now *member) {
		f, before := m.checkpoints[index].families[object], m.before(index, object).member(slot)
		if !f.updated || before == nil {
			return
		}
		for path, v := range now.fields {
			if was := before.fields[path]; !v.varies && !was.varies && v.text != was.text {
				m.followers[topic{now.kind, path}] = map[string]map[string]bool{}
			}
		}
	})
	m.eachMember(func(index, object int, _ string, now *member) {
		f, spec := m.checkpoints[index].families[object], ""
		for path, v := range now.fields {
			if values := m.followers[topic{now.kind, path}]; values != nil && f.members[""] != nil {
				if spec == "" {
					spec = m.specOf(object, f)
				}
				values[v.text] = lists.With(values[v.text], spec, true)
			}
		}
	})
}

// belongsToAnotherSpec reports whether the reference has a value in a field that follows updates, but never for what this
// object asks for.
func (m *model) belongsToAnotherSpec(about topic, text string, object int, f *family) bool {
	specs := m.followers[about][text]
	return specs != nil && f.members[""] != nil && !specs[m.specOf(object, f)]
}

func (m *model) eachMember(visit func(index, object int, slot string, now *member)) {
	for index, c := range m.checkpoints {
		for object, f := range c.families {
			for slot, now := range f.members {
				visit(index, object, slot, now)
			}
		}
	}
}

// moved reports whether a field changed before a checkpoint in every trial. A hash counts, though its value is masked.
func (m *model) moved(index, object int, slot, path string) bool {
	return !slices.ContainsFunc(m.trials, func(t *Trial) bool {
		return t.settled(index) && !t.moved(index, object, slot, path)
	})
}

func (t *Trial) moved(index, object int, slot, path string) bool {
	now, before := t.checkpoints[index].families[object].member(slot), t.before(index, object).member(slot)
	if now == nil || before == nil {
		return false
	}
	a, b := before.fields[path], now.fields[path]
	return a.text != b.text || now.uid == before.uid && a.trace != b.trace
}

// dissent is the most objects in which one trial of the reference departs from all its others, at any checkpoint.
func (m *model) dissent(about topic) int {
	if m.dissents != nil {
		return m.dissents[about]
	}
	type key struct {
		index int
		topic
	}
	m.dissents = map[topic]int{}
	for i, t := range m.trials {
		counts := map[key]int{}
		for _, d := range newModel(slices.Delete(slices.Clone(m.trials), i, i+1)).differences(t) {
			at := key{d.index, d.matter()}
			counts[at]++
			m.dissents[at.topic] = max(m.dissents[at.topic], counts[at])
		}
	}
	return m.dissents[about]
}
