package wording

import (
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

func (s summary) gateVerdict() string {
	switch gate := s.Gate; {
	case gate == nil:
		return ""
	case gate.Failed && gate.Informational:
		return "The gate would fail, but is informational."
	case gate.BaseWorkload != nil && gate.BaseWorkload.Outcome == result.GateFailed:
		return "The gate failed on the base's workload."
	case gate.Failed:
		return "The gate failed."
	case gate.Limited, gate.Incomplete, gate.Outcome == result.GateInconclusive:
		return "The gate is inconclusive."
	}
	return "The gate passed."
}

// alone starts with the worst that one side shows, which it takes out of the lines.
func (s summary) alone(lines []Line) (verdict string, rest []Line) {
	name, worst := s.Sides[0], s.faults()
	if !s.Limited(name) {
		worst = append(worst, s.knownViolations()...)
	}
	for _, f := range WorstFirst(s.Findings) {
		if f.Unused == nil {
			worst = append(worst, name+": "+f.Evidence)
		}
	}
	verdict = fmt.Sprintf("%s ran alone, for %s, so there are no verdicts.", name, prose.Count(s.Trials[0], TrialNoun(s.run)))
	if s.Trials[0] == 0 {
		verdict = name + " has no valid trial, so nothing can be compared."
	}
	if len(worst) == 0 {
		return verdict, lines
	}
	return worst[0], append(slices.DeleteFunc(lines, func(l Line) bool { return l.Text == worst[0] }), Line{Tag: Note, Text: verdict})
}

func (s summary) manyVerdict() string {
	verdict := fmt.Sprintf("%d sides are compared with %s.", len(s.Sides)-1, s.Sides[0])
	if s.Trials[0] == 1 || slices.Max(s.Trials[1:]) == 1 {
		return verdict + " " + s.singleTrial()
	}
	return verdict
}

func (s summary) pairVerdict(lines []Line) string {
	reference, side := s.Sides[0], s.Sides[1]
	counts := map[Tag]int{}
	for _, l := range lines {
		counts[l.Tag] += 1 + l.also
	}
	var clauses []string
	say := func(tag Tag, clause string) {
		if counts[tag] > 0 {
			clauses = append(clauses, clause)
		}
	}
	say(Wrong, "is wrong")
	say(Changed, "behaves differently")
	say(NewFinding, "has "+prose.Count(counts[NewFinding], "new finding"))
	say(Fixed, "fixes "+prose.Count(counts[Fixed], "fault"))
	say(Worse, "is worse in "+prose.Count(counts[Worse], "figure"))
	say(Better, "is better in "+prose.Count(counts[Better], "figure"))
	if !s.single(1) {
		say(Differs, "may differ in "+prose.Count(counts[Differs], "figure"))
	}
	switch {
	case len(clauses) > 0 && s.single(1):
		return fmt.Sprintf("Against %s, %s %s. %s", reference, side, List(clauses), s.singleTrial())
	case len(clauses) > 0:
		return fmt.Sprintf("Against %s, %s %s.", reference, side, List(clauses))
	case s.Trials[1] == 0:
		return noValidTrial(side)
	case s.single(1):
		return s.singleTrial()
	}
	headlines := lists.Filter(s.Metrics, func(m result.Metric) bool { return m.Headline })
	same := len(lists.Filter(headlines, func(m result.Metric) bool { return m.Values[1].Verdict == result.Same }))
	return fmt.Sprintf("Against %s, %s is the same in %d of %d headline figures, and none is shown to differ.", reference, side, same, len(headlines))
}

func noValidTrial(side string) string { return side + " has no valid trial, so it cannot be compared." }

func (s summary) singleTrial() string {
	sentence := fmt.Sprintf("One %s cannot tell a change from noise, so every figure is unsure", TrialNoun(s.run))
	if s.Assessment != nil && s.Assessment.MinTrials > 0 {
		sentence += fmt.Sprintf("; %d a side would give verdicts", s.Assessment.MinTrials)
	}
	return sentence + "."
}
