package hunt

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
)

// runawayPhase is the first in which the subject loops with many writes, or was ended for that. It is -1 if there is none.
func (o *observation) runawayPhase() int {
	const manyWrites = 20
	i := slices.IndexFunc(o.phases, func(p *observed) bool { return p.loop != nil && len(p.writes) >= manyWrites })
	if i < 0 && o.trial.Runaway != nil {
		return len(o.trial.Phases)
	}
	return i
}

// examineRunaway gives a loop in a clean run the whole patience. It returns a candidate with a finding if that ends
// the trial, since no fault can be tried on such a subject, and otherwise nil.
func (l *lab) examineRunaway(ctx context.Context, s scenario, o *observation) (*candidate, error) {
	step := o.runawayPhase()
	if step < 0 {
		return nil, nil
	}
	step = min(step, len(s.steps)-1)
	s.steps = s.steps[:step+1]
	c := &candidate{lab: l, sighting: sighting{HuntFinding: result.HuntFinding{Kind: looped}, step: step}, scenario: s, dir: l.newFolder()}
	o, err := l.run(ctx, l.side, c.patient(s), filepath.Join(c.dir, trialFolder))
	if err != nil || o.trial.Runaway == nil {
		return nil, err
	}
	c.HuntFinding = runningAway(*o.trial.Runaway).HuntFinding
	return c, c.conclude(ctx, o, 1, true)
}

func goingOn(loop result.SideFinding) sighting {
	if loop.Rollouts > 0 {
		return looping(fmt.Sprintf("it starts %d rollouts by rewriting %s", loop.Rollouts, loop.Field))
	}
	return looping(fmt.Sprintf("it goes on at %.0f reconciles and %.0f requests a second", loop.Reconciles, loop.Requests))
}

func runningAway(r result.Runaway) sighting {
	return looping(fmt.Sprintf("it is in a hot loop, and the trial was ended after %d changes", r.Changes))
}
