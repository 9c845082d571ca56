package wording

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

var stages = map[result.Stage]string{result.StageUpgrade: "Upgrading", result.StageRollback: "Rolling back", result.StageRestart: "A restart"}

// takeover says what an upgrade, a rollback or a restart does to some of a number of objects.
func takeover(f result.CaseFinding, of int) string {
	child := strings.TrimPrefix(strings.TrimPrefix(f.Name, string(f.Stage)+" "), f.Effect+" ")
	objects := fmt.Sprintf("%d of %s", f.Objects, prose.Count(of, "object"))
	if len(f.Input) > 0 {
		objects += ", such as one with " + Few(lists.Map(f.Input, func(in result.CaseInput) string { return caseInput(in, "") }), "other field")
	}
	var effect string
	switch {
	case f.Effect == result.EffectRestarted:
		effect = "restarts the Pods of " + objects + ", " + restartCause(child)
	case f.Effect == result.EffectRebuilt:
		effect = "deletes the " + child + " of " + objects + ", and makes it again"
	case f.Effect == result.EffectLeft:
		effect = fmt.Sprintf("leaves the old %s beside the new %s, for %s", f.Value, f.Reference, objects)
	case f.Kind == result.Destroyed:
		effect = destroys(child) + ", for " + objects
	case f.Kind == result.CaseAborted:
		effect = "does not complete: " + f.Value
	case f.Kind == result.CaseRefused:
		effect = "has the apiserver refuse to update or delete " + objects + ": " + f.Value
	case f.Kind == result.CaseError, f.Kind == result.CasePanic, f.Kind == result.CaseLoop:
		effect = "makes every reconcile " + cmp.Or(map[string]string{result.CaseError: "fail"}[f.Kind], f.Kind) + ", for " + objects + ": " + f.Value
	case f.Kind == "stale":
		effect = fmt.Sprintf("keeps %s from following an update, for %s: it is %s, and should be %s", child, objects, f.Value, f.Reference)
	case f.Step == result.StepDelete:
		effect = fmt.Sprintf("leaves %s %s once deleted, for %s", child, f.Kind, objects)
	default:
		effect = fmt.Sprintf("leaves %s %s, for %s", child, f.Kind, objects)
	}
	return stages[f.Stage] + " " + effect + "."
}

func destroys(child string) string {
	if strings.HasPrefix(child, "Secret ") {
		return "replaces the generated credential in " + child
	}
	return "destroys data, since it deletes a " + child
}

func restartCause(child string) string {
	if strings.Contains(child, " ") {
		return "since it changes " + child
	}
	return "since it deletes each " + child
}

// crdChange says what the head changes in a CRD, and what that breaks.
func crdChange(f result.CaseFinding, side string) string {
	const most = 80
	text := fmt.Sprintf("%s has another %s: %s → %s", f.Name, f.Effect, Clip(cmp.Or(f.Reference, "none"), most), Clip(cmp.Or(f.Value, "none"), most))
	if f.Reference+f.Value == "" {
		text = f.Name + " is now " + f.Effect
	}
	if f.Objects > 1 {
		text += ", as in " + prose.Count(f.Objects-1, "other place")
	}
	switch {
	case f.Kind == "":
		return text + "."
	case f.Example == "":
		return text + ". That breaks the existing objects that are stored or written in it."
	case len(f.Input) > 0:
		return fmt.Sprintf("%s. That breaks existing objects: %s refuses one with %s.", text, side, caseInput(f.Input[0], ""))
	}
	return fmt.Sprintf("%s. That breaks existing objects, such as the %s %s.", text, f.Object, f.Example)
}

// lead is the change of behaviour that a verdict starts with.
func (s summary) lead(lines []Line) string {
	if u := s.Upgrade; u != nil && u.Restarted > 0 {
		return fmt.Sprintf("Upgrading restarts the Pods of %d of %s, %s.", u.Restarted, prose.Count(u.Objects, "object"), restartCause(Few(u.Fields, "other field")))
	}
	if f, found := lists.Find(s.CaseFindings(), func(f result.CaseFinding) bool {
		return f.Stage == result.StageUpgrade && f.Effect == result.EffectRebuilt
	}); found {
		return strings.ReplaceAll(takeover(f, s.Upgrade.Objects), "`", "")
	}
	if _, changed := lists.Find(lines, func(l Line) bool { return l.Tag == Changed }); changed && s.Gate != nil && !s.Gate.Failed {
		return "Behaviour changed."
	}
	return ""
}

// upgradeNote gives the takeover's cost, or says why it is not known.
func (s summary) upgradeNote() []Line {
	switch u := s.Upgrade; {
	case u == nil:
		return nil
	case u.Objects == 0:
		return tagged(Caution, "The upgrade was not tried, because "+cmp.Or(u.Limit, "the workload has no object to try it on")+".")
	case u.Limit != "":
		return tagged(Caution, "The upgrade was only partly tried, because "+u.Limit+".")
	case u.Takeover.Requests == 0:
		return nil
	default:
		cost := func(t result.Takeover) string {
			return prose.Format(t.Seconds, result.Seconds) + " and " + prose.Count(t.Requests, "request")
		}
		return tagged(Note, fmt.Sprintf("Taking over %s took %s %s. A restart of %s took %s.", prose.Count(u.Objects, "object"), s.Sides[1], cost(u.Takeover), s.Sides[0], cost(u.Restart)))
	}
}
