package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

const (
	// digestLines is how many lines follow the verdict, so that a comment shows no more than 15 with its heading.
	digestLines = 10
	// digestWidth is how many characters of a line show. A quoted error or value can be of any length.
	digestWidth = 400
)

var tagStyles = map[wording.Tag]doc.Style{
	wording.Wrong: doc.Bad, wording.NewFinding: doc.Bad, wording.Worse: doc.Bad, wording.Fixed: doc.Good, wording.Better: doc.Good,
}

// opening is the verdict and its lines. Those that do not fit are counted, and rest says where they are.
func (r report) opening(rest string) doc.Block {
	shown, hidden := r.pickLines()
	var items doc.List
	for _, l := range shown {
		l.Text = clip(l.Text)
		items = append(items, lineText(l))
	}
	if len(hidden) > 0 {
		counts := lists.Map(hidden, func(same []wording.Line) string { return fmt.Sprintf("%s: %d", same[0].Tag, len(same)) })
		items = append(items, note(fmt.Sprintf("And %d more %s (%s).", len(slices.Concat(hidden...)), rest, wording.List(counts))))
	}
	blocks := doc.Blocks{doc.Join(" ", doc.Styled(doc.Strong, r.digest.Lead), doc.Styled(r.gateStyle(), r.digest.Gate), doc.Say(clip(r.digest.Verdict))), items}
	if r.Gate != nil && r.Gate.ToAccept != nil {
		blocks = append(blocks, doc.Say("If this is meant, add these lines to ").Name("gate.yaml").Say(", beside the subject file:"),
			doc.YAML(wording.AcceptLines(*r.Gate.ToAccept)))
	}
	return blocks
}

// wholeDigest has every line at full length, if the opening could not.
func (r report) wholeDigest() doc.List {
	shown, hidden := r.pickLines()
	if len(hidden) == 0 && !slices.ContainsFunc(shown, func(l wording.Line) bool { return clip(l.Text) != l.Text }) {
		return nil
	}
	return lists.Map(slices.Concat(r.digest.Outcomes, r.digest.Lines), lineText)
}

// pickLines always shows the sides' outcomes, and leaves room for a line that counts the hidden ones, which it returns by tag.
// The tags take turns, so that many lines of one kind do not hide the only one of another.
func (r report) pickLines() (shown []wording.Line, hidden [][]wording.Line) {
	const least = 3
	shown, limit := slices.Clone(r.digest.Outcomes), max(least, digestLines-len(r.digest.Outcomes))
	if len(r.digest.Lines) <= limit {
		return append(shown, r.digest.Lines...), nil
	}
	tags := lists.GroupBy(r.digest.Lines, func(l wording.Line) wording.Tag { return l.Tag })
	taken := make([]int, len(tags))
	for i, room := 0, limit-1; room > 0; i = (i + 1) % len(tags) {
		if taken[i] < len(tags[i]) {
			taken[i]++
			room--
		}
	}
	for i, same := range tags {
		if shown = append(shown, same[:taken[i]]...); taken[i] < len(same) {
			hidden = append(hidden, same[taken[i]:])
		}
	}
	return shown, hidden
}

func clip(text string) string { return wording.Clip(text, digestWidth) }

func lineText(l wording.Line) doc.Text {
	text := doc.Styled(cmp.Or(tagStyles[l.Tag], doc.Strong), l.Tag.String()+":").Say(" ")
	if l.Quotes {
		text = text.Then(quoted(l.Text))
	} else {
		text = text.Say(l.Text)
	}
	if l.Cause != (result.Row{}) {
		text = text.Link("Why", causeAnchor(l.Cause, l.Side))
	}
	return text
}

func (r report) gateStyle() doc.Style {
	switch {
	case r.Gate == nil:
	case r.Gate.Failed:
		return doc.Bad
	case r.Gate.Outcome == result.GatePassed:
		return doc.Good
	}
	return doc.Strong
}

// undecided names the headline rows of two sides that have no line in the digest, by their verdict.
func (r report) undecided() doc.Block {
	var same, lower, unsure []string
	needed, help := math.MaxInt, ""
	for _, m := range r.headlines() {
		switch v, name := m.Values[1], wording.Label(r.Summary, m); {
		case wording.Significant(v), wording.Unproven(m, 1), r.failsGate(m, 1):
		case v.Verdict == result.Same:
			same = append(same, name)
		case v.ReasonCode.Lower():
			lower = append(lower, name)
		default:
			unsure = append(unsure, name)
			if v.TrialsNeeded > 0 && v.TrialsNeeded < needed {
				needed, help = v.TrialsNeeded, fmt.Sprintf("; %d or more trials a side would help", v.TrialsNeeded)
			}
		}
	}
	line := func(title string, names []string, after string) doc.Text {
		if len(names) == 0 {
			return nil
		}
		return note(title + ": " + wording.List(names) + after + ".")
	}
	return doc.Blocks{line("Lower, which does not count as better here", lower, ""), line("The same", same, ""), line("Unsure", unsure, help)}
}
