package hunt

import (
	"context"
	"slices"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads"
)

// shrink leaves out one thing at a time, for as long as the candidate shows with the faults and not without them.
// It reports whether it had the time to try everything.
func (c *candidate) shrink(ctx context.Context) (s scenario, finished bool, err error) {
	s = c.scenario
	for at := 0; at < len(s.smaller()); {
		if !c.lab.hasTime() {
			return s, false, nil
		}
		next := s.smaller()[at]
		switch enough, err := c.isEnough(ctx, next); {
		case err != nil:
			return s, false, err
		case enough:
			if !slices.Equal(next.points, s.points) {
				at = 0 // That frees a step, and changes the list.
			}
			s = next
		default:
			at++
		}
	}
	return s, true, nil
}

func (c *candidate) isEnough(ctx context.Context, s scenario) (bool, error) {
	if _, err := c.lab.planOf(s.script(), workloads.Heading{}); err != nil {
		return false, nil //nolint:nilerr // What is left is no plan, as with an object whose namespace is not created.
	}
	clean, err := c.lab.try(ctx, c.lab.side, s.withoutFaults())
	if err != nil || clean.trial.Invalid != "" || len(s.withoutFaults().sightings(clean)) > 0 {
		return false, err
	}
	o, err := c.lab.try(ctx, c.lab.side, s)
	return err == nil && c.seenIn(s, o) != nil, err
}

// size counts the faults, the steps that they span, and the operations.
func (s scenario) size() int {
	spanned := lists.Sum(s.points, func(p point) int { return 1 + p.to - p.from })
	return spanned + lists.Sum(s.steps, func(step step) int { return len(step.ops) })
}

// smaller lists the scenarios that lack one fault, a step of a fault, a step, or one other object.
func (s scenario) smaller() []scenario {
	var all []scenario
	for i, p := range s.points {
		next := s
		if next.points = slices.Delete(slices.Clone(s.points), i, i+1); len(next.points) > 0 {
			all = append(all, next)
		}
		if p.skips() {
			for _, step := range []int{p.to, p.from} {
				next.points = slices.Clone(s.points)
				next.points[i].from, next.points[i].to = step, step
				all = append(all, next)
			}
		}
	}
	for i, step := range slices.Backward(s.steps[:len(s.steps)-1]) {
		if slices.ContainsFunc(s.points, func(p point) bool { return step.id == p.from || step.id == p.to }) {
			continue
		}
		for j := range step.ops {
			next := s
			next.steps = slices.Clone(s.steps)
			if next.steps[i].ops = slices.Delete(slices.Clone(step.ops), j, j+1); len(step.ops) == 1 {
				next.steps = slices.Delete(next.steps, i, i+1)
			}
			all = append(all, next)
		}
	}
	return all
}
