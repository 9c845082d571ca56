package wording

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

var caseEvents = map[result.CaseEvent]string{
	result.EventRecreate:     "after it is deleted and at once created again",
	result.EventDeletePods:   "after its Pods are deleted",
	result.EventFailPods:     "after its Pods fail",
	result.EventRestartPods:  "after a container of its Pods restarts",
	result.EventStallPods:    "after its Pods turn unready",
	result.EventScale:        "after someone else scales its workload",
	result.EventInject:       "after someone else annotates its Pod template",
	result.EventChangeSecret: "after what it names is changed",
	result.EventDeleteSecret: "after what it names is deleted",
	result.EventNamesake:     "after one of the same name in another namespace is deleted with that namespace",
	result.EventRemoveNode:   "after a Node is removed",
	result.EventRefuse:       "after the apiserver once refuses to ",
	result.EventLongName:     "under a name of 52 characters",
}

// Case says what a case or the upgrade shows of the last of some sides. Its input is in backquotes.
func Case(f result.CaseFinding, sides []string, upgrade *result.Upgrade) string {
	if f.Stage == result.StageCRD {
		return crdChange(f, sides[1])
	} else if f.Stage != "" {
		return takeover(f, upgrade.Objects)
	}
	clauses := []string{"With the workload's own " + f.Object}
	if len(f.Input) > 0 {
		clauses[0] = "With " + Few(lists.Map(f.Input, func(in result.CaseInput) string { return caseInput(in, f.Step) }), "other field")
	}
	if f.Event != "" {
		clauses = append(clauses, caseEvents[f.Event]+f.Request)
	}
	if f.Step == result.StepDelete {
		clauses = append(clauses, "once the "+f.Object+" is deleted")
	}
	return strings.Join(append(clauses, caseEffect(f, sides[0], sides[len(sides)-1])), ", ") + "."
}

func caseInput(in result.CaseInput, step result.CaseStep) string {
	const most = 90
	quote := func(text string) string { return "`" + strings.ReplaceAll(Clip(text, most), "`", "'") + "`" }
	text := quote(in.Field + ": " + in.Value)
	switch leftOut := in.Value == "null"; {
	case leftOut && step == result.StepUnset:
		return quote(in.Field) + " added by an update"
	case leftOut && step == result.StepSet:
		return quote(in.Field) + " removed by an update"
	case leftOut:
		return quote(in.Field) + " left out"
	case step == result.StepChange && in.Then != "":
		return text + " changed to " + quote(in.Then)
	case step == result.StepUnset:
		return text + " set and then undone"
	case step == result.StepSet:
		return text + " set by an update"
	}
	return text
}

func caseEffect(f result.CaseFinding, reference, side string) string {
	other := "on " + reference
	if f.Alone {
		other = "for a new " + f.Object + " with the same spec"
	}
	switch f.Kind {
	case result.CasePanic:
		return fmt.Sprintf("%s panics%s: %s", side, strings.TrimPrefix(f.Name, "panic"), f.Value)
	case result.CaseError:
		return side + " fails each time it reconciles: " + f.Value
	case result.CaseLoop:
		return fmt.Sprintf("%s loops: it rewrites %s over and over", side, f.Value)
	case result.CaseRequeue:
		return fmt.Sprintf("%s asks to reconcile it again after %s, and %s only after %s", side, f.Value, reference, f.Reference)
	case "stale":
		return fmt.Sprintf("%s leaves %s stale: it is %s, and %s %s", side, f.Name, f.Value, f.Reference, other)
	case "missing":
		return fmt.Sprintf("a %s is missing on %s, which is there %s", f.Name, side, other)
	case result.Broken:
		return fmt.Sprintf("%s is broken on %s: %s → %s", f.Name, side, f.Reference, f.Value)
	case "leaked", "stuck":
		return fmt.Sprintf("%s leaves a %s %s", side, f.Kind, f.Name)
	}
	if f.Name == "errors" {
		return fmt.Sprintf("%s fails each time it reconciles, and %s does not: %s", reference, side, f.Reference)
	}
	return fmt.Sprintf("%s: %s → %s", f.Name, f.Reference, f.Value)
}

// caseLines has a line for each thing that the cases show.
func (s summary) caseLines() []Line {
	// The verdict has the Pods that an upgrade restarts.
	told := func(f result.CaseFinding) bool {
		return f.Effect == result.EffectRestarted && f.Stage == result.StageUpgrade
	}
	return lists.Map(slices.DeleteFunc(slices.Clone(s.CaseFindings()), told), func(f result.CaseFinding) Line {
		l := Line{Tag: Wrong, Text: Case(f, s.Sides, s.Upgrade), Quotes: true}
		switch {
		case f.Stage == result.StageRollback && !s.run.Gate.Forbids(f):
			l.Tag = Caution
		case f.Kind == "" || f.Accepted:
			l.Tag = Changed
		}
		if f.Accepted {
			l.Text += " The gate accepts it."
		} else if f.Kind != "" && f.Workload != "" {
			l.Text += " See " + f.Workload + "."
		}
		return l
	})
}

// Reach says how much of the code ran, of a comparison the changed code. It is empty for a run that was not explored.
func Reach(s *result.Summary) string {
	switch {
	case s.Exploration == nil:
		return ""
	case s.Reach == nil:
		return "It is not known which of its code ran, because " + s.Exploration.Unmeasured + "."
	}
	where, changed := " under the workload", s.Reach.Changed
	if s.Exploration.Cases > 0 {
		where += " and " + prose.Count(s.Exploration.Cases, "case")
	}
	if s.Exploration.Unsettled > 0 {
		where += fmt.Sprintf(", of which %d did not settle at some step", s.Exploration.Unsettled)
	}
	whole := fmt.Sprintf("%.0f%% of its %s ran%s.", 100*float64(s.Reach.Reached)/float64(max(1, s.Reach.Statements)), prose.Count(s.Reach.Statements, "statement"), where)
	late := ""
	if n := s.Exploration.Unconfirmed; n > 0 {
		late = " There was no time to confirm " + prose.Count(n, "possible fault") + ", so give --explore more."
	}
	switch whole += late; {
	case changed == nil:
		return whole
	case changed.Statements == 0:
		return "The change alters no statement, and " + whole
	}
	return fmt.Sprintf("%d of %s ran%s.", changed.Reached, prose.Count(changed.Statements, "changed statement"), where) + late
}

// unreached names the changed code that did not run, and what kept the search from trying.
func (s summary) unreached() []Line {
	if s.Reach == nil || s.Reach.Changed == nil || len(s.Reach.Changed.Missed) == 0 {
		return nil
	}
	text := "Nothing is known of the changes at " + Few(s.Reach.Changed.Missed, "other line") + ", which did not run."
	if s.Exploration.Limit != "" {
		text += " No case was tried, because " + s.Exploration.Limit + "."
	}
	return tagged(Caution, text)
}
