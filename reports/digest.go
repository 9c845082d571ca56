package reports

import (
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/partition"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

const (
	// digestLines is how many lines follow the verdict, so that a comment shows no more than 15 with its heading.
	digestLines = 10
	// digestWidth is how many characters of a line show. A quoted error or value can be of any length.
	digestWidth = 400
)

// opening is the verdict and its lines. Those that do not fit are counted, and rest says where they are.
func (r report) opening(rest string) []doc.Block {
	verdict := doc.Join(" ", doc.Styled(r.gateStyle(), r.digest.Gate), doc.Say(clip(r.digest.Verdict)))
	shown, hidden := pick(r.digest.Lines, r.digestRoom())
	var items doc.List
	for _, l := range slices.Concat(r.digest.Outcomes, shown) {
		l.Text = clip(l.Text)
		items = append(items, lineText(l))
	}
	if len(hidden) > 0 {
		var counts []string
		for _, same := range partition.By(hidden, func(l wording.Line) wording.Tag { return l.Tag }) {
			counts = append(counts, fmt.Sprintf("%s: %d", same[0].Tag, len(same)))
		}
		items = append(items, doc.Styled(doc.Faint, fmt.Sprintf("And %d more %s (%s).", len(hidden), rest, wording.List(counts))))
	}
	return slices.Concat([]doc.Block{doc.Paragraph(verdict)}, list(items, unlimited), r.wayForward())
}

// digestRoom is how many lines may follow the sides' outcomes, which always show.
func (r report) digestRoom() int {
	const least = 3
	return max(least, digestLines-len(r.digest.Outcomes))
}

// ownOpening is an opening that the summary came with, and that the digest does not repeat.
func (r report) ownOpening() []doc.Block {
	if slices.Equal(r.Opening, r.digest.Sentences()) {
		return nil
	}
	return list(sentences(r.Opening), unlimited)
}

// wholeDigest has every line at full length, if the opening could not.
func (r report) wholeDigest() []doc.Block {
	lines := slices.Concat(r.digest.Outcomes, r.digest.Lines)
	if len(r.digest.Lines) <= r.digestRoom() && !slices.ContainsFunc(lines, func(l wording.Line) bool { return clip(l.Text) != l.Text }) {
		return nil
	}
	var items doc.List
	for _, l := range lines {
		items = append(items, lineText(l))
	}
	return []doc.Block{items}
}

// pick keeps the lines in order, and leaves room for one that counts the hidden ones. The tags take turns, so that many
// lines of one kind do not hide the only one of another.
func pick(lines []wording.Line, limit int) (shown, hidden []wording.Line) {
	if len(lines) <= limit {
		return lines, nil
	}
	tags := partition.By(lines, func(l wording.Line) wording.Tag { return l.Tag })
	taken := make([]int, len(tags))
	for i, room := 0, limit-1; room > 0; i = (i + 1) % len(tags) {
		if taken[i] < len(tags[i]) {
			taken[i]++
			room--
		}
	}
	for i, same := range tags {
		shown, hidden = append(shown, same[:taken[i]]...), append(hidden, same[taken[i]:]...)
	}
	return shown, hidden
}

func clip(text string) string {
	if runes := []rune(text); len(runes) > digestWidth {
		return string(runes[:digestWidth-1]) + "…"
	}
	return text
}

func lineText(l wording.Line) doc.Text {
	style := doc.Strong
	switch l.Tag {
	case wording.Wrong, wording.NewFinding, wording.Worse:
		style = doc.Bad
	case wording.Mended, wording.Better:
		style = doc.Good
	}
	text := doc.Styled(style, l.Tag.String()+":").Say(" " + l.Text)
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
func (r report) undecided() []doc.Block {
	var same, lower, unsure []string
	needed := 0
	for _, m := range r.headlines() {
		switch v, name := m.Values[1], wording.Label(r.Summary, m); {
		case wording.Significant(v), wording.Unproven(m, 1), r.failsGate(m, 1):
		case v.Verdict == result.Same:
			same = append(same, name)
		case v.ReasonCode.Lower():
			lower = append(lower, name)
		default:
			unsure = append(unsure, name)
			if v.TrialsNeeded > 0 && (needed == 0 || v.TrialsNeeded < needed) {
				needed = v.TrialsNeeded
			}
		}
	}
	var blocks []doc.Block
	say := func(title string, names []string, after string) {
		if len(names) > 0 {
			blocks = append(blocks, note(title+": "+wording.List(names)+after+"."))
		}
	}
	say("Lower, which does not count as better here", lower, "")
	say("The same", same, "")
	if needed > 0 {
		say("Unsure", unsure, fmt.Sprintf("; %d or more trials a side would help", needed))
	} else {
		say("Unsure", unsure, "")
	}
	return blocks
}
