package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// coverage says what was tried, and what was not.
func (r huntReport) coverage() []doc.Block {
	t := doc.Table{Columns: []doc.Column{words("Fault"), numbers("Points"), numbers("Tried"), numbers("Survived"), numbers("Broke it")}}
	add := func(name string, tally result.Tally) {
		row := []doc.Text{doc.Say(name)}
		for _, n := range []int{tally.Points, tally.Tried, tally.Survived, tally.Broke} {
			row = append(row, doc.Say(fmt.Sprint(n)))
		}
		t.Rows = append(t.Rows, row)
	}
	for _, kind := range result.FaultKinds() {
		if _, asked := r.Points[kind]; asked {
			add(string(kind), r.Tally(kind))
		}
	}
	if r.Pairs > 0 {
		add("pairs", r.PairTally())
	}
	return section(doc.Say("What was tried"), t, r.gaps())
}

func (r huntReport) gaps() doc.List {
	count := quantity.Tabular.Count
	gaps := doc.List{doc.Say(fmt.Sprintf("Pruned as equivalent to one of these: %s.", count(r.Pruned, "point")))}
	left := r.Tally(result.FaultKinds()...).Points - len(slices.DeleteFunc(slices.Clone(r.Attempts), func(a result.Attempt) bool { return len(a.Faults) > 1 }))
	if left > 0 {
		gaps = append(gaps, doc.Say(fmt.Sprintf("Not reached: %s. ", count(left, "point"))).Name("--resume").Say(" with a larger ").Name("--budget").Say(" goes on."))
	}
	for _, sort := range r.leftOpen() {
		if n := len(r.attempts(sort.outcome)); n > 0 {
			gap := doc.Say(fmt.Sprintf("%s: %s.", sort.title, count(n, "plan")))
			if detail := r.attempts(sort.outcome)[0].Detail; detail != "" {
				gap = gap.Say(" The first: " + detail + ".")
			}
			gaps = append(gaps, gap)
		}
	}
	for _, s := range r.Stories {
		if s.Searched < len(s.Operations) {
			gaps = append(gaps, doc.Say("Not searched: ").Then(names(s.Operations[s.Searched:])).Say(" of ").Name(s.Object).Say(", because "+s.Limit+"."))
		}
	}
	return gaps
}

type outcomeTitle struct {
	outcome result.AttemptOutcome
	title   string
}

func (huntReport) leftOpen() []outcomeTitle {
	return []outcomeTitle{
		{result.Unconfirmed, "Wrong once, but not confirmed"}, {result.SurvivedLate, "Survived, but only after backing off"},
		{result.NotInjected, "The write that the fault waited for did not come"}, {result.Unrunnable, "Could not run to the end"},
	}
}

func (r huntReport) attempts(outcome result.AttemptOutcome) []result.Attempt {
	return slices.DeleteFunc(slices.Clone(r.Attempts), func(a result.Attempt) bool { return a.Outcome != outcome })
}

// form lists the stories, the plans that neither plainly survived nor broke the side, and the command.
func (r huntReport) form() []doc.Block {
	stories := doc.Table{Columns: []doc.Column{words("Object"), words("Operations"), numbers("Searched")}}
	for _, s := range r.Stories {
		stories.Rows = append(stories.Rows, []doc.Text{doc.Name(s.Object), doc.Say(strings.Join(s.Operations, ", ")), doc.Say(fmt.Sprintf("%d of %d", s.Searched, len(s.Operations)))})
	}
	var blocks []doc.Block
	if len(r.Command) > 0 {
		blocks = append(blocks, doc.Command(shellCommand(withoutOut(r.Command))))
	}
	if len(r.Stories) > 0 {
		blocks = append(blocks, doc.Paragraph(doc.Say("The workload ").Name(r.Workload).Say(fmt.Sprintf(", with seed %d, was cut down to these stories.", r.Seed))), stories)
	}
	for _, sort := range r.leftOpen() {
		t := doc.Table{Columns: []doc.Column{words("Fault"), words("What happened")}}
		for _, a := range r.attempts(sort.outcome) {
			t.Rows = append(t.Rows, []doc.Text{doc.Say(wording.HuntFaults(a.Faults)), doc.Say(a.Detail)})
		}
		if len(t.Rows) > 0 {
			blocks = append(blocks, doc.Details{Summary: sort.title, Blocks: []doc.Block{t}})
		}
	}
	return section(doc.Say("How it was run"), blocks...)
}
