package reports

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/chart"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// Sweep has a sweep's report.html and report.md, and a chart of each cost as SVG, PNG, PDF and CSV.
func Sweep(f *result.SweepFolder, s *result.Sweep) (Report, error) {
	if f == nil || s == nil || len(s.Sides) == 0 || len(s.Points) < 2 {
		return Report{}, errors.New("a report needs a sweep's folder and its summary, with a side and two points")
	}
	r := sweepReport{wording.Sweep(s), f.Plan, cmp.Or(f.Points...)}
	sizing := section("Sizing", r.sizing())
	short, full := r.findings(), append(r.findings(), sizing)
	var figures []chart.Figure
	named := map[string]int{}
	for _, series := range r.Series {
		// Without slopes, or when they were asked for by name, the values are the result.
		if !r.numeric() || len(f.Plan.Metrics) > 0 {
			short = append(short, titled(seriesName(series), r.valueTable(series)))
		}
		var picture doc.Block
		if figure := r.figure(series); figure.Body != nil {
			if named[figure.Name]++; named[figure.Name] > 1 {
				figure.Name += fmt.Sprint("_", named[figure.Name])
			}
			figures, picture = append(figures, figure), image(figure)
		}
		full = append(full, titled(seriesName(series), picture, r.valueTable(series)))
	}
	full = append(full, section("How it was run", r.provenance()))
	charts, err := renderAll(figures)
	return Report{append([]File{pageFile(full, charts), markdownFile(markdownName, full)}, charts...), append(short, sizing)}, err
}

type sweepReport struct {
	*result.Sweep
	plan result.SweepPlan
	// first is the folder of the first point that has one, or nil.
	first *result.Folder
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
	return doc.Blocks{rerun(r.plan.Command), points, note("Each point's report says on what it ran.")}
}
