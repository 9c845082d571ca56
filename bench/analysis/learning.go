package analysis

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/reconbench/reconbench/bench/internal/caches"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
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
	}
	var histories [][]*learn.Trial
	for _, side := range a.sides {
		if len(side.histories) < len(side.records) {
			a.lacksHistory = true
			return nil // What is learned of some sides only would set them apart.
		}
		histories = append(histories, side.histories)
	}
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
			before, _ := a.folder.ReadCapture(reference.records[0], result.LogFile) // A trial without one shows nothing.
			after, _ := a.folder.ReadCapture(side.records[0], result.LogFile)
			side.behaviour = append(side.behaviour, learn.Ignored(before, after, side.histories[0])...)
		}
	}
	// With more sides, one's word against the reference would count for all.
	if len(a.sides) == 2 {
		side := a.sides[1]
		mended := learn.Mended(reference.histories, side.histories, side.Name).Violations
		for i := range mended {
			mended[i] = slices.DeleteFunc(mended[i], func(v result.Violation) bool { return side.learned[v.Learned] })
		}
		a.addLearned(reference, mended)
	}
	return nil
}

// readHistories leaves a side with none unless every trial has one.
func (a *analyzer) readHistories(side *side) error {
	histories, errs := make([]*learn.Trial, len(side.records)), make([]error, len(side.records))
	trackers := make([]*caches.Tracker, len(side.records))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, record := range side.records {
		group.Go(func() error {
			data, err := a.folder.ReadCapture(record, result.HistoryFile)
			if err == nil {
				trackers[i] = caches.NewTracker(record)
				histories[i], err = learn.Read(bytes.NewReader(data), record, func(e history.Event, _ *state.State) { trackers[i].Apply(e) })
			}
			if err != nil {
				errs[i] = fmt.Errorf("learning from %s: %w", path.Join(a.folder.Dir, record.Dir, result.HistoryFile), err)
			}
			return errs[i]
		})
	}
	if group.Wait() == nil {
		side.histories, side.caches = histories, trackers
	} else if err := cmp.Or(errs...); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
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
	for _, other := range ofTrial {
		if other.Phase == v.Phase && other.Learned == v.Learned {
			change.Objects++
		}
	}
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
