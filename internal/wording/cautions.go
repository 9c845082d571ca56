package wording

import (
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// sharedFaults are those that set no side apart from the reference. They decide what the figures mean.
func (s summary) sharedFaults() []Line {
	return tagged(Caution, slices.Concat(s.faults(), s.clusterLimits(), s.knownViolations(), s.missingSides())...)
}

// faults has the crashes, and then the findings that are more than advice.
func (s summary) faults() []string {
	texts := lists.Map(lists.Filter(s.Crashes, func(c result.Crash) bool { return !c.New }), Crash)
	for _, side := range s.Sides {
		said := len(texts)
		others, forbidden := faultsOf(lists.Filter(WorstFirst(s.Findings), func(f result.SideFinding) bool {
			fixedByAll := len(f.MendedBy) > 0 && len(f.MendedBy) == len(s.Sides)-1
			return f.Side == side && !f.New && !f.Advisory && !s.sameOnReference(f) && !fixedByAll
		}))
		for _, f := range others {
			texts = append(texts, s.owners(f)+": "+faultEvidence(f))
		}
		for _, c := range s.Caveats {
			if c.Kind == result.CaveatNeverConverges && c.Side == side && side == s.Sides[0] && len(texts) == said && !s.Limited(side) {
				texts = append(texts, s.caveat(c))
			}
		}
		if forbidden != "" {
			texts = append(texts, fmt.Sprintf("%s is forbidden by its roles to %s.", side, forbidden))
		}
	}
	return texts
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

// knownViolations counts those of the sides that are not called wrong for them.
func (s summary) knownViolations() []string {
	var counts []string
	remark := "."
	for i, side := range s.Sides {
		if own := s.assessment(i); own.ViolationsPerTrial > 0 && !own.Wrong {
			counts = append(counts, prose.Number(own.ViolationsPerTrial)+" on "+side)
			if s.Limited(side) {
				remark = ". That limit may be why."
			}
		}
	}
	if len(counts) == 0 {
		return nil
	}
	return []string{"Violations in a trial: " + List(counts) + remark}
}

func (s summary) missingSides() []string {
	var texts []string
	for i, side := range s.Sides {
		switch {
		case s.assessment(i).LacksMetrics:
			texts = append(texts, fmt.Sprintf("%s lacks metrics or profiles that %s has, so none of its figures counts as better.", side, s.Sides[0]))
		case i > 0 && len(s.Sides) > 2 && s.Trials[i] == 0 && s.Trials[0] > 0:
			texts = append(texts, noValidTrial(side))
		}
	}
	return texts
}

// gateCautions says what the gate could not judge. That matters less once it has an outcome.
func (s summary) gateCautions() []Line {
	if s.Gate == nil {
		return nil
	}
	var lines []Line
	switch {
	case s.Gate.Failed:
	case s.Gate.Limited:
		lines = tagged(Caution, "A side met a limit of this cluster that the reference did not, which may account for any of this.")
	case s.Gate.Incomplete:
		lines = tagged(Caution, "Some of the planned trials are missing.")
	}
	for i, text := range s.Gate.Notes {
		switch {
		case i < len(s.Gate.Caveats) && s.Gate.Caveats[i].Kind == result.CaveatQuick: // The verdict says so.
		case s.Gate.Outcome == result.GateInconclusive:
			lines = append(lines, Line{Tag: Caution, Text: text})
		default:
			lines = append(lines, Line{Tag: Note, Text: text})
		}
	}
	return append(s.edits(), lines...)
}

// notes say what else may account for the figures, and what they leave out.
func (s summary) notes() []Line {
	var texts []string
	confounders := lists.Filter(s.Caveats, func(c result.Caveat) bool { return c.Confounder != nil })
	for _, same := range lists.GroupBy(confounders, func(c result.Caveat) string { return s.sideList(c.Confounder.Sides) }) {
		settings := lists.Map(same, func(c result.Caveat) string { return settingNames[c.Confounder.Setting] })
		texts = append(texts, fmt.Sprintf("%s also differs from %s in %s, which may account for any of this.", s.Sides[0], s.sideList(same[0].Confounder.Sides), List(settings)))
	}
	// Where most reconciles end in a requeue, equal counts hide any period.
	if sides := s.sidesWith(func(c result.Caveat) bool { return c.Kind == result.CaveatPendingRequeues && c.Amount >= 0.5 }); len(sides) > 0 {
		texts = append(texts, "Requeues of "+List(sides)+" were pending beyond the trial, so the cost of their period is not measured.")
	}
	lines := tagged(Note, texts...)
	if !s.run.Checked() && !s.run.Imported {
		lines = append(lines, Line{Tag: Caution, Text: "Correctness was not checked."})
	}
	return lines
}

func (s summary) sidesWith(matches func(result.Caveat) bool) []string {
	return lists.Map(lists.Filter(s.Caveats, matches), func(c result.Caveat) string { return c.Side })
}

// clusterLimits says which sides were held up by what the cluster does not simulate.
func (s summary) clusterLimits() []string {
	var sentences []string
	say := func(kind result.CaveatKind, format string) {
		if sides := s.sidesWith(func(c result.Caveat) bool { return c.Kind == kind }); len(sides) > 0 {
			sentences = append(sentences, fmt.Sprintf(format, List(sides)))
		}
	}
	say(result.CaveatNoApplication, "No real application runs here, so %s could be measured only up to the point of needing it.")
	say(result.CaveatLoopbackEndpoints, "Pods' addresses are on loopback here, so %s could not store them in endpoints.")
	return sentences
}
