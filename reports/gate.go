package reports

import (
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// gate says how the gate ended, and lists up to limit reasons.
func (r report) gate(limit int) []doc.Block {
	if r.Gate == nil {
		return nil
	}
	verdict := doc.Styled(doc.Good, "The gate passed.")
	switch {
	case r.Gate.Failed && r.Gate.Informational:
		verdict = doc.Styled(doc.Bad, "The gate would fail, but is informational.")
	case r.Gate.Failed:
		verdict = doc.Styled(doc.Bad, "The gate failed.")
	case r.Gate.Limited:
		verdict = doc.Styled(doc.Bad, "The gate cannot judge: a side met a limit of this cluster that the reference did not, which may account for what follows.")
	case r.Gate.Incomplete:
		verdict = doc.Styled(doc.Bad, "The gate cannot judge: some of the planned trials are missing.")
	}
	var failures, unproven []doc.Text
	for _, v := range r.NewViolations {
		failures = append(failures, doc.Name(v.Side).Say(" has a new violation, "+v.Kind+", at ").Name(v.Phase).Say("."))
	}
	for _, f := range r.Findings {
		if f.New && f.Request != nil {
			failures = append(failures, doc.Name(f.Side).Say(" has a new forbidden request: ").Name(wording.Request(*f.Request)).Say("."))
		}
	}
	for _, row := range r.Gate.Rows {
		if row.Status.Fails() {
			failures = append(failures, r.gateRow(row))
		} else if row.Status == result.Unproven {
			unproven = append(unproven, r.gateRow(row))
		}
	}
	return slices.Concat([]doc.Block{doc.Paragraph(verdict)}, list(slices.Concat(failures, sentences(r.Gate.Notes), unproven), limit))
}

func (r report) gateRow(row result.GateRow) doc.Text {
	text := doc.Name(row.Metric).Then(r.at(row.Phase)).Say(" on ").Name(row.Side)
	m, found := r.Metric(row.Metric, row.Phase)
	side := slices.Index(r.Sides, row.Side)
	if row.Status == result.Disappeared || !found || side < 0 {
		return text.Say(" disappeared: the reference measured it.")
	}
	text = doc.Join(": ", text, changeText(m, m.Values[side])).Say(fmt.Sprintf(", over its budget of %.4g%%", 100*row.Max))
	if row.Status == result.Unproven {
		return text.Say(" but not significantly.")
	}
	return text.Say(".")
}

// gated returns the metrics that broke a budget.
func (r report) gated() []result.Metric {
	return r.metrics(func(m result.Metric) bool {
		return r.Gate != nil && slices.ContainsFunc(r.Gate.Rows, func(row result.GateRow) bool {
			return row.Status.Fails() && row.Metric == m.Name && row.Phase == m.Phase
		})
	})
}
