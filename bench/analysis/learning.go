package analysis

import (
	"bytes"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/caches"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/parallel"
	"github.com/reconbench/reconbench/internal/state"
)

// learn adds the violations that need no rule to each side's records, and finds its behaviour changes.
func (a *analyzer) learn() error {
	if !a.folder.Run.Workload.Learned {
		return nil
	}
	for _, side := range a.sides {
		if err := a.readHistories(side); err != nil {
			return err
		}
		a.lacksHistory = a.lacksHistory || len(side.histories) < len(side.records)
	}
	if a.lacksHistory {
		return nil // What is learned of some sides only would set them apart.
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
	return nil
}

// readHistories leaves a side with none unless every trial has one.
func (a *analyzer) readHistories(side *side) error {
	trackers := lists.Map(side.records, caches.NewTracker)
	histories, err := parallel.Map(side.records, func(i int, record result.Trial) (t *learn.Trial, err error) {
		data, err := a.folder.ReadCapture(record, result.HistoryFile)
		if err == nil {
			t, err = learn.Read(bytes.NewReader(data), record, func(e history.Event, _ *state.State) { trackers[i].Apply(e) })
		}
		return t, a.historyError(record, err)
	})
	if err == nil && !slices.Contains(histories, nil) {
		side.histories, side.caches = histories, trackers
	}
	return err
}

// addLearned adds violations, by trial, to copies of the records. Those that the gate accepts become behaviour changes.
func (a *analyzer) addLearned(side *side, found [][]result.Violation) {
	for i, violations := range found {
		phases := slices.Clone(side.records[i].Phases)
		side.records[i].Phases = phases
		for _, v := range violations {
			side.learned[v.Learned] = true
			if a.folder.Run.Gate.Accepts(v.Learned) {
				a.accept(side, v, violations)
				continue
			}
			p := &phases[slices.IndexFunc(phases, func(p result.Phase) bool { return p.Name == v.Phase })]
			known := func(o result.Violation) bool {
				return o.Object == v.Object && o.Kind == v.Kind && o.Learned == v.Learned
			}
			if v.Phase = ""; !slices.ContainsFunc(p.Violations, known) {
				p.Violations = append(slices.Clip(p.Violations), v)
			}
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
		for i, change := range side.behaviour {
			if !slices.ContainsFunc(side.behaviour[:i], func(c result.BehaviourChange) bool { return c.Name == change.Name }) {
				change.Side, change.Accepted = side.Name, a.folder.Run.Gate.Accepts(change.Name)
				all = append(all, change)
			}
		}
	}
	return all
}
