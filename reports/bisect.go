package reports

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/chart"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// Comparison is a result with its summary.
type Comparison struct {
	Folder  *result.Folder
	Summary *result.Summary
}

// Bisect has the commits that a bisection measured, and each culprit and how it compares with its parent. comparisons
// holds, by folder, those that its steps name. The files are report.md, and a chart as SVG, PNG, PDF and CSV.
func Bisect(b *result.Bisection, comparisons map[string]Comparison) (Report, error) {
	r := bisectReport{b}
	outcome, err := r.outcome(comparisons)
	if err != nil {
		return Report{}, err
	}
	figures := r.figures()
	if ends, ok := comparisons[result.BisectEnds]; ok && len(figures) > 0 {
		figures[0].Source = wording.Source(ends.Folder.Run, ends.Summary.Objects)
	}
	charts, err := renderAll(figures)
	page := markdownFile(markdownName, outcome, doc.Blocks(lists.Map(figures, image)), r.table())
	return Report{append([]File{page}, charts...), doc.Blocks{r.table(), outcome}}, err
}

type bisectReport struct{ *result.Bisection }

func (r bisectReport) id(commit int) string { return wording.Abbreviated(r.Commits[commit].ID) }

func (r bisectReport) target() string {
	if r.Target.Kind != result.TargetMetric {
		return fmt.Sprintf("the %s “%s”", r.Target.Kind, r.Target.Name)
	}
	return r.Target.Name + atPhase(r.Target.Phase).Words()
}

func (r bisectReport) outcome(comparisons map[string]Comparison) (doc.Block, error) {
	if r.Bisection == nil || len(r.Commits) < 2 || slices.ContainsFunc(r.Steps, func(s result.BisectStep) bool {
		return r.Target == nil || s.After < 0 || s.By <= s.After || s.By >= len(r.Commits)
	}) {
		return nil, errors.New("a bisection needs two commits or more, and steps that lie between them")
	}
	if len(r.Steps) == 0 {
		what := "any headline figure, violation, finding or behaviour"
		if r.Target != nil {
			what = r.target()
		}
		return section("No culprit", doc.Name(r.id(0)).Say(" and ").Name(r.id(len(r.Commits)-1)).Say(" were not shown to differ in "+what+".")), nil
	}
	var blocks doc.Blocks
	for _, step := range r.Steps {
		title := doc.Say("Culprit: ").Name(r.id(step.By)).Say(" " + r.Commits[step.By].Subject)
		var body doc.Blocks
		if !step.IsCulprit() {
			title, body = doc.Say("After ").Name(r.id(step.After)).Say(" and by ").Name(r.id(step.By)), r.suspects(step)
		}
		if c, ok := comparisons[step.Comparison]; ok {
			compared, err := newReport(c.Folder, c.Summary)
			if err != nil {
				return nil, err
			}
			if m, ok := compared.Metric(r.Target.Name, r.Target.Phase); ok && !m.Headline && len(m.Values) == 2 { // The opening may lack it.
				change := doc.Join(" → ", amountText(m.Values[0].Median, m.Unit), amountText(m.Values[1].Median, m.Unit))
				body = append(body, doc.Say(r.target()+": ").Then(change).Say("."))
			}
			body = append(body, compared.opening("in its report"), note("The whole comparison is in "+step.Comparison+"/"+PageFile+"."))
		}
		blocks = append(blocks, doc.Heading{Level: 2, Text: title}, body)
	}
	return blocks, nil
}

// suspects lists a range in which no one commit could be singled out.
func (r bisectReport) suspects(step result.BisectStep) doc.Blocks {
	const most = 10
	why := "The trials cannot tell which commit changed " + r.target() + ". It is noisy, or changed a little at a time:"
	if step.Comparison != "" {
		why = "One of these commits changed " + r.target() + ", and those before the last could not be measured:"
	}
	var items doc.List
	for commit := step.After + 1; commit <= step.By && len(items) < most; commit++ {
		items = append(items, doc.Name(r.id(commit)).Say(" "+r.Commits[commit].Subject))
	}
	if rest := step.By - step.After - len(items); rest > 0 {
		items = append(items, doc.Say(fmt.Sprintf("And %d more.", rest)))
	}
	return doc.Blocks{doc.Say(why), items}
}

func showing(c result.Commit) int {
	return floats.Count(func(sample float64) bool { return sample > 0 }, c.Samples)
}

func (r bisectReport) table() doc.Block {
	if r.Target == nil {
		return nil
	}
	t := newTable(numbers("Place"), words("Commit"), numbers("Shows"), numbers("Trials"), words("Subject"))
	if r.Target.Unit != "" {
		t.Columns[2] = numbers("Median")
	}
	for i, c := range r.Commits {
		place, id, subject := number(i), doc.Name(r.id(i)), doc.Say(c.Subject)
		switch {
		case c.Skipped != "":
			t.Add(place, id, doc.Say("skipped"), nil, subject.Below(note(wording.Capitalized(c.Skipped)+".")))
		case len(c.Samples) == 0:
		case r.Target.Unit != "":
			t.Add(place, id, amountText(c.Median, r.Target.Unit), number(len(c.Samples)), subject)
		default:
			t.Add(place, id, doc.Say(fmt.Sprintf("in %d of %s", showing(c), count(len(c.Samples), "trial"))), nil, subject)
		}
	}
	return section("The commits that were run, for "+r.target(), t)
}

func (r bisectReport) figures() []chart.Figure {
	if r.Target == nil {
		return nil
	}
	var points []result.SweepPoint
	var medians, shown, run result.Curve
	for i, c := range r.Commits {
		if len(c.Samples) > 0 {
			points = append(points, result.SweepPoint{Value: fmt.Sprint(i), X: new(float64(i)), State: result.Finished, Violations: []int{0, 0}})
			medians.Values = append(medians.Values, result.Value{Median: c.Median, Samples: c.Samples})
			shown.Values = append(shown.Values, result.Value{Median: new(float64(showing(c)))})
			run.Values = append(run.Values, result.Value{Median: new(float64(len(c.Samples)))})
		}
	}
	body := chart.Curves{Key: "Commits after " + r.id(0), Axis: "Trials", Points: points, Sides: []result.Curve{shown, run}}
	legend := []chart.Side{{Name: "Showing", Note: "the trials that show it"}, {Name: "Run", Note: "all trials of the commit", Color: 1}}
	caption := "Commits that were not run are left out."
	if r.Target.Unit != "" {
		body.Axis, body.Unit, body.Sides = r.Target.Name, r.Target.Unit, []result.Curve{medians}
		legend = []chart.Side{{Name: r.id(0) + " to " + r.id(len(r.Commits)-1), Note: count(len(r.Commits)-1, "commit")}}
		caption = "A large dot is the median of a commit's trials, and a small one is a trial. " + caption
	}
	for _, step := range r.Steps {
		if step.IsCulprit() {
			caption += fmt.Sprintf(" Commit %d, %s, is a culprit.", step.By, r.id(step.By))
		}
	}
	return []chart.Figure{{Name: "commits", Title: "Over the commits: " + r.target(), Caption: caption, Body: body, Sides: legend}}
}
