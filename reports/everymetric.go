package reports

import (
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/partition"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

func (r report) everyMetric() []doc.Block {
	var blocks []doc.Block
	for _, metrics := range partition.By(r.shownMetrics(), func(m result.Metric) string { return m.Phase }) {
		blocks = append(blocks, doc.Details{
			Summary: metrics[0].Phase + ": " + quantity.Tabular.Count(len(metrics), "metric"),
			Blocks:  []doc.Block{r.detailTable(metrics)},
			Name:    metrics[0].Phase,
		})
	}
	if len(blocks) == 0 {
		return nil
	}
	filter := doc.Filter{Label: "Filter", Choice: "Phase", Blocks: blocks}
	if !r.judged() {
		return []doc.Block{filter}
	}
	return []doc.Block{note("Outside the headlines, verdicts are uncorrected: among this many rows, some will differ by chance."), filter}
}

// detailTable has a row for each side of each metric, with all that the summary says of it.
func (r report) detailTable(metrics []result.Metric) doc.Table {
	t := doc.Table{Columns: []doc.Column{
		{Title: doc.Say("Metric"), Ditto: true}, words("Side"), numbers("Median"), numbers("Its interval"), numbers("Idle rate"),
		numbers("Change"), numbers("Its interval"), numbers("Uncorrected p"), words("Verdict"), words("Trials"),
	}}
	noVerdicts := r.noVerdicts()
	for _, m := range metrics {
		name := doc.Name(m.Name)
		if plain := wording.Name(m); plain != "" { // The filter then finds what the opening names.
			name = name.Say(", " + plain)
		}
		if m.Headline {
			name = name.Say(" (headline)")
		}
		for side, v := range m.Values {
			var idle, p, verdict, samples doc.Text
			if v.IdleRate != nil {
				idle = doc.Say(quantity.Tabular.Format(*v.IdleRate, m.Unit) + "/s").Ranked(*v.IdleRate)
			}
			if !noVerdicts {
				p, verdict, samples = pText(v, false), doc.Join(": ", verdictText(v), doc.Say(unsureReason(v.Reason, v.TrialsNeeded))), samplesText(m, v)
			}
			t.Rows = append(t.Rows, []doc.Text{
				name, doc.Name(r.labels[side]), medianText(m, v), medianInterval(m, v), idle, changeText(m, v), doc.Say(quantity.ChangeInterval(m, v)), p, verdict, samples,
			})
			name = nil
		}
	}
	return t
}
