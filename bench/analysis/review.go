package analysis

import (
	"slices"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// Outlook is what an adaptive run still needs.
type Outlook struct {
	// Pending names what another round may decide: metrics, and kinds of fault.
	Pending []string
	// Attribute is set if the sides differ in something that attribution trials would explain.
	Attribute bool
}

// Review judges the rounds that a folder has so far, as [Summarize] would, and says what is left to do.
func Review(f *result.Folder) (Outlook, error) {
	judged, err := Judge(f)
	if err != nil {
		return Outlook{}, err
	}
	a := judged.analyzer
	var gated []judge.Pair
	var budgets []float64
	if gate := f.Run.Gate; gate != nil {
		gated, budgets, _ = a.gatedRows(gate)
	}
	var o Outlook
	for _, side := range a.sides[1:] {
		failed := f.Run.Gate != nil && a.failsGate(side, a.gateRows(side, gated, budgets))
		for _, row := range side.comparison.Pending(a.headlines, gated, budgets, failed) {
			o.Pending = append(o.Pending, row.Metric)
		}
		o.Pending = append(o.Pending, a.pendingFaults(side, failed)...)
	}
	slices.Sort(o.Pending)
	o.Pending, o.Attribute = slices.Compact(o.Pending), a.hasSomethingToAttribute()
	return o, nil
}

// pendingFaults names what may be a race. Such a thing gets the rounds of a full run, and if only the side has it
// and that could still be chance, as many as there are.
func (a *analyzer) pendingFaults(side *side, failed bool) []string {
	var pending []string
	if !failed {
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
	pending = append(pending, side.comparison.UnsteadyViolations()...)
	for _, change := range side.behaviour {
		if change.Objects < judge.ManyObjects {
			pending = append(pending, change.Name)
		}
	}
	if slices.ContainsFunc(a.summary.Crashes, func(c result.Crash) bool { return c.Side == side.Name && c.Trials < len(side.trials) }) {
		pending = append(pending, "panic")
	}
	for _, f := range a.summary.Findings {
		if (f.Side == side.Name || f.Side == a.sides[0].Name) && !f.Advisory && f.Trials < len(side.trials) {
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
	needsCause := func(row result.GateRow) bool {
		return attributed(row.Metric) && (row.Status == result.OverBudget || row.Status == result.Undecided)
	}
	return s.Gate != nil && slices.ContainsFunc(s.Gate.Rows, needsCause) ||
		slices.ContainsFunc(s.Metrics, func(m result.Metric) bool { return attributed(m.Name) && slices.ContainsFunc(m.Values, judge.Differs) }) ||
		slices.ContainsFunc(s.Findings, func(f result.SideFinding) bool {
			return f.New && (f.Kind != result.FindingLeak || attributed(f.About))
		})
}
