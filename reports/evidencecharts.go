package reports

import (
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports/internal/chart"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// packCharts gathers the charts of a pack's page. They are drawn anew, because a run colours its sides by their
// order, and the page has to give a side one colour across runs.
type packCharts struct {
	runs      []result.EvidenceRun
	summaries map[string]*result.Summary
	palette   chart.Palette
	figures   []chart.Figure
}

// add returns what stands for a run's chart on the page.
func (c *packCharts) add(wanted result.ChartOf) (doc.Block, error) {
	missing := doc.Paragraph(doc.Say("The run ").Name(wanted.Run).Say(" has no chart ").Name(wanted.Chart).Say("."))
	run := slices.IndexFunc(c.runs, func(r result.EvidenceRun) bool { return r.Name == wanted.Run && r.Folder != nil })
	if run < 0 {
		return missing, nil
	}
	r, err := newReport(c.runs[run].Folder, c.summaries[wanted.Run])
	if err != nil {
		return nil, fmt.Errorf("the run %s: %w", wanted.Run, err)
	}
	for _, figure := range r.figures() {
		if figure.Name == wanted.Chart {
			figure.Name, figure.Colors = wanted.Run+"-"+wanted.Chart, c.palette.Colors(r.Sides)
			c.figures = append(c.figures, figure)
			return doc.Image{Path: chartPath(figure, chart.SVG), Description: figure.Title}, nil
		}
	}
	return missing, nil
}
