package wording

import (
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
)

func (s summary) gateVerdict() string {
	switch gate := s.Gate; {
	case gate == nil:
		return ""
	case gate.Failed && gate.Informational:
		return "The gate would fail, but is informational."
	case gate.Failed:
		return "The gate failed."
	case gate.Limited, gate.Incomplete, gate.Outcome == result.GateInconclusive:
		return "The gate is inconclusive."
	}
	return "The gate passed."
}

func (s summary) verdict(comparisons []comparison) string {
	reference := s.Sides[0]
	switch {
	case s.Trials[0] == 0:
		return reference + " has no valid trial, so nothing can be compared."
	case len(comparisons) == 0:
		return fmt.Sprintf("%s ran alone, for %s, so there are no verdicts.", reference, prose.Count(s.Trials[0], s.trialNoun()))
	case len(comparisons) == 1:
		return s.pairVerdict(comparisons[0])
	}
	var clauses []string
	for _, kind := range []struct {
		tag       Tag
		one, many string
	}{
		{Wrong, "is wrong", "are wrong"}, {Changed, "behaves differently", "behave differently"}, {NewFinding, "has new findings", "have new findings"},
		{Worse, "is worse in some figure", "are worse in some figure"}, {Better, "is better in some figure", "are better in some figure"},
		{Differs, "may differ in some figure", "may differ in some figure"},
	} {
		switch n := len(slices.DeleteFunc(slices.Clone(comparisons), func(c comparison) bool { return c.count(kind.tag) == 0 })); {
		case n == 1:
			clauses = append(clauses, "1 "+kind.one)
		case n > 1:
			clauses = append(clauses, fmt.Sprint(n, " ", kind.many))
		}
	}
	single := !slices.ContainsFunc(comparisons, func(c comparison) bool { return !s.single(c.side) })
	switch {
	case len(clauses) == 0 && single:
		return s.singleTrial()
	case len(clauses) == 0:
		clauses = []string{"none is shown to be better or worse"}
	}
	verdict := fmt.Sprintf("Of %d sides against %s, %s.", len(comparisons), reference, List(clauses))
	if single {
		verdict += " " + s.singleTrial()
	}
	return verdict
}

func (s summary) pairVerdict(c comparison) string {
	reference, side := s.Sides[0], s.Sides[c.side]
	var clauses []string
	say := func(tag Tag, clause string) {
		if c.count(tag) > 0 {
			clauses = append(clauses, clause)
		}
	}
	say(Wrong, "is wrong")
	say(Changed, "behaves differently")
	say(NewFinding, "has "+prose.Count(c.count(NewFinding), "new finding"))
	say(Mended, "mends "+prose.Count(c.count(Mended), "fault"))
	say(Worse, "is worse in "+prose.Count(c.count(Worse), "figure"))
	say(Better, "is better in "+prose.Count(c.count(Better), "figure"))
	if !s.single(c.side) {
		say(Differs, "may differ in "+prose.Count(c.count(Differs), "figure"))
	}
	switch {
	case len(clauses) > 0 && s.single(c.side):
		return fmt.Sprintf("Against %s, %s %s. %s", reference, side, List(clauses), s.singleTrial())
	case len(clauses) > 0:
		return fmt.Sprintf("Against %s, %s %s.", reference, side, List(clauses))
	case s.Trials[c.side] == 0:
		return noValidTrial(side)
	case s.single(c.side):
		return s.singleTrial()
	}
	headlines := s.headlines()
	same := len(slices.DeleteFunc(slices.Clone(headlines), func(m result.Metric) bool { return m.Values[c.side].Verdict != result.Same }))
	switch same {
	case 0:
		return fmt.Sprintf("No headline figure shows %s to be better or worse than %s, or the same.", side, reference)
	case len(headlines):
		return fmt.Sprintf("Against %s, %s is the same in every headline figure.", reference, side)
	}
	return fmt.Sprintf("Against %s, %s is the same in %d of %d headline figures, and none is shown to differ.", reference, side, same, len(headlines))
}

func noValidTrial(side string) string { return side + " has no valid trial, so it cannot be compared." }

func (s summary) singleTrial() string {
	sentence := fmt.Sprintf("One %s cannot tell a change from noise, so every figure is unsure", s.trialNoun())
	if s.Assessment != nil && s.Assessment.MinTrials > 0 {
		sentence += fmt.Sprintf("; %d a side would give verdicts", s.Assessment.MinTrials)
	}
	return sentence + "."
}
