package learn

import (
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// This file is for runs that vary the seed. Only the trials of one round then share a plan, and one trial cannot show
// what varies by chance. So each round is judged by itself, and what several rounds show is kept.

func variesSeed(trials []*Trial) bool {
	return slices.ContainsFunc(trials, func(t *Trial) bool { return t.record.Seed != trials[0].record.Seed })
}

// violationName is what a violation has in common with its like in another plan.
type violationName struct{ phase, kind, learned string }

func nameOf(v result.Violation) violationName { return violationName{v.Phase, v.Kind, v.Learned} }

// trialsByName counts the trials that have each violation.
func (f Found) trialsByName() map[violationName]int {
	counts := map[violationName]int{}
	for _, violations := range f.Violations {
		for _, same := range lists.GroupBy(violations, nameOf) {
			counts[nameOf(same[0])]++
		}
	}
	return counts
}

func (f Found) keep(wanted func(violationName) bool) {
	for i, violations := range f.Violations {
		f.Violations[i] = slices.DeleteFunc(violations, func(v result.Violation) bool { return !wanted(nameOf(v)) })
	}
}

func aloneBySeed(sides [][]*Trial) []Found {
	found, usual := make([]Found, len(sides)), map[violationName]bool{}
	for i, side := range sides {
		for _, t := range side {
			found[i].Violations = append(found[i].Violations, Alone([]*Trial{t})[0].Violations[0])
		}
		for name, trials := range found[i].trialsByName() {
			usual[name] = usual[name] || 2*trials > len(side)
		}
	}
	for _, f := range found {
		f.keep(func(name violationName) bool { return usual[name] })
	}
	return found
}

func compareBySeed(reference, side []*Trial, name string, onlyOneWay bool) Found {
	var found, mirrored Found
	var changes []result.BehaviourChange
	for _, t := range side {
		partner := lists.Filter(reference, func(other *Trial) bool { return other.record.Seed == t.record.Seed })
		round := compare(partner, []*Trial{t}, name, onlyOneWay)
		found.Violations, changes = append(found.Violations, round.Violations[0]), append(changes, round.Behaviour...)
		mirrored.Violations = append(mirrored.Violations, compare([]*Trial{t}, partner, name, onlyOneWay).Violations...)
	}
	// A race shows against either side.
	own, theirs := found.trialsByName(), mirrored.trialsByName()
	found.keep(func(name violationName) bool { return own[name] >= min(2, len(side)) && theirs[name] == 0 })
	rounds := map[string]int{}
	for _, change := range changes {
		if rounds[change.Name]++; rounds[change.Name] == len(side)/2+1 {
			found.Behaviour = append(found.Behaviour, change)
		}
	}
	return found
}
