package analysis

import (
	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/result"
)

// assess gathers what holds for the run and for each side as a whole.
func (a *analyzer) assess() *result.Assessment {
	assessment := &result.Assessment{Headlines: []result.Row{}, MinTrials: a.design.MinTrials(len(a.headlines))}
	for _, pair := range a.headlines {
		assessment.Headlines = append(assessment.Headlines, result.Row(pair))
	}
	for _, side := range a.sides {
		own := result.SideAssessment{Side: side.Name, ViolationsPerTrial: judge.ViolationsPerTrial(side.trials)}
		if c := side.comparison; c != nil {
			own.Wrong, own.Forbidden, own.LacksMetrics = c.Wrong, c.Forbidden, c.LacksMetrics
			own.Limited = c.Limited
		}
		assessment.Sides = append(assessment.Sides, own)
	}
	return assessment
}
