package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/chart"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// Evidence has a pack's evidence.md, and the charts that it shows. It draws those from summaries, which has one for each
// run that has begun, by the run's name. The short form has each claim's verdict.
func Evidence(e *result.Evidence, summaries map[string]*result.Summary) (Report, error) {
	var figures []chart.Figure
	opening := doc.Heading{Level: 2, Text: quoted(e.Title)}
	blocks := doc.Blocks{opening, paragraphs(e.Opening), verdictCounts(e), claimTables(e.Claims)}
	for _, s := range e.Sections {
		blocks = append(blocks, doc.Heading{Level: 3, Text: quoted(s.Title)}, paragraphs(s.Paragraphs), sectionTable(s.Table))
		for _, wanted := range s.Charts {
			switch figure, err := runFigure(folderOf(e, wanted), summaries[wanted.Run], wanted); {
			case err != nil:
				return Report{}, fmt.Errorf("the run %s: %w", wanted.Run, err)
			case figure.Body == nil:
				blocks = append(blocks, doc.Say("The run ").Name(wanted.Run).Say(" has no chart ").Name(wanted.Chart).Say("."))
			default:
				figures, blocks = append(figures, figure), append(blocks, image(figure))
			}
		}
	}
	claims := lists.Map(e.Claims, func(c result.Claim) doc.Text {
		return doc.Join(": ", claimLabel(c), claimVerdict(c)).Say(". ").Then(quoted(c.Published))
	})
	charts, err := renderAll(figures)
	return Report{append([]File{markdownFile("evidence.md", blocks, evidenceRuns(e))}, charts...), doc.Blocks{opening, verdictCounts(e), doc.List(claims)}}, err
}

// runFigure has no body if the run lacks that chart.
func runFigure(f *result.Folder, s *result.Summary, wanted result.ChartOf) (chart.Figure, error) {
	if f == nil {
		return chart.Figure{}, nil
	}
	r, err := newReport(f, s)
	if err != nil {
		return chart.Figure{}, err
	}
	figure, _ := lists.Find(r.figures(), func(f chart.Figure) bool { return f.Name == wanted.Chart })
	figure.Name = wanted.Run + "-" + wanted.Chart
	return figure, nil
}

// SharePalette gives a side one colour in all the runs of a pack. The runs that its page shows get the first colours.
func SharePalette(e *result.Evidence) {
	shown := slices.Concat(lists.Map(e.Sections, func(s result.Section) []result.ChartOf { return s.Charts })...)
	folders := append(lists.Map(shown, func(c result.ChartOf) *result.Folder { return folderOf(e, c) }), lists.Map(e.Runs, func(r result.EvidenceRun) *result.Folder { return r.Folder })...)
	var palette []string
	for _, f := range lists.Filter(folders, func(f *result.Folder) bool { return f != nil }) {
		for _, side := range f.Run.Sides {
			palette = lists.AppendNew(palette, side.Name)
		}
		f.Palette = palette
	}
}

// folderOf is nil if the chart's run has not begun.
func folderOf(e *result.Evidence, c result.ChartOf) *result.Folder {
	run, _ := lists.Find(e.Runs, func(r result.EvidenceRun) bool { return r.Name == c.Run })
	return run.Folder
}

func paragraphs(texts []string) doc.Blocks {
	return lists.Map(texts, func(text string) doc.Block { return quoted(text) })
}

// verdictCounts counts the verdicts, and names what keeps claims from being judged.
func verdictCounts(e *result.Evidence) doc.Text {
	var counts, unfinished []string
	for _, finding := range []result.Finding{result.Confirmed, result.Refuted, result.Confounded, result.Inconclusive} {
		if n := len(lists.Filter(e.Claims, func(c result.Claim) bool { return c.Verdict == finding })); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, finding))
		}
	}
	text := doc.Say(count(len(e.Claims), "verdict") + ": " + strings.Join(counts, ", ") + ".")
	if e.Quick {
		text = text.Say(" This is a quick pack, with one trial a side: what needs statistics is inconclusive.")
	}
	for _, run := range e.Runs {
		if run.Folder == nil || validTrials(run.Folder) < plannedTrials(run.Folder) {
			unfinished = append(unfinished, run.Name)
		}
	}
	for _, h := range e.Hunts {
		if !e.Quick && (h.Hunt == nil || !h.Hunt.Finished) {
			unfinished = append(unfinished, h.Name)
		}
	}
	if len(unfinished) > 0 {
		text = text.Say(" ").Styled(doc.Bad, "The pack is incomplete.").Say(" These runs lack trials: ").Then(names(unfinished)).Say(".")
	}
	return text
}

func claimLabel(c result.Claim) doc.Text { return doc.Join(", ", number(c.ID), quoted(c.Case)) }

func claimVerdict(c result.Claim) doc.Text {
	style := map[result.Finding]doc.Style{result.Confirmed: doc.Good, result.Refuted: doc.Bad, result.Confounded: doc.Strong}[c.Verdict]
	return doc.Join(", because ", doc.Styled(style, string(c.Verdict)), quoted(c.Reason))
}

func claimTables(claims []result.Claim) doc.Block {
	verdicts := newTable(words("Claim"), words("As published"), words("As measured"), words("Verdict"))
	methods := newTable(words("Claim"), words("Criterion"), words("Runs"))
	for _, c := range claims {
		verdicts.Add(claimLabel(c), quoted(c.Published), quoted(c.Measured), claimVerdict(c))
		criterion := quoted(c.Criterion)
		if c.Criterion == "" {
			criterion = doc.Name(c.Check)
		}
		methods.Add(claimLabel(c), criterion, names(c.Runs))
	}
	return doc.Blocks{verdicts, folded("How each claim is judged", methods)}
}

// sectionTable takes the first row for the titles.
func sectionTable(cells [][]string) (t doc.Table) {
	if len(cells) == 0 {
		return t
	}
	for i, title := range cells[0] {
		t.Columns = append(t.Columns, doc.Column{Title: quoted(title), Numeric: i > 0})
	}
	for _, row := range cells[1:] {
		t.Add(lists.Map(row, quoted)...)
	}
	return t
}

// evidenceRuns tells a reviewer what was run, on what, and how to repeat it.
func evidenceRuns(e *result.Evidence) doc.Block {
	runs := newTable(words("Run"), numbers("Valid trials"), words("Notes"), words("Command"))
	var settings []string
	for _, run := range e.Runs {
		f := run.Folder
		if f == nil {
			runs.Add(doc.Name(run.Name), number(0), doc.Say("not begun"), nil)
			continue
		}
		runs.Add(doc.Name(run.Name), doc.Say(fmt.Sprintf("%d of %d", validTrials(f), plannedTrials(f))), runNotes(f), doc.Name(wording.ShellCommand(f.Run.Command)))
		for _, side := range f.Run.Sides {
			if s := setting(f.Run.Environment, side.Versions); side.Versions.APIServer != "" && !slices.Contains(settings, s) {
				settings = append(settings, s)
			}
		}
	}
	for _, h := range e.Hunts {
		if h.Hunt == nil {
			runs.Add(doc.Name(h.Name), number(0), doc.Say("not begun"), nil)
			continue
		}
		tally := h.Hunt.Tally(result.FaultKinds()...)
		runs.Add(doc.Name(h.Name), doc.Say(fmt.Sprintf("%d of %d", tally.Tried, tally.Points)), doc.Say("a hunt, under ").Name("hunts/"), doc.Name(wording.ShellCommand(h.Hunt.Command)))
	}
	text := doc.Say("Every verdict is computed by a check in the pack's ").Name("claims.yaml").Say(". Each run has its raw captures, report and warnings under ").
		Name("runs/").Say(", and ").Name("reconbench report").Say(" rebuilds this page from them.")
	if len(settings) > 0 {
		text = text.Say(" Measured on " + strings.Join(settings, "; and on ") + ".")
	}
	return doc.Blocks{doc.Heading{Level: 3, Text: doc.Say("Checking this evidence")}, rerun(e.Command), text, folded("The runs", runs)}
}

func plannedTrials(f *result.Folder) int { return len(f.Run.Sides) * f.Run.Trials }

func validTrials(f *result.Folder) int {
	return lists.Sum(f.Run.Sides, func(side result.Side) int { return len(f.Valid(side.Name)) })
}

func runNotes(f *result.Folder) doc.Text {
	var notes []doc.Text
	if n := len(lists.Filter(f.Trials, func(t result.Trial) bool { return t.Invalid != "" })); n > 0 {
		notes = append(notes, doc.Say(count(n, "invalid trial")+" left out"))
	}
	for _, s := range f.SetAside {
		notes = append(notes, doc.Name(s.Dir).Say(" set aside: "+s.Why))
	}
	if n := len(f.Run.Resumed); n > 0 {
		notes = append(notes, doc.Say("resumed "+count(n, "time")))
	}
	return doc.Join("; ", notes...)
}

func setting(env result.Environment, v result.Versions) string {
	parts := []string{fmt.Sprintf("%s/%s with %s", env.OS, env.Arch, count(env.CPUs, "CPU"))}
	for _, part := range [][2]string{{"kube-apiserver ", v.APIServer}, {"etcd ", v.Etcd}, {"controller-runtime ", v.ControllerRuntime}, {"", v.Go}} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	return strings.Join(parts, ", ")
}
