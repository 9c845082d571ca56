package reports

import (
	"fmt"
	"io"
	"path"
	"slices"
	"time"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// HuntTerminal writes a hunt's findings, and how much it tried. Its commands name files in dir, the hunt's folder.
func HuntTerminal(w io.Writer, h *result.Hunt, dir string, o TerminalOptions) error {
	r := huntReport{Hunt: h, dir: dir, brief: true}
	return writeTerminal(w, slices.Concat(r.opening(), r.findings(), r.coverage()), o)
}

// HuntFiles returns a hunt's report.md and report.html, which have a timeline for each finding.
func HuntFiles(h *result.Hunt, dir string) []File {
	r := huntReport{Hunt: h, dir: dir}
	blocks := slices.Concat([]doc.Block{doc.Heading{Level: 1, Text: doc.Say("Hunt in ").Name(h.Side)}}, r.opening(), r.findings(), r.coverage(), r.form())
	return []File{{"report.md", []byte(doc.Markdown(blocks))}, {PageFile, standalone(blocks, nil)}}
}

type huntReport struct {
	*result.Hunt
	dir   string
	brief bool
}

func (r huntReport) opening() []doc.Block {
	count := quantity.Tabular.Count
	singles, pairs := r.Tally(result.FaultKinds()...), r.PairTally()
	text := doc.Name(r.Side).Say(" has ").Styled(doc.Bad, count(len(r.Findings), "finding"))
	if len(r.Findings) == 0 {
		text = doc.Say("Nothing was found in ").Name(r.Side)
	}
	if r.Base != "" {
		text = text.Say(" that ").Name(r.Base).Say(" was not shown to have")
	}
	text = text.Say(fmt.Sprintf(". Of %s, %d had their fault injected", count(singles.Points, "point"), singles.Tried))
	if pairs.Tried > 0 {
		text = text.Say(fmt.Sprintf(", and so had %d of %s", pairs.Tried, count(pairs.Points, "pair")))
	}
	text = text.Say(fmt.Sprintf(", in %s.", seconds(r.Seconds)))
	switch {
	case r.Shard.Count > 0:
		text = text.Say(fmt.Sprintf(" Those are the points of shard %d/%d.", r.Shard.Index, r.Shard.Count))
	case len(r.Shards) > 0 && len(r.Shards) < r.Shards[0].Count:
		text = text.Say(fmt.Sprintf(" Those are the points of only %d of %d shards.", len(r.Shards), r.Shards[0].Count))
	}
	if !r.Finished {
		text = text.Say(" ").Styled(doc.Bad, "The hunt is unfinished.")
	}
	if len(r.Findings) == 0 {
		text = text.Say(" That does not show it to be correct: other faults, operations and timings were not tried.")
	}
	return []doc.Block{doc.Paragraph(text)}
}

func seconds(n float64) time.Duration {
	return time.Duration(n * float64(time.Second)).Round(time.Second)
}

func (r huntReport) findings() []doc.Block {
	var blocks []doc.Block
	for i, f := range r.Findings {
		blocks = append(blocks, section(doc.Say(fmt.Sprintf("%d. %s", i+1, capitalized(wording.HuntFinding(f)))), r.finding(f)...)...)
	}
	var shared doc.List
	for _, f := range r.OnBase {
		shared = append(shared, doc.Say(capitalized(wording.HuntFinding(f))+": ").Name(f.Workload))
	}
	if len(shared) > 0 {
		blocks = append(blocks, section(doc.Say("Also on ").Name(r.Base), shared)...)
	}
	return blocks
}

func (r huntReport) finding(f result.HuntFinding) []doc.Block {
	facts := doc.List{doc.Say("Fault: " + wording.HuntFaults(f.Faults) + ".")}
	for _, d := range f.Differences {
		facts = append(facts, doc.Name(d.Object).Say(": expected that "+d.Expected+", but "+d.Actual+"."))
	}
	if f.Error != "" {
		facts = append(facts, doc.Say("Its log says: ").Name(f.Error))
	}
	var kinds []string
	for _, kind := range f.ReachedBy {
		kinds = append(kinds, string(kind))
	}
	repeats := fmt.Sprintf("It showed in %d of %d runs of its workload", f.Repeats, f.Runs)
	if f.Kind != "panic" && f.Kind != "rebuilt" && len(f.Faults) > 0 {
		repeats += fmt.Sprintf(", and lasted through %s of patience", seconds(r.Patience))
	}
	if len(kinds) > 0 {
		repeats += fmt.Sprintf(". %s reached it, by %s", quantity.Tabular.Count(f.Plans, "plan"), wording.List(kinds))
	}
	facts = append(facts, doc.Say(repeats+"."))
	if f.UntriedOnBase {
		facts = append(facts, doc.Name(r.Base).Say(" may have it too: it fails this workload with no fault, or never makes the write that the fault waits for."))
	}
	operations := doc.Say("Operations: ").Then(names(f.Operations)).Say(".")
	if !f.Shrunk {
		operations = operations.Say(" The budget ended before it was fully shrunk.")
	}
	trials := []string{"--quick"}
	if f.Repeats < f.Runs {
		trials = []string{"--trials", fmt.Sprint(3 * f.Runs / max(1, f.Repeats))}
	}
	command := doc.Command(shellCommand(slices.Concat(r.Rerun, []string{"--workload", path.Join(r.dir, f.Workload)}, trials)))
	blocks := []doc.Block{append(facts, operations), r.timeline(f.Timeline), command}
	if !r.brief {
		blocks = append(blocks, doc.Paragraph(doc.Say("That command exits 1 until the bug is mended. The history and the log of this run are in ").Name(f.Trial).Say(".")))
	}
	return blocks
}

func (r huntReport) timeline(events []result.HuntEvent) doc.Table {
	const briefly = 12
	t := doc.Table{Columns: []doc.Column{numbers("Seconds"), words("Who"), words("What")}}
	for i, e := range events {
		by, what := doc.Say(e.By), doc.Say(e.What)
		switch {
		case r.brief && i == briefly && len(events) > briefly+1:
			t.Rows = append(t.Rows, []doc.Text{nil, nil, doc.Styled(doc.Faint, "The report has the rest.")})
			return t
		case e.By == "":
			what = doc.Styled(doc.Faint, quantity.Tabular.Count(e.Count, "more event"))
		case e.By == "fault":
			by = doc.Styled(doc.Bad, e.By)
		case e.Count > 1:
			what = what.Say(fmt.Sprintf(" (%d times)", e.Count))
		}
		t.Rows = append(t.Rows, []doc.Text{doc.Say(fmt.Sprintf("%+.2f", e.At)).Ranked(e.At), by, what})
	}
	return t
}
