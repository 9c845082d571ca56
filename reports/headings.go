package reports

import (
	"fmt"
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports/internal/doc"
	"github.com/reconbench/reconbench/reports/internal/quantity"
)

const rfcTitle = "Goroutines as RFC-0004 counted them"

func (r report) runTitle() doc.Text {
	run := r.folder.Run
	if run.Imported {
		return doc.Say("Imported profiles")
	}
	return doc.Say("Workload ").Name(run.Workload.Name).Say(fmt.Sprintf(", seed %d", run.Seed))
}

func (r report) sideText(side int, name string) doc.Text {
	role := ""
	if side == 0 && len(r.Sides) > 1 {
		role = "reference, "
	}
	return doc.Name(name).Say(" (" + role + r.trialCount(side) + ")")
}

func (r report) trialCount(side int) string {
	switch n := r.Trials[side]; {
	case r.folder.Run.Imported:
		return quantity.Count(n, "sample")
	case n == 0:
		return "no valid trial"
	default:
		return quantity.Count(n, "trial")
	}
}

// others returns the sides that are compared with the reference.
func (r report) others() []int {
	var sides []int
	for side := 1; side < len(r.Sides); side++ {
		sides = append(sides, side)
	}
	return sides
}

func (r report) judged() bool { return len(r.Sides) > 1 && !r.undecided() }

// tableTitle adds the phase that all of a table's rows share, and says if their verdicts are uncorrected.
func (r report) tableTitle(title string, metrics []result.Metric) doc.Text {
	text := doc.Say(title)
	if onePhase(metrics) {
		text = text.Then(r.at(metrics[0].Phase))
	}
	if r.judged() && slices.ContainsFunc(metrics, func(m result.Metric) bool { return !m.Headline }) {
		text = text.Say(" (uncorrected)")
	}
	return text
}

// headlineNotes says how far the headline table can be trusted.
func (r report) headlineNotes(headlines []result.Metric, limit int) []doc.Block {
	if len(r.Sides) == 1 || slices.Max(r.Trials) == 0 {
		return nil
	}
	if r.undecided() {
		return []doc.Block{note("Lower is better. The tables leave out verdicts, as every one is unsure.")}
	}
	text := "Medians; lower is better. Only these verdicts are corrected for multiple comparisons."
	confidence := math.Inf(1)
	for _, m := range headlines {
		for _, v := range m.Values {
			if v.Change != nil && v.Change.Interval != nil {
				confidence = min(confidence, v.Change.Interval.Confidence)
			}
		}
	}
	if confidence <= 1 {
		text += fmt.Sprintf(" A change's interval has at least %.0f%% confidence.", math.Floor(confidence*100+1e-9))
	}
	return append([]doc.Block{note(text)}, list(r.doubts(headlines), limit)...)
}
