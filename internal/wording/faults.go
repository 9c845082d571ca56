package wording

import (
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
)

// workFinding words a finding about how a side works, or fails to.
func workFinding(f result.SideFinding, trials int) result.SideFinding {
	when := fmt.Sprintf("in %d of %s", f.Trials, prose.Count(trials, "trial"))
	rates := prose.Number(f.Requests) + " requests a second"
	if f.Reconciles > 0 {
		rates = prose.Number(f.Reconciles) + " reconciles and " + rates
	}
	rates = fmt.Sprintf("%s for %s at %s, %s", rates, prose.Count(f.Objects, "object"), f.Phase, when)
	switch f.Kind {
	case result.FindingHotLoop:
		f.Evidence, f.Remedy = "It is in a hot loop: "+rates+".", "Requeue after a longer time, or wait for an event."
		if f.Field != "" {
			f.Evidence = fmt.Sprintf("It is in a hot loop that rewrites %s: %s.", f.Field, rates)
			f.Remedy = "Each write wakes it again. Write the field only when its meaning changes."
		}
	case result.FindingPolling:
		f.Evidence, f.Remedy = "It polls: "+rates+".", "If it waits for an object of the cluster, watch that instead."
	case result.FindingReconcileErrors:
		f.Evidence, f.Remedy = fmt.Sprintf("Its reconciles fail, %s of them, %s.", quantity.Share(f.Share), when), "Its log may say why."
		if f.Error != "" {
			f.Evidence, f.Remedy = f.Evidence+" The commonest error is: "+f.Error+".", "Mend that, or give it what it lacks in the subject file or the workload."
		}
	case result.FindingNotExercised:
		f.Evidence = "No controller of it ran " + when + ", and it watches nothing."
		f.Remedy = "It may be waiting for leader election, or a flag may have to turn its controllers on."
		if len(f.Watched) > 0 {
			f.Evidence = fmt.Sprintf("No controller of it ran %s, although it watches %s.", when, List(f.Watched))
			f.Remedy = "Check that the workload's objects are of those kinds, in a namespace and with the labels that it selects."
		}
		if f.Error != "" {
			f.Evidence += " Its commonest error is: " + f.Error + "."
		}
	}
	return f
}

// faults come first in an opening, since they decide what the figures mean.
func (s summary) faults() []string {
	var sentences []string
	for _, c := range s.Crashes {
		sentences = append(sentences, Crash(c))
	}
	for _, side := range s.Sides {
		said := len(sentences)
		for _, f := range s.Findings {
			if f.Side == side && f.Kind != result.FindingRBAC && f.Kind != result.FindingPolling && !s.sameOnReference(f) {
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
		if f.Side == s.Sides[0] && other.Kind == f.Kind && s.sameOnReference(other) {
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
