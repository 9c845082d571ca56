package reports

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// EvidenceFile is the page of an evidence pack: a Markdown section whose images are under charts/.
const EvidenceFile = "evidence.md"

// EvidenceFiles returns a pack's page, claims.json, and the charts that the page shows. It draws those from summaries,
// which has one for each run that has begun, by the run's name.
func EvidenceFiles(e *result.Evidence, summaries map[string]*result.Summary) ([]File, error) {
	var claims bytes.Buffer
	encoder := json.NewEncoder(&claims)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(e.Claims); err != nil {
		return nil, fmt.Errorf("encoding the claims: %w", err)
	}

	charts := packCharts{runs: e.Runs, summaries: summaries}
	blocks := slices.Concat([]doc.Block{doc.Heading{Level: 2, Text: withCodeSpans(e.Title)}}, paragraphsWithCode(e.Opening), verdictCounts(e), claimTables(e.Claims))
	for _, section := range e.Sections {
		blocks = append(blocks, doc.Heading{Level: 3, Text: withCodeSpans(section.Title)})
		blocks = append(append(blocks, paragraphsWithCode(section.Paragraphs)...), sectionTable(section.Table)...)
		for _, chart := range section.Charts {
			block, err := charts.add(chart)
			if err != nil {
				return nil, err
			}
			blocks = append(blocks, block)
		}
	}
	files, err := renderAll(charts.figures)
	if err != nil {
		return nil, err
	}
	return append(files, File{"claims.json", claims.Bytes()}, File{EvidenceFile, []byte(doc.Markdown(append(blocks, evidenceRuns(e)...)))}), nil
}

// EvidenceTerminal writes each claim's verdict, in lines of at most 100 columns.
func EvidenceTerminal(w io.Writer, e *result.Evidence, o TerminalOptions) error {
	var claims doc.List
	for _, c := range e.Claims {
		claims = append(claims, doc.Join(": ", claimLabel(c), claimVerdict(c)).Say(". ").Then(withCodeSpans(c.Published)))
	}
	blocks := slices.Concat([]doc.Block{doc.Heading{Level: 1, Text: withCodeSpans(e.Title)}}, verdictCounts(e), []doc.Block{claims})
	if _, err := io.WriteString(w, doc.Terminal(blocks, o.Color)); err != nil {
		return fmt.Errorf("printing the claims: %w", err)
	}
	return nil
}

// withCodeSpans styles text between backticks as a name. There is no other markup.
func withCodeSpans(text string) doc.Text {
	var t doc.Text
	parts := strings.Split(text, "`")
	for i, part := range parts {
		switch {
		case i%2 == 0:
			t = t.Say(part)
		case i == len(parts)-1:
			t = t.Say("`" + part)
		default:
			t = t.Name(part)
		}
	}
	return t
}

func paragraphsWithCode(texts []string) []doc.Block {
	var blocks []doc.Block
	for _, text := range texts {
		blocks = append(blocks, doc.Paragraph(withCodeSpans(text)))
	}
	return blocks
}

// verdictCounts counts the verdicts, and names what keeps claims from being judged.
func verdictCounts(e *result.Evidence) []doc.Block {
	var counts []doc.Text
	for _, finding := range []result.Finding{result.Confirmed, result.Refuted, result.Confounded, result.Inconclusive} {
		if n := len(slices.DeleteFunc(slices.Clone(e.Claims), func(c result.Claim) bool { return c.Verdict != finding })); n > 0 {
			counts = append(counts, doc.Say(fmt.Sprintf("%d %s", n, finding)))
		}
	}
	text := doc.Say(quantity.Tabular.Count(len(e.Claims), "verdict") + ": ").Then(doc.Join(", ", counts...)).Say(".")
	if e.Quick {
		text = text.Say(" This is a quick pack, with one trial a side: what needs statistics is inconclusive.")
	}
	var unfinished []doc.Text
	for _, run := range e.Runs {
		if valid, planned := trialsOf(run); valid < planned || run.Folder == nil {
			unfinished = append(unfinished, doc.Name(run.Name))
		}
	}
	for _, h := range e.Hunts {
		if !e.Quick && (h.Hunt == nil || !h.Hunt.Finished) {
			unfinished = append(unfinished, doc.Name(h.Name))
		}
	}
	if len(unfinished) > 0 {
		text = text.Say(" ").Styled(doc.Bad, "The pack is incomplete.").Say(" These runs lack trials: ").Then(doc.Join(", ", unfinished...)).Say(".")
	}
	return []doc.Block{doc.Paragraph(text)}
}

func claimLabel(c result.Claim) doc.Text {
	return doc.Join(", ", doc.Say(strconv.Itoa(c.ID)), withCodeSpans(c.Case))
}

func claimVerdict(c result.Claim) doc.Text {
	style := map[result.Finding]doc.Style{result.Confirmed: doc.Good, result.Refuted: doc.Bad, result.Confounded: doc.Strong}[c.Verdict]
	if c.Reason == "" && c.Gap != nil {
		c.Reason = wording.Gap(*c.Gap)
	}
	return doc.Join(", because ", doc.Styled(style, string(c.Verdict)), withCodeSpans(c.Reason))
}

func claimTables(claims []result.Claim) []doc.Block {
	verdicts := doc.Table{Columns: []doc.Column{words("Claim"), words("As published"), words("As measured"), words("Verdict")}}
	methods := doc.Table{Columns: []doc.Column{words("Claim"), words("Criterion"), words("Runs")}}
	for _, c := range claims {
		verdicts.Rows = append(verdicts.Rows, []doc.Text{claimLabel(c), withCodeSpans(c.Published), withCodeSpans(c.Measured), claimVerdict(c)})
		criterion := withCodeSpans(c.Criterion)
		if c.Criterion == "" {
			criterion = doc.Name(c.Check)
		}
		var runs []doc.Text
		for _, run := range c.Runs {
			runs = append(runs, doc.Name(run))
		}
		methods.Rows = append(methods.Rows, []doc.Text{claimLabel(c), criterion, doc.Join(", ", runs...)})
	}
	return []doc.Block{verdicts, doc.Details{Summary: "How each claim is judged", Blocks: []doc.Block{methods}}}
}

func sectionTable(cells [][]string) []doc.Block {
	if len(cells) < 2 {
		return nil
	}
	var t doc.Table
	for i, title := range cells[0] {
		t.Columns = append(t.Columns, doc.Column{Title: withCodeSpans(title), Numeric: i > 0})
	}
	for _, row := range cells[1:] {
		var texts []doc.Text
		for _, cell := range row {
			texts = append(texts, withCodeSpans(cell))
		}
		t.Rows = append(t.Rows, texts)
	}
	return []doc.Block{t}
}
