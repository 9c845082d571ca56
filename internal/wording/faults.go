package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// newFaults says what is wrong with a side and not with the reference.
func (s summary) newFaults(side int) []Line {
	name, own := s.Sides[side], s.assessment(side)
	crashes := lists.Filter(s.Crashes, func(c result.Crash) bool { return c.Side == name && c.New })
	texts := lists.Map(crashes, func(c result.Crash) string { return "It " + crash(c) + " See " + c.Log + "." })
	others, forbidden := faultsOf(lists.Filter(s.Findings, func(f result.SideFinding) bool { return f.Side == name && f.Fails() }))
	texts = append(texts, lists.Map(others, faultEvidence)...)
	if forbidden != "" {
		texts = append(texts, "Its roles forbid it to "+forbidden+".")
	}
	violations := lists.Map(groupViolations(s.NewViolations, name), s.newViolation)
	if reference := s.assessment(0).ViolationsPerTrial; len(violations) == 0 && own.Wrong && own.ViolationsPerTrial > reference {
		violations = []string{fmt.Sprintf("It leaves more violations: %s a trial, against %s.", prose.Number(own.ViolationsPerTrial), prose.Number(reference))}
	}
	if own.Limited {
		// A limit of the cluster may account for them, so they are not held against the side.
		return tagged(Caution, append(texts, violations...)...)
	}
	return tagged(Wrong, append(texts, violations...)...)
}

// faultsOf sets the forbidden requests apart from the other findings, since one sentence names them all.
func faultsOf(findings []result.SideFinding) (others []result.SideFinding, forbidden string) {
	var requests []result.Obstacle
	for _, f := range findings {
		if f.Request != nil {
			requests = append(requests, *f.Request)
		} else {
			others = append(others, f)
		}
	}
	return others, Requests(requests)
}

// faultEvidence has the remedy too where nothing can be measured without it.
func faultEvidence(f result.SideFinding) string {
	if f.Kind == result.FindingNotExercised {
		return f.Evidence + " " + f.Remedy
	}
	return f.Evidence
}

// groupViolations gathers the phases at which a side has one kind of violation.
func groupViolations(violations []result.NewViolation, side string) [][]result.NewViolation {
	return lists.GroupBy(lists.Filter(violations, func(v result.NewViolation) bool { return v.Side == side }), violationName)
}

func (s summary) newViolation(phases []result.NewViolation) string {
	v := phases[0]
	text := fmt.Sprintf("%s at %s, in %s", violationName(v), phaseList(phases), share(v.Trials, s.Trials[slices.Index(s.Sides, v.Side)], "trial"))
	switch {
	case v.Kind == result.Destroyed:
		text = "A restart " + destroys(v.Learned) + "," + strings.TrimPrefix(text, violationName(v))
	case v.ReferenceTrials >= v.Trials:
		text = fmt.Sprintf("%s at %s, %s a trial against %s", violationName(v), phaseList(phases), prose.Number(v.PerTrial), prose.Number(v.ReferencePerTrial))
	case v.ReferenceTrials > 0:
		text += fmt.Sprintf(" against %d", v.ReferenceTrials)
	}
	if i := slices.IndexFunc(s.Violations, func(example result.Violation) bool { return Covers(v, example) }); i >= 0 {
		text += ", such as " + s.Violations[i].Object + Expected(s.Violations[i])
	}
	return text + "."
}

// Covers reports whether a violation is of a kind that sets its side apart.
func Covers(n result.NewViolation, v result.Violation) bool {
	return n.Side == v.Side && n.Phase == v.Phase && n.Kind == v.Kind && n.Learned == v.Learned
}

// Expected follows a violation's object with what should have been, if that is known.
func Expected(v result.Violation) string {
	if v.Expected == "" {
		return ""
	}
	return " (expected: " + v.Expected + ")"
}

func phaseList(violations []result.NewViolation) string {
	return Few(lists.Map(violations, func(v result.NewViolation) string { return v.Phase }), "other phase")
}

func violationName(v result.NewViolation) string { return v.Kind + " " + cmp.Or(v.Learned, "objects") }

// Crash is a sentence that quotes the panic.
func Crash(c result.Crash) string { return c.Side + " " + crash(c) }

func crash(c result.Crash) string {
	what, where := "crashed", ""
	if c.Recovered {
		what = "recovered from a panic"
	}
	if c.Frame != "" {
		where = ", in " + c.Frame
	}
	return fmt.Sprintf("%s in %s: %s%s.", what, prose.Count(c.Trials, "trial"), c.Message, where)
}

// behaviour has a small diff for each change.
func (s summary) behaviour(side int) []Line {
	var texts []string
	for _, c := range s.Behaviour {
		if c.Side != s.Sides[side] {
			continue
		}
		objects := prose.Count(c.Objects, "object")
		if c.Of > 0 {
			objects = fmt.Sprintf("%d of %s", c.Objects, prose.Count(c.Of, "object"))
		}
		text := fmt.Sprintf("%s: %s → %s, in %s at %s.", c.Name, c.Example.Reference, c.Example.Value, objects, c.Phase)
		switch {
		case c.Effect != "":
			f := result.CaseFinding{Stage: result.StageRestart, Name: c.Name, Effect: c.Effect, Objects: c.Objects}
			text = "At " + c.Phase + ", its start" + strings.TrimPrefix(takeover(f, c.Of), stages[f.Stage])
		case c.Verb == result.VerbReact && c.Resource == "":
			text = fmt.Sprintf("It has the watches of %s but fewer event handlers, so it may ignore changes in a kind of child.", s.Sides[0])
		case c.Verb == result.VerbReact:
			text = fmt.Sprintf("It ignores changes in its %s objects, to which %s reacts.", c.Resource, s.Sides[0])
		case c.Verb != "":
			text = fmt.Sprintf("It never asks to %s, which %s does.", c.Name, s.Sides[0])
		}
		switch gate := s.run.Gate; {
		case c.Accepted:
			text += " The gate accepts it."
		case gate.Forbids(result.CaseFinding{Effect: c.Effect}):
			text += " The gate does not accept it."
		}
		texts = append(texts, text)
	}
	return tagged(Changed, texts...)
}

// findingChanges says what waste is new on a side, and which of the reference's faults it lacks.
func (s summary) findingChanges(side int) []Line {
	name := s.Sides[side]
	var lines []Line
	for _, f := range s.Findings {
		switch {
		case f.Side == name && f.New && f.Advisory:
			lines = append(lines, Line{Tag: NewFinding, Text: f.Evidence})
		case slices.Contains(f.MendedBy, name):
			lines = append(lines, Line{Tag: Fixed, Text: fmt.Sprintf("%s of %s. %s", f.Kind, f.Side, f.Evidence)})
		}
	}
	for _, phases := range groupViolations(s.MendedViolations, name) {
		lines = append(lines, Line{Tag: Fixed, Text: fmt.Sprintf("the %s that %s leaves at %s.", violationName(phases[0]), s.Sides[0], phaseList(phases))})
	}
	return lines
}

// Faults has a sentence for each crash of a summary, and for each finding that is more than advice.
func Faults(s *result.Summary) []string {
	texts := lists.Map(s.Crashes, Crash)
	for _, f := range s.Findings {
		if !f.Advisory {
			texts = append(texts, f.Side+": "+f.Evidence)
		}
	}
	return texts
}
