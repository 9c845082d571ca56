package evidence

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// unstarted returns the evidence before any of its runs and hunts has begun.
func (f *File) unstarted() *result.Evidence {
	return &result.Evidence{
		Title: oneLine(f.content.Title),
		Runs:  lists.Map(f.runs, func(run Run) result.EvidenceRun { return result.EvidenceRun{Name: run.Name} }),
		Hunts: lists.Map(f.Hunts, func(h Hunt) result.EvidenceHunt { return result.EvidenceHunt{Name: h.Name} }),
	}
}

// judge fills in the claims and the texts of e, from its runs and hunts.
func (f *File) judge(e *result.Evidence) error {
	top, err := newScope(e.Runs, e.Hunts)
	if err != nil {
		return err
	}
	top = top.let(f.content.Let)
	e.Opening = top.paragraphs(f.content.Text)
	e.Claims = lists.Map(f.content.Claims, func(c claimFile) result.Claim { return top.let(c.Let).claim(c) })
	e.Sections = lists.Map(f.content.Sections, func(s sectionFile) result.Section { return top.let(s.Let).section(s, e.Runs) })
	if top.mistakes.first != nil {
		return fmt.Errorf("%w: %w", ErrBadClaims, top.mistakes.first)
	}
	return nil
}

func (s *scope) claim(c claimFile) result.Claim {
	measured, _ := s.text(c.Measured)
	holds, checkGap := s.condition(c.Check, false)
	// Unless the file says more, whatever fails the check refutes the claim.
	refuted, refuteGap := s.condition(c.Refute, true)
	confounded, confoundedGap := s.condition(c.Confounded, false)
	claim := result.Claim{
		ID: c.ID, Case: oneLine(c.Case), Published: oneLine(c.Published), Criterion: oneLine(c.Criterion), Check: oneLine(c.Check.Text),
		Measured: measured, Verdict: result.Inconclusive, Runs: sets.List(s.used),
	}
	switch {
	case checkGap != nil:
		claim.Gap = checkGap
	case holds && confoundedGap != nil:
		claim.Gap = confoundedGap
	case holds && confounded:
		claim.Verdict = result.Confounded
	case holds:
		claim.Verdict = result.Confirmed
	case refuteGap != nil:
		claim.Gap = refuteGap
	case refuted:
		claim.Verdict = result.Refuted
	default:
		claim.Gap = &result.Gap{Kind: result.GapUndecided}
	}
	if claim.Gap != nil {
		claim.Reason = wording.Gap(*claim.Gap)
	}
	return claim
}

func (s *scope) section(file sectionFile, runs []result.EvidenceRun) result.Section {
	section := result.Section{Title: oneLine(file.Title), Paragraphs: s.paragraphs(file.Text)}
	if file.Table != nil {
		var gap *result.Gap
		if section.Table, gap = s.table(file.Table); gap != nil {
			section.Paragraphs = append(section.Paragraphs, "A table is left out: "+wording.Gap(*gap)+".")
		}
	}
	for _, n := range file.Charts {
		run, chart, _ := strings.Cut(n.Text, "/")
		if chart == "" || !slices.ContainsFunc(runs, func(r result.EvidenceRun) bool { return r.Name == run }) {
			s.mistakes.add(n.Errorf("a chart is a run's name and one of its charts, such as %s/forest, not %.80q", runs[0].Name, n.Text))
		}
		section.Charts = append(section.Charts, result.ChartOf{Run: run, Chart: chart})
	}
	return section
}

// paragraphs leaves out one that lacks a figure, because its words may assume what the figure would be.
func (s *scope) paragraphs(templates []*yamlfile.Node) []string {
	var paragraphs []string
	for _, n := range templates {
		text, gap := s.text(n)
		if gap != nil {
			text = "A paragraph is left out: " + wording.Gap(*gap) + "."
		}
		paragraphs = append(paragraphs, text)
	}
	return slices.Compact(paragraphs)
}

func (s *scope) table(file *tableFile) ([][]string, *result.Gap) {
	scopes, gap := s.each(file.Each)
	table := [][]string{file.Columns}
	for _, inner := range scopes {
		for _, row := range file.Rows {
			if row.Kind != yamlfile.List || len(row.Items) != len(file.Columns) {
				s.mistakes.add(row.Errorf("a row must be a list with a cell for each of the %d columns", len(file.Columns)))
				continue
			}
			table = append(table, lists.Map(row.Items, func(cell *yamlfile.Node) string {
				text, _ := inner.text(cell)
				return text
			}))
		}
	}
	if gap != nil {
		return nil, gap
	}
	return table, nil
}
