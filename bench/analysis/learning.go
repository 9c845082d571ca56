package analysis

import (
	"slices"

	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// learn adds the violations that need no rule to each side's records, and finds its behaviour changes.
func (a *analyzer) learn() {
	if !a.folder.Run.Workload.Learned {
		return
	}
	for _, side := range a.sides {
		side.histories = lists.Map(side.records, func(t result.Trial) *learn.Trial { return a.readings[t.Dir].states })
		if slices.Contains(side.histories, nil) {
			side.histories, a.lacksHistory = nil, true
		}
	}
	if a.lacksHistory {
		return // What is learned of some sides only would set them apart.
	}
	histories := lists.Map(a.sides, func(s *side) []*learn.Trial { return s.histories })
	reference, alone := a.sides[0], learn.Alone(histories...)
	for i, side := range a.sides {
		a.addLearned(side, alone[i].Violations)
		if side == reference {
			continue
		}
		found := learn.Compare(reference.histories, side.histories, reference.Name)
		side.behaviour = slices.Concat(side.behaviour, found.Behaviour, learn.Vanished(reference.records, side.records))
		a.addLearned(side, found.Violations)
		if len(reference.records) > 0 && len(side.records) > 0 {
			side.behaviour = append(side.behaviour, learn.Ignored(a.log(reference.records[0]), a.log(side.records[0]), side.histories[0])...)
		}
	}
	// With more sides, one's word against the reference would count for all.
	if len(a.sides) == 2 {
		side := a.sides[1]
		fixed := learn.Mended(reference.histories, side.histories, side.Name).Violations
		for i := range fixed {
			fixed[i] = slices.DeleteFunc(fixed[i], func(v result.Violation) bool { return side.learned[v.Learned] })
		}
		a.addLearned(reference, fixed)
	}
}

// addLearned adds violations, by trial, to copies of the records. Those that the gate accepts become behaviour changes.
func (a *analyzer) addLearned(side *side, found [][]result.Violation) {
	for i, violations := range found {
		side.records[i].Phases = slices.Clone(side.records[i].Phases)
		for j, p := range side.records[i].Phases {
			all, known := slices.Clone(p.Violations), map[[3]string]bool{}
			for _, v := range all {
				known[[3]string{v.Object, v.Kind, v.Learned}] = true
			}
			for _, v := range lists.Filter(violations, func(v result.Violation) bool { return v.Phase == p.Name }) {
				side.learned[v.Learned] = true
				if key := [3]string{v.Object, v.Kind, v.Learned}; a.folder.Run.Gate.Accepts(v.Learned) {
					a.accept(side, v, violations)
				} else if v.Phase = ""; !known[key] {
					all, known[key] = append(all, v), true
				}
			}
			side.records[i].Phases[j].Violations = all
		}
	}
}

// reactsToLess reports whether a side ignores a kind of child that the reference follows, and the gate does not accept that.
func (a *analyzer) reactsToLess(side *side) bool {
	return slices.ContainsFunc(side.behaviour, func(c result.BehaviourChange) bool {
		return c.Verb == result.VerbReact && !a.folder.Run.Gate.Accepts(c.Name)
	})
}

// accept keeps an accepted violation in sight.
func (a *analyzer) accept(side *side, v result.Violation, ofTrial []result.Violation) {
	if side == a.sides[0] || slices.ContainsFunc(side.behaviour, func(c result.BehaviourChange) bool { return c.Name == v.Learned }) {
		return
	}
	change := result.BehaviourChange{Phase: v.Phase, Name: v.Learned, Example: result.Example{Object: v.Object, Reference: "in order", Value: v.Kind}}
	change.Resource, change.Field = v.Resource, v.Field
	change.Objects = len(lists.Filter(ofTrial, func(other result.Violation) bool { return other.Phase == v.Phase && other.Learned == v.Learned }))
	side.behaviour = append(side.behaviour, change)
}

func (a *analyzer) behaviour() []result.BehaviourChange {
	all := []result.BehaviourChange{}
	for _, side := range a.sides {
		for _, same := range lists.GroupBy(side.behaviour, func(c result.BehaviourChange) string { return c.Name }) {
			same[0].Side, same[0].Accepted = side.Name, a.folder.Run.Gate.Accepts(same[0].Name)
			all = append(all, same[0])
		}
	}
	return all
}
