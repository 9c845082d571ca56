package reports

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

func medianText(m result.Metric, v result.Value) doc.Text {
	return amountText(v.Median, m.Unit)
}

func amountText(amount *float64, unit result.Unit) doc.Text {
	text := doc.Say(quantity.Tabular.Optional(amount, unit))
	if amount == nil {
		return text
	}
	return text.Ranked(*amount)
}

func medianInterval(m result.Metric, v result.Value) doc.Text {
	return doc.Say(quantity.Bounds(v.Interval, func(x float64) string { return quantity.Tabular.Format(x, m.Unit) }))
}

func changeText(m result.Metric, v result.Value) doc.Text {
	if v.Change == nil {
		return nil
	}
	text := quantity.Tabular.Signed(v.Change.Estimate, m.Unit)
	if v.Change.Relative != nil && v.Change.Estimate != 0 {
		text += " (" + quantity.Tabular.Percent(*v.Change.Relative) + ")"
	}
	return doc.Say(text).Ranked(changeRank(*v.Change))
}

// changeRank is relative, so that rows in different units compare. A change from zero outranks any other.
func changeRank(c result.Change) float64 {
	switch {
	case c.Relative != nil:
		return *c.Relative
	case c.Estimate == 0:
		return 0
	default:
		return math.Copysign(math.MaxFloat32, c.Estimate)
	}
}

func shortChange(m result.Metric, v result.Value) doc.Text {
	if v.Change == nil || v.Change.Relative == nil {
		return changeText(m, v)
	}
	return doc.Say(quantity.Tabular.Percent(*v.Change.Relative))
}

func pText(v result.Value, corrected bool) doc.Text {
	switch {
	case v.Change == nil, corrected && v.Change.CorrectedP == nil:
		return nil
	case corrected:
		return doc.Say(quantity.P(*v.Change.CorrectedP)).Ranked(*v.Change.CorrectedP)
	default:
		return doc.Say(quantity.P(v.Change.P)).Ranked(v.Change.P)
	}
}

func verdictText(v result.Value) doc.Text {
	switch v.Verdict {
	case result.Better:
		if v.BehaviourChanged {
			return doc.Styled(doc.Good, string(v.Verdict)).Say("*")
		}
		return doc.Styled(doc.Good, string(v.Verdict))
	case result.Worse:
		return doc.Styled(doc.Bad, string(v.Verdict))
	default:
		return doc.Say(string(v.Verdict))
	}
}

// unsureReason says why a verdict is unsure, and what would help.
func unsureReason(reason string, trials int) string {
	reason = strings.TrimSuffix(reason, ".")
	switch {
	case trials == 0:
		return reason
	case reason == "":
		return fmt.Sprintf("about %d trials a side would help", trials)
	default:
		return fmt.Sprintf("%s; about %d trials a side would help", reason, trials)
	}
}

func samplesText(m result.Metric, v result.Value) doc.Text {
	if len(v.Samples) > 1 && slices.Min(v.Samples) == slices.Max(v.Samples) {
		return doc.Say(fmt.Sprintf("%s in all %d", quantity.Tabular.Format(v.Samples[0], m.Unit), len(v.Samples)))
	}
	samples := make([]string, len(v.Samples))
	for i, sample := range v.Samples {
		samples[i] = quantity.Tabular.Format(sample, m.Unit)
	}
	return doc.Say(strings.Join(samples, ", "))
}
