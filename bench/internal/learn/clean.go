package learn

import (
	"slices"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/state"
)

// Clean is what the trials of a plan with no fault agree on, in the terms of a workload's expectations.
type Clean struct {
	// snapshots has an entry for each checkpoint, which is nil if most trials had not settled.
	snapshots []*snapshot
	// kinds are those that the subject ever makes.
	kinds []string
}

// snapshot is the plan's own objects, and those that the subject made.
type snapshot struct {
	slots map[slot]*occupant
	// made counts the subject's by kind, in the trial that has most.
	made map[string]int
}

type slot struct{ kind, name string }

// occupant is the objects of one slot.
type occupant struct {
	least int
	// replaced is set if one was deleted in this phase.
	made, replaced bool
	fields         map[string]string
	// hidden holds Changed or Unchanged for the fields whose values no expectation can spell out.
	hidden map[string]string
}

// unknown stands for a field's value where objects or trials disagree on it.
const unknown = "\x00"

// revisionKind tells of the past, which a fault may change.
const revisionKind = "ControllerRevision"

// NewClean takes the first checkpoints of some trials.
func NewClean(trials []*Trial, checkpoints int) *Clean {
	c, m := &Clean{snapshots: make([]*snapshot, checkpoints)}, newModel(trials)
	for index := range checkpoints {
		if m.settled(index) {
			c.snapshots[index] = m.snapshot(index)
		}
	}
	c.kinds = slices.DeleteFunc(keysOf(trials[0].madeKinds, nil), func(kind string) bool { return kind == revisionKind })
	c.allowAnySurvivor()
	return c
}

func (m *model) snapshot(index int) *snapshot {
	s := &snapshot{slots: map[slot]*occupant{}, made: map[string]int{}}
	trials := settledAt(index, m.trials)
	for _, t := range trials {
		for kind, count := range t.checkpoints[index].made {
			s.made[kind] = max(s.made[kind], count)
		}
	}
	for object, f := range m.checkpoints[index].families {
		for key, agreed := range f.members {
			if agreed.varies || key != "" && !agreed.made || agreed.kind == revisionKind {
				continue
			}
			seen := sightings{m, trials, index, object, key}
			at, o := slot{agreed.kind, seen.text(func(m *member) value { return m.name })}, seen.occupant(agreed)
			if other := s.slots[at]; other != nil { // Two objects have children with one generated name.
				o = &occupant{least: o.least + other.least, made: true, replaced: o.replaced || other.replaced}
			}
			s.slots[at] = o
		}
	}
	return s
}

// sightings is one member of the model, in each trial that had settled.
type sightings struct {
	model         *model
	trials        []*Trial
	index, object int
	slot          string
}

func (s sightings) in(t *Trial) *family { return t.checkpoints[s.index].families[s.object] }

// text keeps a suffix such as -pgsql that all trials have, since that cannot be random.
func (s sightings) text(of func(*member) value) string {
	v := of(s.in(s.trials[0]).members[s.slot])
	if !slices.ContainsFunc(s.trials, func(t *Trial) bool { return of(s.in(t).members[s.slot]) != v }) {
		return s.named(flat.Like(v.trace, "", v.trace))
	}
	return s.named(v.text)
}

func (s sightings) named(text string) string {
	if s.object == state.None {
		return text
	}
	return strings.ReplaceAll(text, "<name>", s.model.parents[s.object].Name)
}

func (s sightings) occupant(agreed *member) *occupant {
	count, _ := strconv.Atoi(agreed.fields[countField].text)
	o := &occupant{least: max(1, count), made: agreed.made, fields: map[string]string{}, hidden: map[string]string{}}
	o.replaced = slices.ContainsFunc(s.trials, func(t *Trial) bool { return s.in(t).replaced[s.slot] })
	for path, v := range agreed.fields {
		shown := s.named(flat.Show(path))
		if path == countField || !isExpected(path, s.slot == "") {
			continue
		}
		secret := strings.Contains(flat.WithoutDigests(v.text), "[secret]")
		behind := strings.HasSuffix(path, "observedGeneration") && v.text != flat.CurrentGeneration
		if o.fields[shown] = unknown; !v.varies && !secret && !behind && v.text != "<time>" {
			o.fields[shown] = s.text(func(m *member) value { return m.fields[path] })
		}
		switch {
		case o.replaced || count > 1 || !secret && !strings.Contains(v.text, "<hash>"):
		case s.model.moved(s.index, s.object, s.slot, path):
			o.hidden[shown] = history.Changed
		case secret && !slices.ContainsFunc(s.trials, func(t *Trial) bool { return t.moved(s.index, s.object, s.slot, path) }):
			o.hidden[shown] = history.Unchanged
		}
	}
	return o
}

// isExpected picks the fields that are the subject's work, and that say how things stand and not how they came about.
func isExpected(path string, own bool) bool {
	if own {
		return flat.Show(path) == "metadata.finalizers" || flat.InStatus(path) && !strings.HasSuffix(path, ".message") && !strings.HasSuffix(path, ".reason")
	}
	return !flat.InStatus(path) && !strings.Contains(strings.ToLower(path), "generation")
}

// allowAnySurvivor expects nothing of a field that tells the objects of a slot apart at some checkpoint. The subject may
// keep any of them when it scales down, even if every clean trial kept the same one.
func (c *Clean) allowAnySurvivor() {
	settled := slices.DeleteFunc(slices.Clone(c.snapshots), func(s *snapshot) bool { return s == nil })
	for _, crowded := range settled {
		for at, siblings := range crowded.slots {
			for path, value := range siblings.fields {
				if siblings.least < 2 || value != unknown {
					continue
				}
				for _, other := range settled {
					if o := other.slots[at]; o != nil && o.fields != nil {
						o.fields[path] = unknown
					}
				}
			}
		}
	}
}
