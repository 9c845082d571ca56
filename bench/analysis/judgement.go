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
	a, err := newAnalyzer(f, readings{})
	if err != nil {
		return Judgement{}, err
	}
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
	c.Side = side.Name
	c.Limited = slices.ContainsFunc(side.clusterLimits(), func(own result.Caveat) bool {
		return !slices.ContainsFunc(reference.clusterLimits(), func(known result.Caveat) bool { return known.Kind == own.Kind })
	})
	c.Forbidden = len(side.trials) > 0 && slices.ContainsFunc(side.forbiddenAgainst(reference), result.SideFinding.Fails)
	c.ReactsToLess = reference == a.reference && a.reactsToLess(side)
	c.Wrong = c.Wrong || len(side.runaways) > 0 || // The trials that are left are its cheapest.
		slices.ContainsFunc(side.crashesAgainst(reference), func(c result.Crash) bool { return c.New }) ||
		slices.ContainsFunc(side.findingsAgainst(reference), result.SideFinding.Fails)
	return c
}

// Outlook is what an adaptive run still needs.
type Outlook struct {
	// Pending names what another round may decide: metrics, and kinds of fault.
	Pending []string
	// Attribute is set if the sides differ in something that attribution trials would explain.
	Attribute bool
}

// Reviewer follows one folder as it grows, and reads each history once. The zero value is ready.
type Reviewer struct{ known readings }

// Review judges the rounds that a folder has so far, as [Summarize] would, and says what is left to do.
func (r *Reviewer) Review(f *result.Folder) (Outlook, error) {
	if r.known == nil {
		r.known = readings{}
	}
	a, err := newAnalyzer(f, r.known)
	if err != nil {
		return Outlook{}, err
	}
	a.judge()
	var pending []string
	for _, side := range a.sides[1:] {
		if side.failsGate && side.unconverged() != nil {
			continue // Whatever else it differs in follows from that.
		}
		for _, row := range side.comparison.Pending(a.headlines, a.gated, a.budgets, side.failsGate) {
			pending = append(pending, row.Metric)
		}
		pending = append(pending, a.pendingFaults(side)...)
	}
	slices.Sort(pending)
	return Outlook{Pending: slices.Compact(pending), Attribute: a.hasSomethingToAttribute()}, nil
}

// pendingFaults names what may be a race. Such a thing gets the rounds of a full run, and if only the side has it
// and that could still be chance, as many as there are.
func (a *analyzer) pendingFaults(side *side) []string {
	var pending []string
	if !side.failsGate {
		for _, c := range a.suspects(side) {
			pending = append(pending, c.Detail)
		}
		if side.mayLeak {
			pending = append(pending, string(result.FindingLeak))
		}
	}
	if len(side.trials) >= judge.FullRounds {
		return pending
	}
	pending = append(pending, side.comparison.Unsteady...)
	for _, change := range side.behaviour {
		if change.Objects < judge.ManyObjects {
			pending = append(pending, change.Name)
		}
	}
	if slices.ContainsFunc(side.crashes, func(c result.Crash) bool { return c.Trials < len(side.trials) }) {
		pending = append(pending, "panic")
	}
	for _, f := range a.summary.Findings {
		if (f.Side == side.Name || f.Side == a.reference.Name) && !f.Advisory && f.Trials < len(side.trials) {
			pending = append(pending, string(f.Kind))
		}
	}
	return pending
}

// attributed are the metrics that only an attribution trial can trace to the code, beside the kinds of request.
func attributed(metric string) bool {
	_, isRequest := measure.RequestPart(metric)
	return isRequest || slices.Contains([]string{measure.LiveHeap, measure.Allocated, measure.CPU, measure.Requests, measure.Writes}, metric)
}

func (a *analyzer) hasSomethingToAttribute() bool {
	s := a.summary
	// The costs of a side that does not do its work explain nothing.
	if len(a.sides) == 2 && a.sides[1].unconverged() != nil {
		return false
	}
	needsCause := func(row result.GateRow) bool {
		return attributed(row.Metric) && (row.Status == result.OverBudget || row.Status == result.Undecided)
	}
	return s.Gate != nil && slices.ContainsFunc(s.Gate.Rows, needsCause) ||
		slices.ContainsFunc(s.Metrics, func(m result.Metric) bool { return attributed(m.Name) && slices.ContainsFunc(m.Values, judge.Differs) }) ||
		slices.ContainsFunc(s.Findings, func(f result.SideFinding) bool {
			return f.New && (f.Kind != result.FindingLeak || attributed(f.About))
		})
}
