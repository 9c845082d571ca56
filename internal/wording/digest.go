package wording

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// Digest is what a reviewer reads first: one verdict, and a short line for each thing behind it.
type Digest struct {
	// Lead is a change of behaviour, if there is one. Gate says how any gate ended, and Verdict how the sides compare.
	Lead, Gate, Verdict string
	// Outcomes has a line for each side, if there are several to compare.
	Outcomes []Line
	// Lines are in the order of their tags.
	Lines []Line
}

// Line is one sentence of a [Digest].
type Line struct {
	Tag  Tag
	Text string
	// Quotes is set if Text has code in backquotes.
	Quotes bool
	// Cause is the row whose cause on Side says more, if there is one.
	Cause result.Row
	Side  int
	// also counts the figures that it names after the first.
	also int
	// weight orders the lines of one tag, the heaviest first.
	weight float64
}

// Tag says what a [Line] is about. The tags are in the order in which a reviewer needs them.
type Tag int

// The tags. A Caution decides what the other lines mean, and a Note only qualifies them.
const (
	Wrong Tag = iota
	Caution
	Changed
	NewFinding
	Fixed
	Worse
	Better
	Differs
	Alike
	Note
)

func (t Tag) String() string {
	return [...]string{"Wrong", "Caution", "Changed", "New finding", "Fixed", "Worse", "Better", "Differs", "Alike", "Note"}[t]
}

// DigestOf sums up a summary that has been through [Summary].
func DigestOf(run result.Run, s *result.Summary) Digest { return summary{s, run}.digest() }

// Sentences returns the digest as the opening of summary.json.
func (d Digest) Sentences() []string {
	verdict := strings.Join(slices.DeleteFunc([]string{d.Lead, d.Gate, d.Verdict}, func(text string) bool { return text == "" }), " ")
	return append([]string{verdict}, lists.Map(slices.Concat(d.Outcomes, d.Lines), func(l Line) string { return l.Tag.String() + ": " + l.Text })...)
}

func (s summary) digest() Digest {
	d := Digest{Gate: s.gateVerdict(), Lines: slices.Concat(s.sharedFaults(), s.gateCautions(), s.notes())}
	switch len(s.Sides) {
	case 1:
		d.Verdict, d.Lines = s.alone(append(d.Lines, s.caseLines()...))
	case 2:
		lines := slices.Concat(s.differences(1), s.caseLines(), s.storyLines(1))
		d.Verdict, d.Lines = strings.TrimSpace(s.pairVerdict(lines)+" "+Reach(s.Summary)), slices.Concat(d.Lines, s.unreached(), lines, s.upgradeNote())
		d.Lead = s.lead(lines)
	default:
		var rest []Line
		d.Outcomes, rest = s.outcomes()
		d.Verdict, d.Lines = s.manyVerdict(), append(d.Lines, rest...)
	}
	if s.Trials[0] == 0 && len(s.Sides) > 1 {
		d.Verdict = s.Sides[0] + " has no valid trial, so nothing can be compared."
	}
	sortLines(d.Lines)
	return d
}

// differences sets a side against the reference in all but its figures. Its lines do not name the side.
func (s summary) differences(side int) []Line {
	return slices.Concat(s.newFaults(side), s.behaviour(side), s.findingChanges(side))
}

// outcomes has the gravest line of each side, and rest has the others.
func (s summary) outcomes() (outcomes, rest []Line) {
	var alike []string
	for side := 1; side < len(s.Sides); side++ {
		lines := append(s.differences(side), s.balance(side)...)
		sortLines(lines)
		for i := range lines {
			lines[i].Text = s.Sides[side] + ": " + lines[i].Text
		}
		if len(lines) > 0 {
			outcomes, rest = append(outcomes, lines[0]), append(rest, lines[1:]...)
		} else if min(s.Trials[0], s.Trials[side]) > 1 {
			alike = append(alike, s.Sides[side])
		}
	}
	if len(alike) > 0 {
		outcomes = append(outcomes, Line{Tag: Alike, Text: List(alike) + ": no difference is shown."})
	}
	sortLines(outcomes)
	return outcomes, rest
}

func sortLines(lines []Line) {
	slices.SortStableFunc(lines, func(a, b Line) int { return cmp.Or(cmp.Compare(a.Tag, b.Tag), cmp.Compare(b.weight, a.weight)) })
}

func tagged(tag Tag, texts ...string) []Line {
	return lists.Map(texts, func(text string) Line { return Line{Tag: tag, Text: text} })
}

// assessment is empty for a summary that has none.
func (s summary) assessment(side int) result.SideAssessment {
	if s.Assessment == nil || side >= len(s.Assessment.Sides) {
		return result.SideAssessment{}
	}
	return s.Assessment.Sides[side]
}

// single reports whether a side or the reference has too few trials for any verdict.
func (s summary) single(side int) bool { return min(s.Trials[0], s.Trials[side]) == 1 }
