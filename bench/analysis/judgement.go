package analysis

import (
	"slices"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// Judgement is a judged run, for the searches that ask more of it than its summary holds. Sides go by their index.
type Judgement struct {
	// Summary has the violations, crashes, findings, limits and verdicts of [Summarize], but no causes or sentences.
	Summary *result.Summary

	analyzer *analyzer
}

// Judge judges a run as [Summarize] does, and leaves out what only a report needs.
func Judge(f *result.Folder) (Judgement, error) {
	a, err := newAnalyzer(f)
	if err != nil {
		return Judgement{}, err
	}
	a.withoutCauses = true
	a.judge()
	return Judgement{a.summary, a}, nil
}

// Trials returns a side's valid trials, with their learned violations.
func (j Judgement) Trials(side int) []*measure.Trial { return j.analyzer.sides[side].trials }

// Compare judges one side with another as its reference.
func (j Judgement) Compare(reference, side int) *judge.Comparison {
	return j.analyzer.compare(j.analyzer.sides[reference], j.analyzer.sides[side])
}

// compare is the one place that decides whether a side is wrong, or held up by the cluster, against another.
func (a *analyzer) compare(reference, side *side) *judge.Comparison {
	c := a.design.Compare(reference.trials, side.trials)
	c.Limited = side.newlyLimited(reference)
	c.ReactsToLess = reference == a.sides[0] && a.reactsToLess(side)
	c.Wrong = c.Wrong || side.runaways() > 0 || // The trials that are left are its cheapest.
		slices.ContainsFunc(side.crashesAgainst(reference), func(c result.Crash) bool { return c.New }) ||
		slices.ContainsFunc(side.findingsAgainst(reference), result.SideFinding.Fails)
	return c
}
