package senders

import (
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

const (
	// leastShare is the share of some requests, or of a change in them, that a line must send to be named.
	leastShare = 0.25
	// mostLines is the number of lines beyond which naming them helps nobody.
	mostLines = 3
)

// Query selects requests. Kind and Phase must be set.
type Query struct {
	Kind func(Kind) bool
	// Phase may be [result.AllPhases].
	Phase string
	// Only, if set, narrows them down by what only a hold shows.
	Only func(Hold) bool
}

// stratum is the samples of one kind in one phase, with weights that add up to the tap's count.
type stratum []sample

// strata also returns how many of the requests are in no stratum, for want of a sample.
func (t *Trace) strata(q Query) (strata []stratum, unsampled float64) {
	for i, p := range t.trial.Phases {
		if p.API == nil || q.Phase != p.Name && q.Phase != result.AllPhases {
			continue
		}
		for _, same := range lists.GroupBy(p.API.Requests, kindOf) {
			kind := kindOf(same[0])
			if !q.Kind(kind) {
				continue
			}
			counted := lists.Sum(same, func(r result.Requests) float64 { return float64(r.Count) })
			s := slices.DeleteFunc(slices.Clone(t.samples), func(x sample) bool { return x.Phase != i || x.Kind != kind })
			if len(s) == 0 {
				unsampled += counted
				continue
			}
			scale := counted / weightOf(s)
			for j := range s {
				s[j].Weight *= scale
			}
			strata = append(strata, s)
		}
	}
	return strata, unsampled
}

func (q Query) admits(x sample) bool { return q.Only == nil || q.Only(x.Hold) }

func (q Query) admitted(strata []stratum) []sample {
	return slices.DeleteFunc(slices.Concat(strata...), func(x sample) bool { return !q.admits(x) })
}

func weightOf(samples []sample) float64 {
	return lists.Sum(samples, func(x sample) float64 { return x.Weight })
}

// count estimates how many requests are like some samples, by Hájek's method.
func count(strata []stratum, like func(sample) bool) (requests, variance float64) {
	for _, s := range strata {
		matching, all := weightOf(slices.DeleteFunc(slices.Clone(s), func(x sample) bool { return !like(x) })), weightOf(s)
		requests += matching
		for _, x := range s {
			deviation := matching / all
			if like(x) {
				deviation--
			}
			variance += x.Weight * max(0, x.Weight-1) * deviation * deviation
		}
	}
	return requests, variance
}

// Line returns the lines that sent most of some requests, or "".
func (t *Trace) Line(q Query) string {
	strata, _ := t.strata(q)
	samples := q.admitted(strata)
	return joinLines(mainLines(samples, t.line, weightOf(samples)))
}

// IdleLine returns the lines that sent most of some requests while nothing was asked of the subject in a phase, or "".
func (t *Trace) IdleLine(phase string, only func(Hold) bool) string {
	busy := slices.ContainsFunc(t.trial.Operations, func(o result.Operation) bool { return o.Phase == phase })
	p, found := lists.Find(t.trial.Phases, func(p result.Phase) bool { return p.Name == phase })
	since := p.Start
	if p.Steady != nil {
		since = p.End - p.Steady.Seconds
	} else if busy || !found {
		return ""
	}
	return t.Line(Query{
		Kind:  func(Kind) bool { return true },
		Phase: phase,
		Only:  func(h Hold) bool { return (h.At-t.origin).Seconds() >= since && only(h) },
	})
}

// mainLines returns the lines of some samples that sent a large share of a number of requests.
func mainLines(samples []sample, line func(chain) string, requests float64) []string {
	byLine := lists.GroupBy(samples, func(x sample) string { return line(x.sender) })
	heavy := lists.Filter(byLine, func(same []sample) bool { return weightOf(same) >= leastShare*requests })
	return lists.Map(heavy, func(same []sample) string { return line(same[0].sender) })
}

// joinLines gives nothing if a library is among the senders, whose line is "".
func joinLines(lines []string) string {
	slices.Sort(lines)
	if lines = slices.Compact(lines); len(lines) > mostLines || slices.Contains(lines, "") {
		return ""
	}
	return strings.Join(lines, " or ")
}
