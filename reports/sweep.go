package reports

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/chart"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// SweepTerminal is [Terminal] for a sweep.
func SweepTerminal(w io.Writer, f *result.SweepFolder, s *result.Sweep, o TerminalOptions) error {
	r, err := newSweepReport(f, s)
	if err != nil {
		return err
	}
	blocks := r.findings()
	for _, series := range r.Series {
		// Without slopes, or when they were asked for by name, the values are the result.
		if !r.numeric() || len(f.Plan.Metrics) > 0 {
			blocks = append(blocks, section(seriesName(series), r.valueTable(series))...)
		}
	}
	return writeTerminal(w, append(blocks, section(doc.Say("Sizing"), r.sizing()...)...), o)
}

// SweepFiles returns a sweep's report.html and report.md, and each chart that has data as SVG, PNG, PDF and CSV.
func SweepFiles(f *result.SweepFolder, s *result.Sweep) ([]File, error) {
	r, err := newSweepReport(f, s)
	if err != nil {
		return nil, err
	}
	var figures []chart.Figure
	show := func(figure chart.Figure, ok bool) []doc.Block {
		if !ok {
			return nil
		}
		figure.Name = unusedName(figure.Name, figures)
		figures = append(figures, figure)
		return []doc.Block{doc.Image{Path: chartPath(figure, chart.SVG), Description: figure.Title}}
	}
	blocks := slices.Concat(
		r.findings(),
		section(doc.Say("Sizing"), r.sizing()...),
		section(doc.Say("Evidence for the capacity"), append(show(r.capacityFigure()), r.loadTables()...)...),
	)
	for _, series := range r.Series {
		blocks = append(blocks, section(seriesName(series), append(show(r.seriesFigure(series)), r.valueTable(series))...)...)
	}
	blocks = append(blocks, section(doc.Say("How it was run"), r.provenance()...)...)
	charts, err := renderAll(figures)
	if err != nil {
		return nil, err
	}
	return append([]File{{PageFile, standalone(blocks, charts)}, {"report.md", []byte(doc.Markdown(blocks))}}, charts...), nil
}

type sweepReport struct {
	*result.Sweep
	folder *result.SweepFolder
}

func newSweepReport(f *result.SweepFolder, s *result.Sweep) (sweepReport, error) {
	if f == nil || s == nil || len(s.Sides) == 0 || len(s.Points) < 2 {
		return sweepReport{}, errors.New("a report needs a sweep's folder and its summary, with a side and two points")
	}
	return sweepReport{wording.Sweep(s), f}, nil
}

func (r sweepReport) numeric() bool { return r.Points[0].X != nil }

func seriesName(s result.Series) doc.Text {
	if s.Phase == result.AllPhases {
		return doc.Name(s.Name).Say(" over all phases")
	}
	return doc.Name(s.Name).Say(" at ").Name(s.Phase)
}

// findings puts violations before any figure, so that a side that is cheap because it is wrong does not read as a win.
func (r sweepReport) findings() []doc.Block {
	var values []doc.Text
	for _, point := range r.Points {
		values = append(values, doc.Name(point.Value))
	}
	intro := nameList(r.Sides).Say(" with ").Name(r.Key).Say(" at ").Then(doc.Join(", ", values...)).Say(".")
	if run, ok := r.firstRun(); ok {
		intro = intro.Say(" Workload ").Name(wording.Workload(run)).Say(fmt.Sprintf(", %s, %s a side at each point.", wording.Seeds(run), quantity.Tabular.Count(run.Trials, "trial")))
	}
	blocks := slices.Concat(
		[]doc.Block{doc.Heading{Level: 1, Text: doc.Say("Sweep of ").Name(r.Key)}, doc.Paragraph(intro)},
		section(doc.Say("Violations"), r.violations()...),
		section(doc.Say("Capacity"), r.capacities()...),
		section(doc.Say("Slopes"), r.slopes()...),
	)
	if len(r.Warnings) > 0 {
		blocks = append(blocks, section(doc.Say("Warnings"), sentences(r.Warnings))...)
	}
	return blocks
}

func (r sweepReport) firstRun() (result.Run, bool) {
	for _, point := range r.folder.Points {
		if point != nil {
			return point.Run, true
		}
	}
	return result.Run{}, false
}

func (r sweepReport) violates(side int) bool {
	return slices.ContainsFunc(r.Points, func(p result.SweepPoint) bool { return p.Violations[side] > 0 })
}

func (r sweepReport) violations() []doc.Block {
	var items doc.List
	for side, name := range r.Sides {
		var counts []doc.Text
		for _, point := range r.Points {
			if n := point.Violations[side]; n > 0 {
				counts = append(counts, doc.Say(fmt.Sprintf("%d at ", n)).Name(r.Key+"="+point.Value))
			}
		}
		if len(counts) > 0 {
			items = append(items, doc.Name(name).Say(": ").Then(doc.Join(", ", counts...)))
		}
	}
	run, _ := r.firstRun()
	switch {
	case len(items) > 0:
		return []doc.Block{items, doc.Paragraph(doc.Styled(doc.Bad, "A lower cost there is no win:").Say(" the side left work undone. Each point's report lists the objects."))}
	case !slices.ContainsFunc(r.Points, func(p result.SweepPoint) bool { return p.State == result.Finished }):
		return nil
	case run.Workload.Unchecked:
		return []doc.Block{doc.Paragraph(doc.Say("Not checked: the workload has no rule."))}
	}
	return []doc.Block{doc.Paragraph(doc.Say("None at the points that finished."))}
}

func (r sweepReport) provenance() []doc.Block {
	var blocks []doc.Block
	if command := r.folder.Plan.Command; len(command) > 0 {
		blocks = append(blocks, doc.Command(shellCommand(withoutOut(command))))
	}
	points := doc.Table{Columns: []doc.Column{{Title: doc.Name(r.Key)}, words("State"), words("Result folder")}}
	for _, point := range r.Points {
		points.Rows = append(points.Rows, []doc.Text{doc.Name(point.Value), doc.Say(string(point.State)), doc.Name(point.Dir)})
	}
	blocks = append(blocks, points)
	for _, first := range r.folder.Points {
		if first != nil {
			facts := []doc.Block{runFacts(first.Run, first.Trials), versionTable(first.Run.Sides)}
			return append(blocks, doc.Details{Summary: "The first point's run", Blocks: facts})
		}
	}
	return blocks
}
