package wording

import (
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
)

// opening puts correctness first, then the comparison, then leaks.
func (s summary) opening() []string {
	sentences := append(s.forbiddenSides(true), s.faults()...)
	for i, side := range s.Assessment.Sides {
		if side.Wrong && !side.Limited {
			sentences = append(sentences, s.wrongSide(i))
		} else if side.LacksMetrics {
			sentences = append(sentences, fmt.Sprintf("%s lacks metrics or profiles that %s has, so none of its figures counts as better.", side.Side, s.Sides[0]))
		}
	}
	sentences = append(sentences, s.clusterLimits()...)
	for _, side := range s.Assessment.Sides {
		switch violations := prose.Number(side.ViolationsPerTrial); {
		case side.ViolationsPerTrial == 0 || side.Wrong && !side.Limited:
		case s.metLimit(side.Side):
			sentences = append(sentences, fmt.Sprintf("That limit may be why %s leaves objects short of their end state: %s a trial.", side.Side, violations))
		default:
			sentences = append(sentences, fmt.Sprintf("%s leaves violations: %s a trial.", side.Side, violations))
		}
	}
	sentences = slices.Concat(sentences, s.forbiddenSides(false), s.changes())
	switch {
	case s.Trials[0] == 0:
		sentences = append(sentences, s.Sides[0]+" has no valid trial, so nothing can be compared.")
	case len(s.Sides) == 1:
		sentences = append(sentences, s.oneSide())
	case len(s.Sides) == 2:
		sentences = append(sentences, s.twoSides()...)
	default:
		sentences = append(sentences, s.manySides()...)
	}
	for _, leak := range s.Leaks {
		sentences = append(sentences, leak.Side+" "+leaks(leak))
	}
	sentences = append(sentences, s.pendingRequeues()...)
	if !s.run.Checked() && !s.run.Imported {
		sentences = append(sentences, "Correctness was not checked.")
	}
	return sentences
}

func (s summary) wrongSide(side int) string {
	const mostKinds = 4
	var kinds, learned []string
	for _, v := range s.NewViolations {
		if v.Side != s.Sides[side] || slices.Contains(learned, violationName(v)) {
			continue
		}
		if v.Learned != "" {
			learned = append(learned, violationName(v))
		}
		counts := fmt.Sprintf("%d of %s, against %d of %d", v.Trials, prose.Count(s.Trials[side], "trial"), v.ReferenceTrials, s.Trials[0])
		if v.ReferenceTrials >= v.Trials {
			counts = fmt.Sprintf("%s a trial, against %s", prose.Number(v.PerTrial), prose.Number(v.ReferencePerTrial))
		}
		kinds = append(kinds, fmt.Sprintf("%s at %s (%s)", violationName(v), v.Phase, counts))
	}
	own, reference := s.Assessment.Sides[side].ViolationsPerTrial, s.Assessment.Sides[0].ViolationsPerTrial
	switch {
	case len(kinds) > mostKinds+1:
		kinds = append(kinds[:mostKinds], prose.Count(len(kinds)-mostKinds, "other kind")+" of violation")
	case len(kinds) > 0:
	case own <= reference:
		return fmt.Sprintf("That fault is new on %s, so none of its figures counts as better.", s.Sides[side])
	default:
		kinds = []string{fmt.Sprintf("more violations (%s a trial, against %s)", prose.Number(own), prose.Number(reference))}
	}
	return fmt.Sprintf("%s is wrong: compared with %s it leaves %s, so none of its figures counts as better.", s.Sides[side], s.Sides[0], List(kinds))
}

func (s summary) oneSide() string {
	sentence := fmt.Sprintf("%s ran alone, for %s, so there are no verdicts.", s.Sides[0], prose.Count(s.Trials[0], "trial"))
	figures := each(s.headlines(), func(m result.Metric) string {
		return fmt.Sprintf("%s (%s)", s.label(m), prose.Optional(m.Values[0].Median, m.Unit))
	})
	if len(figures) == 0 {
		return sentence
	}
	return sentence + " It was measured for " + List(figures) + "."
}

func (s summary) twoSides() []string {
	reference, side, noun := s.Sides[0], s.Sides[1], s.trialNoun()
	if s.Trials[1] == 0 {
		return []string{noValidTrial(side)}
	}
	single := min(s.Trials[0], s.Trials[1]) == 1
	rows := s.groupHeadlines(1, single)

	var sentences []string
	say := func(before string, items []string, after string) {
		if len(items) > 0 {
			sentences = append(sentences, before+List(items)+after)
		}
	}
	say(fmt.Sprintf("%s is worse than %s in ", side, reference), rows.worse, ".")
	say(fmt.Sprintf("%s is better than %s in ", side, reference), rows.better, ".")
	say(fmt.Sprintf("As measured, %s differs from %s in ", side, reference), rows.differ, ".")
	if len(sentences) == 0 {
		sentences = append(sentences, fmt.Sprintf("No headline figure shows %s to be better or worse than %s.", side, reference))
	}
	say("It is lower, which does not count as better, in ", rows.lower, ".")
	say("The two are the same, within tolerance, in ", rows.same, ".")
	say("The two measured equal in ", rows.equal, ".")
	advice := "."
	if rows.trialsNeeded > 0 {
		advice = fmt.Sprintf("; %d or more %ss a side would help.", rows.trialsNeeded, noun)
	}
	say(fmt.Sprintf("These %ss cannot tell about ", noun), rows.unsure, advice)
	say("One side has no figure for ", rows.unmeasured, ".")
	if single {
		sentences = append(sentences, s.singleTrial("every verdict"))
	}
	settings := each(s.confounders(), func(c result.Confounder) string { return settingNames[c.Setting] })
	say("The two also differ in ", settings, ", which may account for any of this.")
	return sentences
}

// manySides gives a sentence for each side that has verdicts, then each caveat once.
func (s summary) manySides() []string {
	var sentences, single []string
	for i := 1; i < len(s.Sides); i++ {
		switch min(s.Trials[0], s.Trials[i]) {
		case 0:
			sentences = append(sentences, noValidTrial(s.Sides[i]))
		case 1:
			single = append(single, s.Sides[i])
		default:
			sentences = append(sentences, fmt.Sprintf("Against %s, %s is %s.", s.Sides[0], s.Sides[i], s.groupHeadlines(i, false).brief()))
		}
	}
	if len(single) == len(s.Sides)-1 {
		sentences = append(sentences, s.singleTrial("every verdict"), "The tables give the figures as measured.")
	} else if len(single) > 0 {
		sentences = append(sentences, s.singleTrial("every verdict on "+List(single)))
	}
	for _, c := range s.confounders() {
		sentences = append(sentences, fmt.Sprintf("%s also differs from %s in %s, which may account for any of the changes.",
			s.Sides[0], s.sideList(c.Sides), settingNames[c.Setting]))
	}
	return sentences
}

func noValidTrial(side string) string { return side + " has no valid trial, so it cannot be compared." }

func (s summary) singleTrial(verdicts string) string {
	return fmt.Sprintf("One %s cannot tell a change from noise, so %s is unsure; %d a side would give verdicts.", s.trialNoun(), verdicts, s.Assessment.MinTrials)
}
