package learn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
)

// fewTrials is the number below which trials cannot show what varies by chance.
const fewTrials = 3

// Found is what was learned of a side.
type Found struct {
	// Violations has an entry for each trial, with Phase and Learned filled in.
	Violations [][]result.Violation
	Behaviour  []result.BehaviourChange
}

// Alone returns the violations that every trial of a side shows with no reference.
func Alone(side []*Trial) Found {
	found := Found{Violations: make([][]result.Violation, len(side))}
	for _, g := range gather(side, (*Trial).alone) {
		if g.steadyObjects() > 0 {
			found.add(g, func(d difference) string {
				if d.violation == leaked {
					return "it is gone with the object that it was made for"
				}
				return fmt.Sprintf("%s is %s, as on an object created with the same spec, not %s", show(d.shown), d.reference, d.found)
			})
		}
	}
	return found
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
	}
	want, got := excerpts(d.reference, d.found)
	return fmt.Sprintf("%s is %s, as on %s, not %s", show(d.shown), want, reference, got)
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
			key := groupKey{d.index, d.violation, strings.TrimSpace(d.kind + " " + show(d.shown))}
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

// steady returns the differences of the objects that differ in every trial that settled.
func (g *group) steady() []difference {
	var kept []difference
	first := true
	for i, own := range g.byTrial {
		switch t := g.side[i]; {
		case g.index >= len(t.checkpoints) || t.checkpoints[g.index].families == nil:
		case first:
			kept, first = slices.Clone(own), false
		default:
			kept = slices.DeleteFunc(kept, func(d difference) bool {
				return !slices.ContainsFunc(own, func(other difference) bool { return other.object == d.object })
			})
		}
	}
	return kept
}

func (g *group) steadyObjects() int { return len(g.steady()) }

// beyondChance asks more of a topic on which the reference varies too, since its trials may agree by luck.
func (g *group) beyondChance(m *model, few bool) bool {
	all := slices.Concat(g.byTrial...)
	trials := len(slices.DeleteFunc(slices.Clone(g.byTrial), func(own []difference) bool { return len(own) == 0 }))
	switch varying := m.varying[all[0].topic]; {
	case few && inStatus(all[0].field):
		return false // A status often depends on the order of events.
	case varying > 0:
		return g.steadyObjects() > varying
	}
	return trials == len(g.side) || trials >= 2 && len(all) >= 6 || trials >= fewTrials && 2*trials >= len(g.side)
}

// add gives each object one violation at a checkpoint for each name.
func (f *Found) add(g *group, expected func(difference) string) {
	for i, own := range g.byTrial {
		t := g.side[i]
		for _, d := range own {
			f.Violations[i] = append(f.Violations[i], result.Violation{
				Phase: t.record.Phases[d.index].Name, Kind: d.violation, Object: t.describe(d.object, d.slot, d.kind), Expected: expected(d), Learned: g.name,
			})
		}
	}
}
