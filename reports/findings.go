package reports

import (
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// findings lists the new ones first.
func (r report) findings(limit int) []doc.Block {
	var fresh, known []doc.Text
	for _, f := range r.Findings {
		text := doc.Name(r.label(f.Side)).Say(", " + string(f.Kind) + ": " + f.Evidence + " " + f.Remedy)
		if f.New {
			fresh = append(fresh, doc.Styled(doc.Bad, "New").Say(" on ").Then(text))
		} else {
			known = append(known, text)
		}
	}
	return section(doc.Say("Findings"), list(append(fresh, known...), limit)...)
}
