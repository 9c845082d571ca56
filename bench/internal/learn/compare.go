package learn

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/flat"
	"github.com/reconbench/reconbench/internal/lists"
)

// fewTrials is the number below which trials cannot show what varies by chance.
const fewTrials = 3

// Found is what was learned of a side.
type Found struct {
	// Violations has an entry for each trial, with Phase and Learned filled in.
	Violations [][]result.Violation
	Behaviour  []result.BehaviourChange
}

// Alone returns, for each side, the violations that it shows with no reference. One that every trial of some side
// shows counts on all sides, so that a race which they share does not set one apart.
func Alone(sides ...[]*Trial) []Found {
	if variesSeed(slices.Concat(sides...)) {
		return aloneBySeed(sides)
	}
	groups, steady := make([][]*group, len(sides)), map[groupKey]bool{}
	for i, side := range sides {
		groups[i] = gather(side, (*Trial).alone)
		for _, g := range groups[i] {
			steady[g.groupKey] = steady[g.groupKey] || len(g.steady()) > 0
		}
	}
	found := make([]Found, len(sides))
	for i, side := range sides {
		found[i].Violations = make([][]result.Violation, len(side))
		for _, g := range groups[i] {
			if steady[g.groupKey] {
				found[i].add(g, expectedAlone)
			}
		}
	}
	return found
}

func expectedAlone(d difference) string {
	if d.violation == leaked {
		return "it is gone with the object that it was made for"
	}
	want, got := excerpts(d.reference, d.found)
	return fmt.Sprintf("%s is %s, as on an object created with the same spec, not %s", flat.Show(d.shown), want, got)
}

// Uncompared returns the phases at which every trial of the reference has a state to compare, and no trial of a side.
// If no phase with an operation can be compared, it returns all of those.
func Uncompared(reference, side []*Trial) []string {
	if len(reference) == 0 || len(side) == 0 {
		return nil
	}
	var lost, loaded []string
	compared, first := false, reference[0].record
	for index, p := range first.Phases {
		theirs, own := len(settledAt(index, reference)), len(settledAt(index, side))
		if theirs == len(reference) && own == 0 {
			lost = append(lost, p.Name)
		}
		if !p.Down && slices.ContainsFunc(first.Operations, func(o result.Operation) bool { return o.Phase == p.Name }) {
			loaded, compared = append(loaded, p.Name), compared || 2*theirs > len(reference) && own > 0
		}
	}
	if !compared {
		return loaded
	}
	return lost
}

// Compare holds a side to the reference, which has a name.
func Compare(reference, side []*Trial, name string) Found {
	return compare(reference, side, name, false)
}

// Mended holds the reference to a side, in the matters in which only one of two sides can be right.
func Mended(reference, side []*Trial, name string) Found {
	return Found{Violations: compare(side, reference, name, true).Violations}
}

func compare(reference, side []*Trial, name string, onlyOneWay bool) Found {
	found := Found{Violations: make([][]result.Violation, len(side))}
	if len(reference) == 0 || len(side) == 0 {
		return found
	}
	if variesSeed(slices.Concat(reference, side)) {
		return compareBySeed(reference, side, name, onlyOneWay)
	}
	m := newModel(reference)
	few := min(len(reference), len(side)) < fewTrials
	groups := gather(side, func(t *Trial) []difference {
		return slices.DeleteFunc(m.differences(t), func(d difference) bool { return onlyOneWay && !d.oneWay })
	})
	named := map[string]bool{}
	for _, g := range groups {
		if g.violation != "" && g.beyondChance(m, few) {
			named[g.name] = true
			found.add(g, func(d difference) string { return expected(d, name) })
		}
	}
	for _, g := range groups {
		if change, steady := g.behaviour(m, few); steady && !named[g.name] {
			named[g.name] = true
			found.Behaviour = append(found.Behaviour, change)
		}
	}
	return found
}

func expected(d difference, reference string) string {
	switch d.violation {
	case missing:
		return "it exists, as on " + reference
	case leaked:
		return "it is gone, as on " + reference
	case stuck:
		return "it is gone once deleted"
	case destroyed:
		return "it is kept, as on " + reference
	}
	if d.violation == broken && d.slot != "" {
		return "it works, as on " + reference + ", but " + d.found
	}
	want, got := excerpts(d.reference, d.found)
	return fmt.Sprintf("%s is %s, as on %s, not %s", flat.Show(d.shown), want, reference, got)
}

// group is the differences of one name and kind at one checkpoint, over a side's trials.
type group struct {
	groupKey
	side []*Trial
	// byTrial has one difference for each object.
	byTrial [][]difference
}

type groupKey struct {
	index           int
	violation, name string
}

func gather(side []*Trial, find func(*Trial) []difference) []*group {
	var groups []*group
	byKey := map[groupKey]*group{}
	for i, t := range side {
		for _, d := range find(t) {
			key := groupKey{d.index, d.violation, d.name()}
			g := byKey[key]
			if g == nil {
				g = &group{groupKey: key, side: side, byTrial: make([][]difference, len(side))}
				byKey[key], groups = g, append(groups, g)
			}
			if own := g.byTrial[i]; len(own) == 0 || own[len(own)-1].object != d.object {
				g.byTrial[i] = append(own, d)
			}
		}
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Or(a.index-b.index, cmp.Compare(a.name, b.name)) })
	return groups
}

// steady returns the differences of the objects that differ in every trial that settled, as the first of those has them.
func (g *group) steady() []difference {
	var settled [][]difference
	trials := map[int]int{}
	for i, own := range g.byTrial {
		if g.side[i].settled(g.index) {
			settled = append(settled, own)
		}
		for _, d := range own {
			trials[d.object]++
		}
	}
	return lists.Filter(slices.Concat(lists.First(settled, 1)...), func(d difference) bool { return trials[d.object] == len(settled) })
}

// trialsWith counts the trials in which at least some objects differ.
func (g *group) trialsWith(objects int) int {
	return len(lists.Filter(g.byTrial, func(own []difference) bool { return len(own) >= objects }))
}

// beyondChance asks more of a topic on which the reference varies too, since its trials may agree by luck.
func (g *group) beyondChance(m *model, few bool) bool {
	const many = 5
	all, trials := slices.Concat(g.byTrial...), g.trialsWith(1)
	switch about := all[0].matter(); {
	case few && all[0].mayBeTiming():
		return false
	case few && len(all) == 1 && all[0].peers >= fewTrials:
		return false // One object among several that were updated alike may have lost a race.
	case m.varying[about] > 0:
		return len(g.steady()) > m.varying[about] || !few && g.trialsWith(2) >= 2 && g.trialsWith(2*m.dissent(about)+2) >= 2
	}
	return trials == len(g.side) || g.trialsWith(many) > 0 || trials >= 2 && len(all) > many || trials >= fewTrials && 2*trials >= len(g.side)
}

// add gives each object one violation at a checkpoint for each name.
func (f *Found) add(g *group, expected func(difference) string) {
	for i, own := range g.byTrial {
		t := g.side[i]
		for _, d := range own {
			f.Violations[i] = append(f.Violations[i], result.Violation{
				Phase: t.record.Phases[d.index].Name, Kind: d.violation, Object: t.describe(d.object, d.slot, d.kind), Expected: expected(d), Learned: g.name,
				Resource: d.kind, Field: flat.Show(d.shown),
			})
		}
	}
}
