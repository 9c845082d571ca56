package reports

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// HuntTerminal writes a hunt's findings, and how much it tried. Its commands name files in dir, the hunt's folder.
func HuntTerminal(w io.Writer, h *result.Hunt, dir string, o TerminalOptions) error {
	r := huntReport{Hunt: h, dir: dir, brief: true}
	return o.write(w, r.opening(), r.findings(), r.coverage())
}

// HuntFiles returns a hunt's report.md and report.html, which have a timeline for each finding.
func HuntFiles(h *result.Hunt, dir string) []File {
	r := huntReport{Hunt: h, dir: dir}
	blocks := doc.Blocks{doc.Heading{Level: 1, Text: doc.Say("Hunt in ").Name(h.Side)}, r.opening(), r.findings(), r.coverage(), r.provenance()}
	return []File{markdownFile(markdownName, blocks...), pageFile(blocks, nil)}
}

type huntReport struct {
	*result.Hunt
	dir   string
	brief bool
}

// openOutcomes are those of the plans that neither plainly survived nor broke the side.
var openOutcomes = []struct {
	outcome result.AttemptOutcome
	title   string
}{
	{result.Unconfirmed, "Wrong once, but not confirmed"},
	{result.SurvivedLate, "Survived, but only after backing off"},
	{result.NotInjected, "The write that the fault waited for did not come"},
	{result.Unrunnable, "Could not run to the end"},
}

func (r huntReport) attempts(outcome result.AttemptOutcome) []result.Attempt {
	return lists.Filter(r.Attempts, func(a result.Attempt) bool { return a.Outcome == outcome })
}

func (r huntReport) opening() doc.Text {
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
	return text
}

func seconds(n float64) time.Duration {
	return time.Duration(n * float64(time.Second)).Round(time.Second)
}

func (r huntReport) findings() doc.Block {
	var blocks doc.Blocks
	for i, f := range r.Findings {
		blocks = append(blocks, section(fmt.Sprintf("%d. %s", i+1, wording.Capitalized(wording.HuntFinding(f))), r.finding(f)))
	}
	shared := lists.Map(r.OnBase, func(f result.HuntFinding) doc.Text {
		return doc.Say(wording.Capitalized(wording.HuntFinding(f)) + ": ").Name(f.Workload)
	})
	return append(blocks, titled(doc.Say("Also on ").Name(r.Base), doc.List(shared)))
}

func (r huntReport) finding(f result.HuntFinding) doc.Block {
	facts := doc.List{doc.Say("Fault: " + wording.HuntFaults(f.Faults) + ".")}
	for _, d := range f.Differences {
		facts = append(facts, doc.Name(d.Object).Say(": expected that "+d.Expected+", but "+d.Actual+"."))
	}
	if f.Error != "" {
		facts = append(facts, doc.Say("Its log says: ").Name(f.Error))
	}
	repeats := fmt.Sprintf("It showed in %d of %d runs of its workload", f.Repeats, f.Runs)
	if kinds := lists.Map(f.ReachedBy, func(kind result.FaultKind) string { return string(kind) }); len(kinds) > 0 {
		repeats += fmt.Sprintf(". %s reached it, by %s", count(f.Plans, "plan"), wording.List(kinds))
	}
	if f.Kind != "panic" && f.Kind != "rebuilt" && len(f.Faults) > 0 {
		facts = append(facts, doc.Say(fmt.Sprintf("It was not repaired within the patience of %s. A later resync might repair it, which a longer ", seconds(r.Patience))).Name("--patience").Say(" would show."))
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
	rerun := r.Rerun
	if slices.Contains(f.Operations, "upgrade") && len(rerun) > 1 { // That needs the base too.
		rerun, trials = slices.Concat([]string{rerun[0], "compare", "--base", r.Base}, rerun[2:]), append(trials, "--explore", "0", "--no-upgrade")
	}
	command := doc.Command(wording.ShellCommand(slices.Concat(rerun, []string{"--workload", path.Join(r.dir, f.Workload)}, trials)))
	blocks := doc.Blocks{append(facts, operations), r.timeline(f.Timeline), command}
	if r.brief {
		return blocks
	}
	return append(blocks, doc.Say("That command exits 1 until the bug is fixed. The history and the log of this run are in ").Name(f.Trial).Say("."))
}

func (r huntReport) timeline(events []result.HuntEvent) doc.Table {
	const briefly = 12
	t := newTable(numbers("Seconds"), words("Who"), words("What"))
	for i, e := range events {
		by, what := doc.Say(e.By), doc.Say(e.What)
		switch {
		case r.brief && i == briefly && len(events) > briefly+1:
			t.Add(nil, nil, note("The report has the rest."))
			return t
		case e.By == "":
			what = note(count(e.Count, "more event"))
		case e.By == "fault":
			by = doc.Styled(doc.Bad, e.By)
		case e.Count > 1:
			what = what.Say(fmt.Sprintf(" (%d times)", e.Count))
		}
		t.Add(doc.Say(fmt.Sprintf("%+.2f", e.At)).Ranked(e.At), by, what)
	}
	return t
}

// coverage says what was tried, and what was not.
func (r huntReport) coverage() doc.Block {
	t := newTable(words("Fault"), numbers("Points"), numbers("Tried"), numbers("Survived"), numbers("Broke it"))
	add := func(name string, n result.Tally) {
		t.Add(doc.Say(name), number(n.Points), number(n.Tried), number(n.Survived), number(n.Broke))
	}
	for _, kind := range result.FaultKinds() {
		if _, asked := r.Points[kind]; asked {
			add(string(kind), r.Tally(kind))
		}
	}
	if r.Pairs > 0 {
		add("pairs", r.PairTally())
	}
	return section("What was tried", t, r.gaps())
}

func (r huntReport) gaps() doc.List {
	gaps := doc.List{doc.Say("Left out, since they lead to the same writes as one of these: " + count(r.Pruned, "point") + ".")}
	singles := lists.Filter(r.Attempts, func(a result.Attempt) bool { return len(a.Faults) <= 1 })
	if left := r.Tally(result.FaultKinds()...).Points - len(singles); left > 0 {
		gaps = append(gaps, doc.Say("Not reached: "+count(left, "point")+". ").Name("--resume").Say(" with a larger ").Name("--budget").Say(" goes on."))
	}
	for _, open := range openOutcomes {
		if attempts := r.attempts(open.outcome); len(attempts) > 0 {
			gap := open.title + ": " + count(len(attempts), "plan") + "."
			if detail := attempts[0].Detail; detail != "" {
				gap += " The first: " + detail + "."
			}
			gaps = append(gaps, doc.Say(gap))
		}
	}
	for _, f := range r.SeenShared {
		if !slices.ContainsFunc(slices.Concat(r.Findings, r.OnBase), f.Like) && len(f.Differences) > 0 {
			gaps = append(gaps, doc.Say("Seen where many plans shared a cluster, but not confirmed with one alone: "+f.Differences[0].Actual+"."))
		}
	}
	for _, s := range r.Stories {
		if s.Searched < len(s.Operations) {
			gaps = append(gaps, doc.Say("Not searched: ").Then(names(s.Operations[s.Searched:])).Say(" of ").Name(s.Object).Say(", because "+s.Limit+"."))
		}
		if len(s.Unsettled) > 0 {
			gaps = append(gaps, doc.Say("Judged only by the workload's rules: ").Then(names(s.Unsettled)).Say(" of ").Name(s.Object).Say(", because the side did not settle even with no fault."))
		}
	}
	if slices.ContainsFunc(r.Stories, func(s result.Story) bool { return s.StatusIgnored }) {
		gaps = append(gaps, doc.Say("The side reaches for its application, which this cluster does not run. What it would do after an answer was not tried, and only the workload's rules judged its status."))
	}
	return gaps
}

// provenance has the command, the stories, and the plans whose outcome is open.
func (r huntReport) provenance() doc.Block {
	stories := newTable(words("Object"), words("Operations"), numbers("Searched"), words("Its plans ran"))
	for _, s := range r.Stories {
		stories.Add(doc.Name(s.Object), doc.Say(strings.Join(s.Operations, ", ")), doc.Say(fmt.Sprintf("%d of %d", s.Searched, len(s.Operations))), doc.Say(map[bool]string{true: "in shared clusters", false: "alone"}[s.Shared]))
	}
	blocks := doc.Blocks{rerun(r.Command)}
	if len(r.Stories) > 0 {
		blocks = append(blocks, doc.Say("The workload ").Name(r.Workload).Say(fmt.Sprintf(", with seed %d, was cut down to these stories.", r.Seed)), stories)
	}
	for _, open := range openOutcomes {
		t := newTable(words("Fault"), words("What happened"))
		for _, a := range r.attempts(open.outcome) {
			t.Add(doc.Say(wording.HuntFaults(a.Faults)), doc.Say(a.Detail))
		}
		blocks = append(blocks, folded(open.title, t))
	}
	return section("How it was run", blocks)
}
