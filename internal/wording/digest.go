package wording

import (
	"cmp"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
)

// Digest is what a reviewer reads first: one verdict, and a short line for each thing behind it.
type Digest struct {
	// Gate says how the gate ended, if there is one. Verdict says how the sides compare.
	Gate, Verdict string
	// Lines are in the order of their tags.
	Lines []Line
}

// Line is one sentence of a [Digest].
type Line struct {
	Tag  Tag
	Text string
	// Cause is the row whose cause says more, if there is one.
	Cause result.Row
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
	Mended
	Worse
	Better
	Differs
	Note
)

func (t Tag) String() string {
	return [...]string{"Wrong", "Caution", "Changed", "New finding", "Mended", "Worse", "Better", "Differs", "Note"}[t]
}

// DigestOf sums up a summary that has been through [Summary].
func DigestOf(run result.Run, s *result.Summary) Digest { return summary{s, run}.digest() }

// Sentences returns the digest as the opening of summary.json.
func (d Digest) Sentences() []string {
	verdict := d.Verdict
	if d.Gate != "" {
		verdict = d.Gate + " " + verdict
	}
	return append([]string{verdict}, each(d.Lines, func(l Line) string { return l.Tag.String() + ": " + l.Text })...)
}

func (s summary) digest() Digest {
	d := Digest{Gate: s.gateVerdict(), Lines: slices.Concat(s.sharedFaults(), s.gateCautions(), s.notes())}
	var comparisons []comparison
	for side := 1; side < len(s.Sides); side++ {
		c := comparison{side: side, lines: slices.Concat(s.newFaults(side), s.behaviour(side), s.findingChanges(side), s.figures(side))}
		comparisons = append(comparisons, c)
		for _, l := range c.lines {
			if len(s.Sides) > 2 {
				l.Text = s.Sides[side] + ": " + l.Text
			}
			d.Lines = append(d.Lines, l)
		}
	}
	d.Verdict = s.verdict(comparisons)
	slices.SortStableFunc(d.Lines, func(a, b Line) int { return cmp.Or(cmp.Compare(a.Tag, b.Tag), cmp.Compare(b.weight, a.weight)) })
	return d
}

// comparison holds the lines that set a side against the reference. They do not name the side.
type comparison struct {
	side  int
	lines []Line
}

func (c comparison) count(tag Tag) int {
	n := 0
	for _, l := range c.lines {
		if l.Tag == tag {
			n++
		}
	}
	return n
}

func tagged(tag Tag, texts ...string) []Line {
	lines := make([]Line, len(texts))
	for i, text := range texts {
		lines[i] = Line{Tag: tag, Text: text}
	}
	return lines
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
