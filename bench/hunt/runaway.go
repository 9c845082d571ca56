package hunt

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
)

// examineRunaway gives a loop in a clean run the whole patience. It returns a candidate with a finding if that ends
// the trial, since no fault can be tried on such a subject, and otherwise nil.
func (l *lab) examineRunaway(ctx context.Context, s scenario, o *observation) (*candidate, error) {
	const manyWrites = 20
	step := len(o.trial.Phases)
	for i, p := range slices.Backward(o.phases) {
		if p.loop != nil && len(p.writes) >= manyWrites {
			step = i
		}
	}
	if step == len(o.trial.Phases) && o.trial.Runaway == nil {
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
