package wording

import (
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/partition"
)

// newFaults says what is wrong with a side and not with the reference.
func (s summary) newFaults(side int) []Line {
	name, own := s.Sides[side], s.assessment(side)
	var texts []string
	for _, c := range s.Crashes {
		if c.Side == name && c.New {
			texts = append(texts, "It "+crash(c)+" See "+c.Log+".")
		}
	}
	var forbidden []result.Obstacle
	for _, f := range s.Findings {
		switch {
		case f.Side != name || !f.Fails():
		case f.Request != nil:
			forbidden = append(forbidden, *f.Request)
		case f.Kind == result.FindingNotExercised:
			texts = append(texts, f.Evidence+" "+f.Remedy)
		default:
			texts = append(texts, f.Evidence)
		}
	}
	if len(forbidden) > 0 {
		texts = append(texts, "Its roles forbid it to "+Requests(forbidden)+".")
	}
	lines := tagged(Wrong, texts...)

	violations := each(groupViolations(s.NewViolations, name), s.newViolation)
	if reference := s.assessment(0).ViolationsPerTrial; len(violations) == 0 && own.Wrong && own.ViolationsPerTrial > reference {
		violations = []string{fmt.Sprintf("It leaves more violations: %s a trial, against %s.", prose.Number(own.ViolationsPerTrial), prose.Number(reference))}
	}
	if own.Limited {
		// A limit of the cluster may account for them, so they are not held against the side.
		return tagged(Caution, append(texts, violations...)...)
	}
	return append(lines, tagged(Wrong, violations...)...)
}

// groupViolations gathers the phases at which a side has one kind of violation.
func groupViolations(violations []result.NewViolation, side string) [][]result.NewViolation {
	own := slices.DeleteFunc(slices.Clone(violations), func(v result.NewViolation) bool { return v.Side != side })
	return partition.By(own, violationName)
}

func (s summary) newViolation(phases []result.NewViolation) string {
	v := phases[0]
	text := fmt.Sprintf("%s at %s, in %s", violationName(v), phaseList(phases), share(v.Trials, s.Trials[slices.Index(s.Sides, v.Side)], "trial"))
	switch {
	case v.ReferenceTrials >= v.Trials:
		text = fmt.Sprintf("%s at %s, %s a trial against %s", violationName(v), phaseList(phases), prose.Number(v.PerTrial), prose.Number(v.ReferencePerTrial))
	case v.ReferenceTrials > 0:
		text += fmt.Sprintf(" against %d", v.ReferenceTrials)
	}
	for _, example := range s.Violations {
		if example.Side == v.Side && example.Phase == v.Phase && example.Kind == v.Kind && example.Learned == v.Learned {
			if text += ", such as " + example.Object; example.Expected != "" {
				text += " (expected: " + example.Expected + ")"
			}
			break
		}
	}
	return text + "."
}

func phaseList(violations []result.NewViolation) string {
	return Few(each(violations, func(v result.NewViolation) string { return v.Phase }), "other phase")
}

func violationName(v result.NewViolation) string {
	if v.Learned == "" {
		return v.Kind + " objects"
	}
	return v.Kind + " " + v.Learned
}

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
		if c.Verb == result.VerbReact {
			text = fmt.Sprintf("It ignores changes in its %s objects, to which %s reacts.", c.Resource, s.Sides[0])
		} else if c.Verb != "" {
			text = fmt.Sprintf("It never asks to %s, which %s does.", c.Name, s.Sides[0])
		}
		switch gate := s.run.Gate; {
		case c.Accepted:
			text += " The gate accepts it."
		case gate != nil && gate.FailOnBehaviour:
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
			lines = append(lines, Line{Tag: Mended, Text: fmt.Sprintf("%s of %s. %s", f.Kind, f.Side, f.Evidence)})
		}
	}
	for _, phases := range groupViolations(s.MendedViolations, name) {
		lines = append(lines, Line{Tag: Mended, Text: fmt.Sprintf("the %s that %s leaves at %s.", violationName(phases[0]), s.Sides[0], phaseList(phases))})
	}
	return lines
}
