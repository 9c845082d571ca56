// Package wording puts the judges' typed results into sentences.
//
// Its functions are pure, and nothing reads their English back. Reports use them, and so does the last step of each
// Summarize, because the result types also carry their sentences. A sentence that is already there is kept, so a
// result that has only sentences passes through unchanged.
package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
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
	if s.Findings != nil {
		s.Findings = lists.Map(s.Findings, s.finding)
	}
	if s.Warnings == nil {
		s.Warnings = lists.Map(s.Caveats, s.caveat)
	}
	if s.Gate != nil && s.Gate.Notes == nil && len(s.Gate.Caveats) > 0 {
		s.Gate = new(*s.Gate)
		s.Gate.Notes = lists.Map(s.Gate.Caveats, s.caveat)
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

var reasons = map[result.ReasonCode]string{
	result.NotMeasured:            "not measured",
	result.NotMeasuredOnSide:      "not measured on this side",
	result.NotMeasuredOnReference: "not measured on the reference",
	result.SingleTrial:            "one trial cannot tell a change from noise",
	result.TooFewTrials:           "too few trials",
	result.NotSignificant:         "the difference could be noise",
	result.TooNoisy:               "too noisy to call the same",
	result.ScrapeCost:             "the cost of serving the harness's scrapes could account for it",
	result.LowerButWrong:          "lower, but this side has violations or faults that the reference does not",
	result.LowerButForbidden:      "lower, but this side's roles forbid requests of its own",
	result.LowerButLimited:        "lower, but this side was held up by a limit of the cluster",
	result.LowerButLacksMetrics:   "lower, but this side lacks metrics or profiles that the reference serves",
	result.LowerButReactsToLess:   "lower, but this side no longer reacts to a kind of its children",
}

func reason(code result.ReasonCode, samples, trials int) string {
	if code == result.LowerButPartlyMeasured {
		return fmt.Sprintf("lower, but measured in only %d of this side's %d trials", samples, trials)
	}
	return cmp.Or(reasons[code], string(code))
}

// TrialNoun is what one measurement of a side is called.
func TrialNoun(run result.Run) string {
	if run.Imported {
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

// Capitalized starts a sentence.
func Capitalized(s string) string {
	if s == "" || s[0] < 'a' || s[0] > 'z' {
		return s
	}
	return strings.ToUpper(s[:1]) + s[1:]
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

// Clip cuts a text down to a number of characters, the last of which is then an ellipsis.
func Clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

// ShellCommand quotes arguments so that a POSIX shell hands them on unchanged.
func ShellCommand(args []string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./,:=+@%"
	quoted := slices.Clone(args)
	for i, arg := range args {
		if arg == "" || strings.Trim(arg, safe) != "" {
			quoted[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
