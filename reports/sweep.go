package reports

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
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
			blocks = append(blocks, titled(seriesName(series), r.valueTable(series)))
		}
	}
	return o.write(w, blocks, section("Sizing", r.sizing()))
}

// SweepFiles returns a sweep's report.html and report.md, and each chart that has data as SVG, PNG, PDF and CSV.
func SweepFiles(f *result.SweepFolder, s *result.Sweep) ([]File, error) {
	r, err := newSweepReport(f, s)
	if err != nil {
		return nil, err
	}
	var figures []chart.Figure
	show := func(figure chart.Figure) doc.Block {
		if figure.Body == nil {
			return nil
		}
		figure.Name = unusedName(figure.Name, figures)
		figures = append(figures, figure)
		return image(figure)
	}
	blocks := append(r.findings(), section("Sizing", r.sizing()), section("Evidence for the capacity", show(r.capacityFigure())))
	for _, series := range r.Series {
		blocks = append(blocks, titled(seriesName(series), show(r.seriesFigure(series)), r.valueTable(series)))
	}
	blocks = append(blocks, section("How it was run", r.provenance()))
	charts, err := renderAll(figures)
	return append([]File{pageFile(blocks, charts), markdownFile(markdownName, blocks)}, charts...), err
}

type sweepReport struct {
	*result.Sweep
	plan result.SweepPlan
	// first is the folder of the first point that has one, or nil.
	first *result.Folder
}

func newSweepReport(f *result.SweepFolder, s *result.Sweep) (sweepReport, error) {
	if f == nil || s == nil || len(s.Sides) == 0 || len(s.Points) < 2 {
		return sweepReport{}, errors.New("a report needs a sweep's folder and its summary, with a side and two points")
	}
	return sweepReport{wording.Sweep(s), f.Plan, cmp.Or(f.Points...)}, nil
}

func (r sweepReport) numeric() bool { return r.Points[0].X != nil }

func seriesName(s result.Series) doc.Text { return doc.Name(s.Name).Then(atPhase(s.Phase)) }

// findings puts violations before any figure, so that a side that is cheap because it is wrong does not read as a win.
func (r sweepReport) findings() doc.Blocks {
	values := lists.Map(r.Points, func(p result.SweepPoint) string { return p.Value })
	intro := names(r.Sides).Say(" with ").Name(r.Key).Say(" at ").Then(names(values)).Say(".")
	if r.first != nil {
		run := r.first.Run
		intro = intro.Say(" Workload ").Name(wording.Workload(run)).Say(fmt.Sprintf(", %s, %s a side at each point.", wording.Seeds(run), count(run.Trials, "trial")))
	}
	return doc.Blocks{
		doc.Heading{Level: 1, Text: doc.Say("Sweep of ").Name(r.Key)},
		intro,
		section("Violations", r.violations()),
		section("Capacity", r.capacities()),
		section("Slopes", r.slopes()),
		section("Warnings", sentences(r.Warnings)),
	}
}

func (r sweepReport) violates(side int) bool {
	return slices.ContainsFunc(r.Points, func(p result.SweepPoint) bool { return p.Violations[side] > 0 })
}

func (r sweepReport) violations() doc.Block {
	var items doc.List
	for side, name := range r.Sides {
		wrong := lists.Filter(r.Points, func(point result.SweepPoint) bool { return point.Violations[side] > 0 })
		counts := lists.Map(wrong, func(point result.SweepPoint) doc.Text {
			return doc.Say(fmt.Sprintf("%d at ", point.Violations[side])).Name(r.Key + "=" + point.Value)
		})
		if len(counts) > 0 {
			items = append(items, doc.Name(name).Say(": ").Then(doc.Join(", ", counts...)))
		}
	}
	switch {
	case len(items) > 0:
		return doc.Blocks{items, doc.Styled(doc.Bad, "A lower cost there is no win:").Say(" the side left work undone. Each point's report lists the objects.")}
	case !slices.ContainsFunc(r.Points, func(p result.SweepPoint) bool { return p.State == result.Finished }):
		return nil
	case r.first != nil && r.first.Run.Workload.Unchecked:
		return doc.Say("Not checked: the workload has no rule.")
	}
	return doc.Say("None at the points that finished.")
}

func (r sweepReport) provenance() doc.Block {
	points := newTable(doc.Column{Title: doc.Name(r.Key)}, words("State"), words("Result folder"))
	for _, point := range r.Points {
		points.Add(doc.Name(point.Value), doc.Say(string(point.State)), doc.Name(point.Dir))
	}
	blocks := doc.Blocks{rerun(r.plan.Command), points}
	if r.first == nil {
		return blocks
	}
	return append(blocks, folded("The first point's run", runFacts(r.first), versionTable(r.first.Run.Sides)))
}
