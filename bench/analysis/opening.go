package analysis

import (
	"fmt"
	"math"
	"path"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/words"
	"github.com/reconbench/reconbench/bench/result"
)

func (s *study) opening() []string {
	var sentences []string
	for _, side := range s.sides[1:] {
		if side.comparison.Wrong {
			sentences = append(sentences, s.wrongSentence(side))
		} else if side.comparison.Muted {
			sentences = append(sentences, fmt.Sprintf("%s lacks metrics or profiles that %s has, so none of its figures counts as better.", side.Name, s.sides[0].Name))
		}
	}
	for _, side := range s.sides {
		if n := judge.ViolationsPerTrial(side.trials); n > 0 && (side.comparison == nil || !side.comparison.Wrong) {
			sentences = append(sentences, fmt.Sprintf("%s leaves violations: %s a trial.", side.Name, words.Number(n)))
		}
	}
	switch {
	case len(s.sides) == 1 || len(s.sides[0].trials) == 0:
		sentences = append(sentences, s.aloneSentence())
	case len(s.sides) == 2:
		sentences = append(sentences, s.comparisonSentences(1)...)
	default:
		sentences = append(sentences, s.overview()...)
	}
	for _, leak := range s.summary.Leaks {
		sentences = append(sentences, fmt.Sprintf("%s leaks %s: %s did not return after the objects were deleted, %s an operation%s.",
			leak.Side, map[string]string{measure.Goroutines: "goroutines", measure.LiveHeap: "memory"}[leak.Metric],
			words.Amount(leak.Growth, leak.Unit), words.Amount(leak.PerOperation, leak.Unit), mainCause(leak.Cause, leak.Growth)))
	}
	if s.folder.Run.Workload.Unchecked && !s.folder.Run.Imported {
		sentences = append(sentences, "Correctness was not checked.")
	}
	return sentences
}

func (s *study) wrongSentence(side *side) string {
	reference := s.sides[0]
	var kinds []string
	for _, v := range side.comparison.NewViolations {
		kinds = append(kinds, fmt.Sprintf("%s objects at %s (%d of %s, against %d of %d)",
			v.Kind, v.Phase, v.Trials, words.Plural(len(side.trials), "trial"), v.ReferenceTrials, len(reference.trials)))
	}
	if len(kinds) == 0 {
		kinds = []string{fmt.Sprintf("more violations (%s a trial, against %s)",
			words.Number(judge.ViolationsPerTrial(side.trials)), words.Number(judge.ViolationsPerTrial(reference.trials)))}
	}
	return fmt.Sprintf("%s is wrong: compared with %s it leaves %s, so none of its figures counts as better.",
		side.Name, reference.Name, words.List(kinds))
}

func (s *study) aloneSentence() string {
	reference := s.sides[0]
	if len(reference.trials) == 0 {
		return fmt.Sprintf("%s has no valid trial, so nothing can be compared.", reference.Name)
	}
	sentence := fmt.Sprintf("%s ran alone, for %s, so there are no verdicts.", reference.Name, words.Plural(len(reference.trials), "trial"))
	var figures []string
	for _, pair := range s.headlines {
		if m, ok := s.summary.Metric(pair.Metric, pair.Phase); ok {
			figures = append(figures, fmt.Sprintf("%s (%s)", s.label(m), words.Amount(*m.Values[0].Median, m.Unit)))
		}
	}
	if len(figures) == 0 {
		return sentence
	}
	return sentence + " It was measured for " + words.List(figures) + "."
}

// findings sorts a side's headline rows by what can be said of them.
type findings struct {
	better, worse, lower, same, unsure, differ, equal, unmeasured []string
	trialsNeeded                                                  int
}

func (s *study) findings(index int, single bool) findings {
	var f findings
	for _, pair := range s.headlines {
		m, ok := s.summary.Metric(pair.Metric, pair.Phase)
		if !ok {
			continue
		}
		switch v := m.Values[index]; {
		case v.Change == nil:
			f.unmeasured = append(f.unmeasured, s.label(m))
		case single && v.Change.Estimate == 0:
			f.equal = append(f.equal, s.label(m))
		case single:
			f.differ = append(f.differ, s.change(m, index, s.samplingRemark(m, index)))
		case v.Verdict == result.Better:
			f.better = append(f.better, s.change(m, index, mainCause(v.Cause, v.Change.Estimate)))
		case v.Verdict == result.Worse:
			f.worse = append(f.worse, s.change(m, index, mainCause(v.Cause, v.Change.Estimate)))
		case v.Verdict == result.Same:
			f.same = append(f.same, s.label(m))
		case judge.Withheld(v):
			f.lower = append(f.lower, s.change(m, index, ""))
		default:
			f.unsure = append(f.unsure, s.change(m, index, ""))
			if v.TrialsNeeded > 0 && (f.trialsNeeded == 0 || v.TrialsNeeded < f.trialsNeeded) {
				f.trialsNeeded = v.TrialsNeeded
			}
		}
	}
	return f
}

func (s *study) comparisonSentences(index int) []string {
	reference, side, noun := s.sides[0], s.sides[index], s.trialNoun()
	if len(side.trials) == 0 {
		return []string{side.noTrialSentence()}
	}
	single := min(len(reference.trials), len(side.trials)) == 1
	f := s.findings(index, single)

	var sentences []string
	say := func(before string, items []string, after string) {
		if len(items) > 0 {
			sentences = append(sentences, before+words.List(items)+after)
		}
	}
	say(fmt.Sprintf("%s is worse than %s in ", side.Name, reference.Name), f.worse, ".")
	say(fmt.Sprintf("%s is better than %s in ", side.Name, reference.Name), f.better, ".")
	say(fmt.Sprintf("As measured, %s differs from %s in ", side.Name, reference.Name), f.differ, ".")
	if len(sentences) == 0 {
		sentences = append(sentences, fmt.Sprintf("No headline figure shows %s to be better or worse than %s.", side.Name, reference.Name))
	}
	say("It is lower, which does not count as better, in ", f.lower, ".")
	say("The two are the same, within tolerance, in ", f.same, ".")
	say("The two measured equal in ", f.equal, ".")
	advice := "."
	if f.trialsNeeded > 0 {
		advice = fmt.Sprintf("; %d or more %ss a side would help.", f.trialsNeeded, noun)
	}
	say(fmt.Sprintf("These %ss cannot tell about ", noun), f.unsure, advice)
	say("One side has no figure for ", f.unmeasured, ".")
	if single {
		sentences = append(sentences, s.singleSentence("every verdict"))
	}
	var confounders []string
	for _, c := range s.confounders(side) {
		confounders = append(confounders, c.what)
	}
	say("The two also differ in ", confounders, ", which may account for any of this.")
	return sentences
}

func (s *side) noTrialSentence() string {
	return s.Name + " has no valid trial, so it cannot be compared."
}

func (s *study) singleSentence(verdicts string) string {
	return fmt.Sprintf("One %s cannot tell a change from noise, so %s is unsure; %d a side would give verdicts.",
		s.trialNoun(), verdicts, judge.FewestTrials(len(s.headlines)))
}

func (s *study) label(m result.Metric) string {
	if m.Phase == result.AllPhases || len(s.summary.Phases) == 1 {
		return labels[m.Name]
	}
	return labels[m.Name] + " at " + m.Phase
}

// change gives both medians, and the share between them so that a reader can check it. Among many sides, the share is enough.
func (s *study) change(m result.Metric, index int, remark string) string {
	before, after := *m.Values[0].Median, *m.Values[index].Median
	if before != 0 && before != after {
		if len(s.sides) > 2 {
			return fmt.Sprintf("%s (%s)", s.label(m), words.Percent(after/before-1))
		}
		remark = ", " + words.Percent(after/before-1) + remark
	}
	return fmt.Sprintf("%s (%s → %s%s)", s.label(m), words.Amount(before, m.Unit), words.Amount(after, m.Unit), remark)
}

// mainCause names the first contributor that accounts for half of a change or more.
func mainCause(cause *result.Cause, change float64) string {
	if cause == nil {
		return ""
	}
	i := slices.IndexFunc(cause.Contributors, func(c result.Contributor) bool { return c.Change/change >= 0.5 })
	if i < 0 {
		return ""
	}
	c := cause.Contributors[i]
	if c.By == "function" {
		c.Name = path.Base(c.Name)
	}
	return fmt.Sprintf(", led by the %s %s", c.By, c.Name)
}

func (s *study) samplingRemark(m result.Metric, index int) string {
	margin := math.Hypot(heapError(s.sides[0]), heapError(s.sides[index]))
	if m.Name == measure.LiveHeap && math.Abs(m.Values[index].Change.Estimate) <= margin {
		return ", within the sampling error of ±" + words.Amount(margin, result.Bytes)
	}
	return ""
}
