package analysis

import (
	"slices"

	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// findLostHandler notes a side that has the reference's controllers and watches, but passes the events of fewer watches
// on. Each handler has goroutines of its own, so this shows a lost Owns where no log names its kind.
func (a *analyzer) findLostHandler(side *side) {
	fewer := func(metric, phase string) bool {
		shift, _ := side.shift(a.reference, metric, phase)
		return shift <= -1
	}
	lost := slices.ContainsFunc(a.folder.Run.Workload.Phases, func(phase string) bool {
		return fewer("goroutines/listener", phase) && !fewer("goroutines/controller", phase) && !fewer(measure.Watches, phase)
	})
	if lost && a.folder.Run.Workload.Learned && !learn.LogsTell(a.log(a.reference.records[0]), a.log(side.records[0])) {
		side.behaviour = append(side.behaviour, result.BehaviourChange{
			Phase: result.AllPhases, Name: result.VerbReact + " events", Verb: result.VerbReact,
			Example: result.Example{Reference: "followed", Value: "ignored"},
		})
	}
}
