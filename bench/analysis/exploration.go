package analysis

import (
	"slices"

	"github.com/reconbench/reconbench/bench/result"
)

// addExploration leaves out what a case shows if the workload shows it too.
func (a *analyzer) addExploration() {
	if a.exploration == nil {
		return
	}
	s, e := a.summary, *a.exploration
	s.Reach, s.Upgrade, s.Exploration = e.Reach, e.Upgrade, &e
	e.Reach, e.Upgrade = nil, nil
	e.Findings = slices.DeleteFunc(e.Findings, func(f result.CaseFinding) bool {
		return a.sides[len(a.sides)-1].learned[f.Name] || f.Kind == "" && slices.ContainsFunc(s.Behaviour, func(c result.BehaviourChange) bool { return c.Name == f.Name })
	})
	for i, f := range e.Findings {
		e.Findings[i].Accepted = f.Acceptable() && a.folder.Run.Gate.Accepts(f.Name)
	}
}

// noteReach doubts a change of which too little ran, an upgrade that did not settle, and a comparison that ended before its search.
func (a *analyzer) noteReach() {
	run := a.folder.Run
	a.noteIf(run.Explores && a.withCauses && a.exploration == nil, result.Caveat{Kind: result.CaveatUnexplored})
	a.noteIf(a.summary.Upgrade != nil && a.summary.Upgrade.Unsettled, result.Caveat{Kind: result.CaveatUncompared, Side: a.sides[1].Name, Patterns: []string{"the upgrade"}})
	if reach := a.summary.Reach; reach != nil && reach.Changed != nil && reach.Changed.Statements > 0 {
		c, least := reach.Changed, run.Gate.Reach
		if least == nil {
			a.noteIf(c.Reached == 0, result.Caveat{Kind: result.CaveatUnreached})
		} else {
			a.noteIf(float64(c.Reached) < *least*float64(c.Statements)-1e-9, result.Caveat{Kind: result.CaveatUnreached, Amount: *least})
		}
	}
}
