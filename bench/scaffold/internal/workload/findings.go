package workload

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/internal/lists"
)

// ErrCutShort means that the trial ended before it had tried everything.
var ErrCutShort = errors.New("the trial was cut short")

// FromTrial returns the workload of what worked in a run of [Draft.Trial]. It expects nothing of the operator that it
// did not do throughout.
func (d *Draft) FromTrial(seen *Survey) (Output, error) {
	if seen.at[drain] == nil {
		return Output{}, ErrCutShort
	}
	choices, probedNeeds := d.candidates()
	p := d.newDesign()
	p.pace, p.neverQuiet, p.restart = seen.pace(slices.Concat(choices...)), seen.neverQuiet, seen.at[restart] != nil
	var best []*set
	var refusals []string
	for _, choice := range choices {
		if s := seen.best(choice, d.childKinds()); s != nil {
			best = append(best, s)
			continue
		}
		first := choice[0]
		refusal := "the " + first.kind.Kind + " from " + first.source + " (" + cmp.Or(seen.at[populate][first.Name].refusal(), "the operator deleted it") + ")"
		refusals = append(refusals, refusal)
		p.Notes.add("Left out %s.", refusal)
	}
	if len(best) == 0 {
		return d.FromSchemas("it took no sample: " + strings.Join(refusals, "; "))
	}
	for _, s := range best {
		if s.untouched && slices.ContainsFunc(best, func(other *set) bool { return !other.untouched }) {
			p.Notes.add("Left out the %s from %s: the operator wrote nothing for it.", s.kind.Kind, s.source)
			continue
		} else if s.untouched {
			p.Notes.add("The operator wrote nothing for the %s from %s. Give its template what the operator looks for.", s.kind.Kind, s.source)
		}
		p.driven, p.Notes = append(p.driven, s), append(p.Notes, s.notes...)
	}
	for _, need := range needsOf(p.driven) {
		probe := probedNeeds[slices.IndexFunc(probedNeeds, func(other *set) bool { return other.is(need.sample) })].Name
		if reason := seen.at[populate][probe].refusal(); reason == "" {
			p.needs, need.undeletable = append(p.needs, need), !seen.deleted(probe)
		} else if !strings.HasSuffix(reason, "already exists") { // The subject brings it.
			p.Notes.add("Left out the %s %s from %s, which was refused: %s.", need.kind.Kind, need.name, need.source, reason)
		}
	}
	p.Foreign = lists.Filter(foreignKinds(), func(r *resource) bool {
		return seen.watched[r.groupResource()] && seen.at[back][r.foreignSet()].object != nil && seen.deleted(r.foreignSet())
	})
	if p.neverQuiet {
		p.Notes.add("The operator did not come to rest, perhaps because it waits for its application, which does not run here. " +
			"So there are few objects, checkpoints wait only briefly, no child is required, and counts will vary.")
	}
	if !p.restart {
		p.Notes.add("There is no restart, because the operator did not come back from one.")
	}
	return p.write()
}

// pace is the time that the operator took for each new object. A client's own rate limit can make that long.
func (s *Survey) pace(candidates []*set) time.Duration {
	var took []time.Duration
	for _, candidate := range candidates {
		for _, name := range candidate.probes() {
			took = append(took, s.at[populate][name].took)
		}
	}
	return slices.Max(took) / time.Duration(len(took))
}

// probes names the trial's sets for a candidate: its own, and then that of each change.
func (s *set) probes() []string {
	return append([]string{s.Name}, lists.Map(s.changes, func(c change) string { return c.triedOn })...)
}

// best returns the candidate that the operator did most with, or nil if all were refused.
func (s *Survey) best(choice []*set, kinds []*resource) *set {
	accepted := lists.Filter(choice, func(candidate *set) bool { return s.at[back][candidate.Name].object != nil })
	for _, candidate := range accepted {
		candidate.learn(s, kinds)
	}
	return lowest(accepted, func(c *set) []int {
		return []int{oneIf(c.untouched), oneIf(c.undeletable), oneIf(c.size == 0), oneIf(c.reaction != changedChildren)}
	})
}

// slowUpdate is too long to repeat an update often.
const slowUpdate = 2 * time.Second

// learn keeps of a candidate what worked in the trial.
func (s *set) learn(seen *Survey, kinds []*resource) {
	created := seen.at[populate][s.Name]
	s.tried, s.size = true, created.size
	for _, r := range []rule{inStatus, inConditions} {
		if s.Rule == "" && !s.resource.isBuiltIn() && seen.holds(r, s.Name) { // The cluster keeps a built-in kind's status.
			s.Rule = r
		}
	}
	s.chooseChanges(seen)
	s.untouched = s.resource.isBuiltIn() && s.reaction != changedChildren && created.writes+seen.at[drain][s.Name].writes == 0
	s.slow = slices.ContainsFunc(s.changes, func(c change) bool { return seen.at[forward][c.triedOn].took > slowUpdate })
	probes := s.probes()
	if slices.ContainsFunc(probes, func(name string) bool { return !seen.holds(s.Rule, name) }) {
		s.Rule = ""
	}
	if s.undeletable = slices.ContainsFunc(probes[min(1, len(probes)-1):], func(name string) bool { return !seen.deleted(name) }); s.undeletable {
		s.notes.add("No %s is deleted, so leaks cannot be seen: one was still there after %s, perhaps because its finalizer waits for the application.", s.kind.Kind, longWait)
	} else if !seen.deleted(s.Name) {
		s.notes.add("The children of %s are left alone: after they were edited and deleted, their parent could not be deleted.", s.kind.Kind)
		return
	}
	var lost []string
	for _, r := range kinds {
		if c, found := s.childOf(seen, r); found {
			if !c.required {
				lost = append(lost, r.kind.Kind)
			}
			c.required = c.required && !s.ends() && !seen.neverQuiet
			s.Children = append(s.Children, c)
		}
	}
	if s.ends() && len(s.Children) > 0 {
		s.notes.add("A %s runs to completion, so none of its children is expected to stay.", s.kind.Kind)
	} else if len(lost) > 0 {
		s.notes.add("The operator was not seen to restore the deleted %s of a %s, so that is not expected of it.", strings.Join(lost, ", "), s.kind.Kind)
	}
}

// childOf reports whether a candidate has children of a kind, and they can be deleted with no harm.
func (s *set) childOf(seen *Survey, r *resource) (child, bool) {
	first := seen.at[populate][s.Name].childrenOf(r)
	if len(first) == 0 || seen.at[r.deletedIn][s.Name].refused["delete-"+r.name()] != "" {
		return child{}, false
	}
	c := child{resource: r, label: first[0].parentLabel}
	// Those with no owner were not declared, and so were not tried.
	c.edited = r.edit != "" && c.label == "" && seen.at[edit][s.Name].refused["edit-"+r.name()] == ""
	// Without a watch it came back by chance. A Job that has finished need not.
	c.required = seen.watched[r.groupResource()] && c.label == "" && r.plural != "jobs"
	for _, probe := range s.probes() {
		for _, phase := range phasesWithObjects() {
			found := seen.at[phase][probe].childrenOf(r)
			if slices.ContainsFunc(found, func(o childState) bool { return o.terminating || o.parentLabel != c.label }) {
				return child{}, false
			}
			c.required = c.required && len(found) > 0
		}
		if !s.undeletable && len(seen.at[drain][probe].childrenOf(r)) > 0 {
			return child{}, false
		}
	}
	return c, true
}

// reaction is what the operator did on a change of a field and on the way back, worst first.
type reaction int

const (
	rejected reaction = iota
	ignored
	changedStatus
	changedChildren
)

// chooseChanges keeps at most one change of scale and one other, since fields of a sort tend to limit each other.
func (s *set) chooseChanges(seen *Survey) {
	reactions, reasons := map[string]reaction{}, map[string]string{}
	for _, c := range s.changes {
		reactions[c.triedOn], reasons[c.triedOn] = s.reactionTo(seen, c)
		s.reaction = max(s.reaction, reactions[c.triedOn])
	}
	best := lists.Filter(s.changes, func(c change) bool { return reactions[c.triedOn] == s.reaction && s.reaction != rejected })
	// One after which the rule holds keeps that rule.
	if keepRule := lists.Filter(best, func(c change) bool { return seen.holds(s.Rule, c.triedOn) }); len(keepRule) > 0 {
		best = keepRule
	}
	var chosen []change
	for _, c := range best {
		if len(chosen) == 0 || len(chosen) == 1 && s.reaction == changedChildren && chosen[0].name != c.name &&
			(c.pick != "" || chosen[0].field.isScale() != c.field.isScale()) && s.allows(chosen[0], c) {
			chosen = append(chosen, c)
		}
	}
	covered := pathsOf(chosen)
	for _, c := range s.changes {
		if path := c.field.String(); reasons[c.triedOn] != "" && !slices.Contains(covered, path) {
			covered = append(covered, path)
			s.notes.add("Updates of %s leave %s alone: %s.", s.kind.Kind, path, reasons[c.triedOn])
		}
	}
	if s.changes = chosen; s.reaction == ignored || s.reaction == changedStatus && s.size > 0 {
		s.notes.add("Updates of %s change %s, though no field that was tried changed a child. Choose one that the operator acts on.", s.kind.Kind, chosen[0].field)
	}
}

// reactionTo gives a reason for a change that was rejected.
func (s *set) reactionTo(seen *Survey, c change) (reaction, string) {
	before, changed, after := seen.at[deleteConfigMaps][c.triedOn], seen.at[forward][c.triedOn], seen.at[back][c.triedOn]
	if reason := cmp.Or(seen.at[populate][c.triedOn].refusal(), changed.refusal(), after.refusal()); reason != "" {
		return rejected, reason
	}
	differ := func(a, b any) bool { return !reflect.DeepEqual(a, b) }
	switch there := differ(before.children, changed.children); {
	case after.object == nil:
		return rejected, "the operator deleted the object"
	case s.resource.isBuiltIn() && changed.writes > 0 && after.writes > 0:
		return changedChildren, ""
	case s.resource.isBuiltIn(), before.size == 0 && s.size > 0:
		return ignored, "" // The cluster did the rest, or the operator had not got round to this object.
	case there && differ(changed.children, after.children) && !after.keepsChange(before, changed):
		return changedChildren, ""
	case there:
		return rejected, "the operator followed one change, and not the next"
	case differ(before.object["status"], changed.object["status"]) && differ(changed.object["status"], after.object["status"]):
		return changedStatus, ""
	}
	return ignored, ""
}
