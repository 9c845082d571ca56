package reports

import (
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// wayForward has the lines with which the gate would accept what it fails on.
func (r report) wayForward() []doc.Block {
	if r.Gate == nil || r.Gate.ToAccept == nil {
		return nil
	}
	return []doc.Block{
		doc.Paragraph(doc.Say("If this is meant, add these lines to ").Name("gate.yaml").Say(", beside the subject file:")),
		doc.YAML(wording.AcceptLines(*r.Gate.ToAccept)),
	}
}
