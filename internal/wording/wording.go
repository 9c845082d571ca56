// Package wording puts the judges' typed results into sentences.
//
// Its functions are pure, and nothing reads their English back. Reports use them, and so does the last step of each
// Summarize, because the result types also carry their sentences. A sentence that is already there is kept, so a
// result that has only sentences passes through unchanged.
package wording

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
)

const prose = quantity.Prose

// summary is a summary with the run that it describes.
type summary struct {
	*result.Summary
	run result.Run
}

// Summary returns a copy of in that has its opening, findings, warnings, gate notes and reasons. Its trial counts, and the
// values of each metric, must have an entry for each side.
func Summary(run result.Run, in *result.Summary) *result.Summary {
	s := summary{new(*in), run}
	s.Metrics = slices.Clone(s.Metrics)
	for i := range s.Metrics {
		values := slices.Clone(s.Metrics[i].Values)
		for side := range values {
			addReasons(&values[side], s.Trials[side])
		}
		s.Metrics[i].Values = values
	}
	s.Findings = slices.Clone(s.Findings)
	for i, f := range s.Findings {
		s.Findings[i] = s.finding(f)
	}
	if s.Warnings == nil {
		s.Warnings = each(s.Caveats, s.caveat)
	}
	if s.Gate != nil && s.Gate.Notes == nil && len(s.Gate.Caveats) > 0 {
		s.Gate = new(*s.Gate)
		s.Gate.Notes = each(s.Gate.Caveats, s.caveat)
	}
	if s.Opening == nil && len(s.Sides) > 0 {
		s.Opening = DigestOf(run, s.Summary).Sentences()
	}
	return s.Summary
}

func addReasons(v *result.Value, trials int) {
	if v.Reason == "" {
		v.Reason = reason(v.ReasonCode, len(v.Samples), trials)
	}
	if v.Step != nil && v.Step.Reason == "" {
		v.Step = new(*v.Step)
		v.Step.Reason = reason(v.Step.ReasonCode, len(v.Samples), trials)
	}
}

func reason(code result.ReasonCode, samples, trials int) string {
	switch code {
	case result.NotMeasured:
		return "not measured"
	case result.NotMeasuredOnSide:
		return "not measured on this side"
	case result.NotMeasuredOnReference:
		return "not measured on the reference"
	case result.SingleTrial:
		return "one trial cannot tell a change from noise"
	case result.TooFewTrials:
		return "too few trials"
	case result.NotSignificant:
		return "the difference could be noise"
	case result.TooNoisy:
		return "too noisy to call the same"
	case result.ScrapeCost:
		return "the cost of serving the harness's scrapes could account for it"
	case result.LowerButWrong:
		return "lower, but this side has violations or faults that the reference does not"
	case result.LowerButForbidden:
		return "lower, but this side's roles forbid requests of its own"
	case result.LowerButLimited:
		return "lower, but this side was held up by a limit of the cluster"
	case result.LowerButLacksMetrics:
		return "lower, but this side lacks metrics or profiles that the reference serves"
	case result.LowerButReactsToLess:
		return "lower, but this side no longer reacts to a kind of its children"
	case result.LowerButPartlyMeasured:
		return fmt.Sprintf("lower, but measured in only %d of this side's %d trials", samples, trials)
	}
	return string(code)
}

// trialNoun is what one measurement of a side is called.
func (s summary) trialNoun() string {
	if s.run.Imported {
		return "sample"
	}
	return "trial"
}

// share says in how many of a side's trials something showed.
func share(count, trials int, noun string) string {
	if count == 1 && trials == 1 {
		return "its one " + noun
	}
	return fmt.Sprintf("%d of %s", count, prose.Count(trials, noun))
}

// List joins items as a sentence does.
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Few names the first items, and counts the others.
func Few(items []string, noun string) string {
	const most = 4
	if len(items) > most {
		items = append(items[:most-1:most-1], prose.Count(len(items)-most+1, noun))
	}
	return List(items)
}

func each[T any](items []T, say func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = say(item)
	}
	return texts
}
