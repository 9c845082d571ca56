package reports

import (
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// behaviour has a small diff for each change.
func (r report) behaviour(limit int) []doc.Block {
	var items []doc.Text
	for _, c := range r.Behaviour {
		items = append(items, r.behaviourChange(c))
	}
	return section(doc.Say("Behaviour changes"), list(items, limit)...)
}

func (r report) behaviourChange(c result.BehaviourChange) doc.Text {
	text := doc.Name(c.Name).Say(": ")
	if c.Verb != "" {
		text = text.Name(r.labels[0]).Say(" makes this request, and ").Name(r.label(c.Side)).Say(" never does")
	} else {
		objects := quantity.Tabular.Count(c.Objects, "object")
		if c.Of > 0 {
			objects = fmt.Sprintf("%d of %s", c.Objects, quantity.Tabular.Count(c.Of, "object"))
		}
		text = text.Name(c.Example.Reference).Say(" on ").Name(r.labels[0]).Say(", ").Name(c.Example.Value).Say(" on ").Name(r.label(c.Side)).
			Say(", in " + objects + " at ").Name(c.Phase)
	}
	if c.Accepted {
		return text.Say(". The gate accepts it.")
	}
	return text.Say(".")
}

// behaviourNote explains the mark that verdictText puts on a saving.
func behaviourNote(metrics []result.Metric) []doc.Block {
	for _, m := range metrics {
		if slices.ContainsFunc(m.Values, func(v result.Value) bool { return v.BehaviourChanged }) {
			return []doc.Block{note("A saving marked * comes with the behaviour changes above, and may come from them.")}
		}
	}
	return nil
}
