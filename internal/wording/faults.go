package wording

import (
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
)

// faults come first in an opening, since they decide what the figures mean.
func (s summary) faults() []string {
	var sentences []string
	for _, c := range s.Crashes {
		sentences = append(sentences, Crash(c))
	}
	for _, side := range s.Sides {
		said := len(sentences)
		for _, f := range s.Findings {
			if f.Side == side && f.Kind != result.FindingRBAC && s.leakOf(f) == nil && !f.Advisory && !s.sameOnReference(f) {
				sentences = append(sentences, s.owners(f)+": "+f.Evidence)
				if f.Kind == result.FindingNotExercised {
					sentences = append(sentences, f.Remedy)
				}
			}
		}
		for _, c := range s.Caveats {
			if c.Kind == result.CaveatNeverConverges && c.Side == side && side == s.Sides[0] && len(sentences) == said && !s.metLimit(side) {
				sentences = append(sentences, s.caveat(c))
			}
		}
	}
	return sentences
}

func (s summary) sameOnReference(f result.SideFinding) bool { return f.ReferenceTrials > 0 && !f.New }

// owners names the side of a finding, with those that share it if that is the reference.
func (s summary) owners(f result.SideFinding) string {
	sides := []string{f.Side}
	for _, other := range s.Findings {
		if f.Side == s.Sides[0] && other.Like(f) && s.sameOnReference(other) {
			sides = append(sides, other.Side)
		}
	}
	return List(sides)
}

// Crash is a sentence that quotes the panic.
func Crash(c result.Crash) string {
	what, where := "crashed", ""
	if c.Recovered {
		what = "recovered from a panic"
	}
	if c.Frame != "" {
		where = ", in " + c.Frame
	}
	return fmt.Sprintf("%s %s in %s: %s%s.", c.Side, what, prose.Count(c.Trials, "trial"), c.Message, where)
}

// changes says which sides mend violations and which behave differently, before any saving is named.
func (s summary) changes() []string {
	const mostNames = 3
	var sentences []string
	for _, side := range s.Sides {
		var mended, names []string
		for _, v := range s.MendedViolations {
			if kind := violationName(v); v.Side == side && !slices.Contains(mended, kind) {
				mended = append(mended, kind)
			}
		}
		if len(mended) > 0 {
			sentences = append(sentences, fmt.Sprintf("%s mends violations of %s (%s), and that work may cost more.", side, s.Sides[0], List(mended)))
		}
		for _, c := range s.Behaviour {
			if c.Side == side {
				names = append(names, c.Name)
			}
		}
		if len(names) > mostNames+1 {
			names = append(names[:mostNames], prose.Count(len(names)-mostNames, "other way"))
		}
		if len(names) > 0 {
			sentences = append(sentences, fmt.Sprintf("%s behaves differently from %s, in %s, so a saving may come from doing less.", side, s.Sides[0], List(names)))
		}
	}
	return sentences
}

func violationName(v result.NewViolation) string {
	if v.Learned == "" {
		return v.Kind + " objects"
	}
	return v.Kind + " " + v.Learned
}

// pendingRequeues warns where most reconciles end in one, since equal counts then hide any period.
func (s summary) pendingRequeues() []string {
	var sides []string
	for _, c := range s.Caveats {
		if c.Kind == result.CaveatPendingRequeues && c.Amount >= 0.5 {
			sides = append(sides, c.Side)
		}
	}
	if len(sides) == 0 {
		return nil
	}
	return []string{"Requeues of " + List(sides) + " were pending beyond the trial, so the cost of their period is not measured."}
}
