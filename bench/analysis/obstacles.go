package analysis

import (
	"slices"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/result"
)

func (a *analyzer) forbidden(side *side) []result.SideFinding {
	var reference []result.Trial
	if side != a.sides[0] {
		reference = a.sides[0].records
	}
	trials := side.records
	if len(trials) == 0 { // Its roles may be why.
		trials = slices.DeleteFunc(slices.Clone(a.folder.Trials), func(t result.Trial) bool { return t.Side != side.Name || t.Attribution })
	}
	findings := judge.Forbidden(reference, trials)
	for i := range findings {
		findings[i].Side = side.Name
	}
	return findings
}

// clusterLimits finds where a side needed more than a cluster with no containers can give.
func (a *analyzer) clusterLimits(side *side) []result.Caveat {
	application, endpoints := result.Caveat{Kind: result.CaveatNoApplication}, result.Caveat{Kind: result.CaveatLoopbackEndpoints}
	note := func(c *result.Caveat, met *result.Obstacle) {
		if met == nil {
			return
		}
		if c.Count++; c.Count == 1 {
			c.Request = met
		}
	}
	for _, t := range side.trials {
		note(&application, firstObstacle(t.Record, result.NoContainer))
		note(&endpoints, firstObstacle(t.Record, result.LoopbackAddress))
	}
	return slices.DeleteFunc([]result.Caveat{application, endpoints}, func(c result.Caveat) bool { return c.Count == 0 })
}

func metLimits(side *side) []result.Caveat { return side.limits }

// newlyLimited reports whether a side met a limit of the cluster that the reference did not.
func (s *side) newlyLimited(reference *side) bool {
	return slices.ContainsFunc(s.limits, func(own result.Caveat) bool {
		return !slices.ContainsFunc(reference.limits, func(c result.Caveat) bool { return c.Kind == own.Kind })
	})
}

func firstObstacle(t result.Trial, cause result.ObstacleCause) *result.Obstacle {
	for _, o := range t.Obstacles {
		if o.Cause == cause {
			return &o
		}
	}
	return nil
}
