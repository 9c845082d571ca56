package reports

import (
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// gate says how the gate ended, and lists up to limit reasons.
func (r report) gate(limit int) []doc.Block {
	if r.Gate == nil {
		return nil
	}
	var unproven []doc.Text
	failures := r.gateFaults()
	for _, row := range r.Gate.Rows {
		if row.Status.Fails() || row.Status == result.Undecided {
			failures = append(failures, r.gateRow(row))
		} else if row.Status != result.WithinBudget {
			unproven = append(unproven, r.gateRow(row))
		}
	}
	return slices.Concat([]doc.Block{doc.Paragraph(r.gateVerdict())}, list(slices.Concat(failures, sentences(r.Gate.Notes), unproven), limit))
}

func (r report) gateVerdict() doc.Text {
	switch {
	case r.Gate.Failed && r.Gate.Informational:
		return doc.Styled(doc.Bad, "The gate would fail, but is informational.")
	case r.Gate.Failed:
		return doc.Styled(doc.Bad, "The gate failed.")
	case r.Gate.Limited:
		return doc.Styled(doc.Bad, "The gate is inconclusive: a side met a limit of this cluster that the reference did not, which may account for what follows.")
	case r.Gate.Incomplete:
		return doc.Styled(doc.Bad, "The gate is inconclusive: some of the planned trials are missing.")
	case r.Gate.Outcome == result.GateInconclusive:
		return doc.Styled(doc.Strong, "The gate is inconclusive.")
	}
	return doc.Styled(doc.Good, "The gate passed.")
}

// gateFaults lists what is new on a side and needs no budget.
func (r report) gateFaults() []doc.Text {
	var faults []doc.Text
	for _, c := range r.Crashes {
		if c.New {
			faults = append(faults, doc.Say(wording.Crash(c)+" See ").Name(c.Log).Say("."))
		}
	}
	for _, f := range r.Findings {
		if f.Fails() && f.Request != nil {
			faults = append(faults, doc.Name(f.Side).Say(" has a new forbidden request: ").Name(wording.Request(*f.Request)).Say("."))
		} else if f.Fails() {
			faults = append(faults, doc.Name(f.Side).Say(" has a new finding, "+string(f.Kind)+". "+f.Evidence))
		}
	}
	for _, same := range groupBy(r.NewViolations, func(v result.NewViolation) [3]string { return [3]string{v.Side, v.Kind, v.Learned} }) {
		var phases []doc.Text
		for _, v := range same {
			phases = append(phases, doc.Name(v.Phase))
		}
		v := same[0]
		text := doc.Name(v.Side).Say(" has a new violation, ").Then(doc.Join(" ", doc.Say(v.Kind), doc.Name(v.Learned))).Say(", at ").Then(doc.Join(", ", phases...))
		if i := slices.IndexFunc(r.Violations, func(o result.Violation) bool {
			return o.Side == v.Side && o.Phase == v.Phase && o.Kind == v.Kind && o.Learned == v.Learned
		}); i >= 0 {
			text = text.Say(", such as ").Name(r.Violations[i].Object)
		}
		faults = append(faults, text.Say("."))
	}
	for _, c := range r.Behaviour {
		if gate := r.folder.Run.Gate; gate != nil && gate.FailOnBehaviour && !c.Accepted {
			faults = append(faults, doc.Name(c.Side).Say(" has a behaviour change that the gate does not accept: ").Name(c.Name).Say("."))
		}
	}
	return faults
}

func (r report) gateRow(row result.GateRow) doc.Text {
	text := doc.Name(row.Metric).Then(r.at(row.Phase)).Say(" on ").Name(row.Side)
	m, found := r.Metric(row.Metric, row.Phase)
	side := slices.Index(r.Sides, row.Side)
	if row.Status == result.Disappeared || !found || side < 0 {
		if timedOut, ok := r.Metric("operations/timed-out", row.Phase); ok && side >= 0 && familyOf(m) == "converge" && anyAboveZero(timedOut.Values[side]) {
			return text.Say(" has no figure, because operations never converged.")
		}
		return text.Say(" disappeared: the reference measured it.")
	}
	v, budget := m.Values[side], fmt.Sprintf("its budget of %.4g%%", 100*row.Max)
	if v.Change == nil {
		return text.Say(" is not judged: it has no figure, and nor has the reference in every trial.")
	}
	text = doc.Join(": ", text, changeText(m, v))
	switch row.Status {
	case result.Unproven:
		return text.Say(", over " + budget + " but not significantly.")
	case result.NotJudged:
		return text.Say(", over " + budget + " but unproven, so this timing is not judged.")
	case result.Undecided:
		return text.Say(", with trials up to " + quantity.Tabular.Format(slices.Max(v.Samples), m.Unit) + ". It may be over " + budget + ", and more trials would tell.")
	case result.Excused:
		return text.Say(", over " + budget + " because it mends the reference's violations, and so does work that was left undone.")
	}
	return text.Say(", over " + budget + ".")
}

// gated returns the metrics that broke a budget.
func (r report) gated() []result.Metric {
	return r.metrics(func(m result.Metric) bool {
		return r.Gate != nil && slices.ContainsFunc(r.Gate.Rows, func(row result.GateRow) bool {
			return row.Status.Fails() && row.Metric == m.Name && row.Phase == m.Phase
		})
	})
}
