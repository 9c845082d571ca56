package senders

import (
	"cmp"
	"slices"
	"strings"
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
	// Phase takes a phase's name.
	Phase func(string) bool
	// Only, if set, narrows them down by what only a hold shows.
	Only func(Hold) bool
}

// estimate is a number of requests that is inferred from a sample.
type estimate struct{ count, variance float64 }

// stratum is the samples of one kind in one phase, with weights that add up to the tap's count.
type stratum []sample

// strata also returns how many of the requests are in no stratum, for want of a sample.
func (t *Trace) strata(q Query) (strata []stratum, unsampled float64) {
	for i, p := range t.phases {
		if p.API == nil || !q.Phase(p.Name) {
			continue
		}
		var kinds []Kind
		counts := map[Kind]float64{}
		for _, r := range p.API.Requests {
			if k := kindOf(r); q.Kind(k) {
				if _, seen := counts[k]; !seen {
					kinds = append(kinds, k)
				}
				counts[k] += float64(r.Count)
			}
		}
		for _, k := range kinds {
			var s stratum
			var weight float64
			for _, x := range t.samples {
				if x.Phase == i && x.Kind == k {
					s, weight = append(s, x), weight+x.Weight
				}
			}
			for j := range s {
				s[j].Weight *= counts[k] / weight
			}
			if len(s) == 0 {
				unsampled += counts[k]
			} else {
				strata = append(strata, s)
			}
		}
	}
	return strata, unsampled
}

func (q Query) admits(x sample) bool { return q.Only == nil || q.Only(x.Hold) }

// count estimates how many requests are like some samples, by Hájek's method.
func count(strata []stratum, like func(sample) bool) estimate {
	var e estimate
	for _, s := range strata {
		var matching, all float64
		for _, x := range s {
			if all += x.Weight; like(x) {
				matching += x.Weight
			}
		}
		e.count += matching
		for _, x := range s {
			deviation := matching / all
			if like(x) {
				deviation--
			}
			e.variance += x.Weight * max(0, x.Weight-1) * deviation * deviation
		}
	}
	return e
}

// Line returns the lines that sent most of some requests, or "".
func (t *Trace) Line(q Query) string {
	if t == nil {
		return ""
	}
	strata, _ := t.strata(q)
	return joinLines(mainLines(slices.DeleteFunc(slices.Concat(strata...), func(x sample) bool { return !q.admits(x) }), t.line, 0))
}

// IdleLine returns the lines that sent most of some requests while nothing was asked of the subject in a phase, or "".
func (t *Trace) IdleLine(phase string, only func(Hold) bool) string {
	if t == nil {
		return ""
	}
	for _, p := range t.phases {
		if p.Name != phase || p.Steady == nil && t.busy[phase] {
			continue
		}
		since := p.Start
		if p.Steady != nil {
			since = p.End - p.Steady.Seconds
		}
		return t.Line(Query{
			Kind:  func(Kind) bool { return true },
			Phase: func(name string) bool { return name == phase },
			Only:  func(h Hold) bool { return (h.At-t.origin).Seconds() >= since && only(h) },
		})
	}
	return ""
}

// mainLines returns the lines that sent a large share of some samples, or of a number of requests if that is given.
func mainLines(samples []sample, line func(chain) string, requests float64) []string {
	sent, total := map[string]float64{}, 0.0
	for _, x := range samples {
		sent[line(x.sender)] += x.Weight
		total += x.Weight
	}
	var lines []string
	for name, amount := range sent {
		if amount >= leastShare*cmp.Or(requests, total) {
			lines = append(lines, name)
		}
	}
	return lines
}

// joinLines gives nothing if a library is among the senders, whose line is "".
func joinLines(lines []string) string {
	slices.Sort(lines)
	if lines = slices.Compact(lines); len(lines) > mostLines || slices.Contains(lines, "") {
		return ""
	}
	return strings.Join(lines, " or ")
}
