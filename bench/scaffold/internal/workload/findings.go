package workload

import (
	"cmp"
	"errors"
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
	p := d.newDesign(steadyQuestion)
	p.neverQuiet, p.restart = seen.restless, seen.at[restart] != nil
	for _, probe := range d.trial.driven {
		p.pace = max(p.pace, seen.at[populate][probe.Name].took/time.Duration(len(d.trial.driven)))
	}
	var best, others []*set
	var refusals []string
	for _, probes := range d.probes {
		if ranked := seen.ranked(probes); len(ranked) > 0 {
			best, others = append(best, ranked[0]), append(others, ranked[1:]...)
			continue
		}
		first := probes[0]
		refusal := "the " + first.kind.Kind + " from " + first.source + " (" + cmp.Or(seen.at[populate][first.Name].refusal(), "the operator deleted it") + ")"
		refusals = append(refusals, refusal)
		p.Notes.Add("Left out %s.", refusal)
	}
	if len(best) == 0 {
		return d.FromSchemas("it took no sample: " + strings.Join(refusals, "; "))
	}
	for _, s := range best {
		if s.untouched && slices.ContainsFunc(best, func(other *set) bool { return !other.untouched }) {
			p.Notes.Add("Left out the %s from %s: the operator wrote nothing for it.", s.kind.Kind, s.source)
			continue
		} else if s.untouched {
			p.Notes.Add("The operator wrote nothing for the %s from %s. Give its template what the operator looks for.", s.kind.Kind, s.source)
		}
		p.driven = append(p.driven, s)
	}
	p.addSorts(others)
	for _, need := range needsOf(p.driven) {
		probe, _ := lists.Find(d.trial.needs, func(other *set) bool { return other.is(need.sample) })
		if reason := seen.at[populate][probe.Name].refusal(); reason == "" {
			p.needs, need.undeletable = append(p.needs, need), seen.outlives(probe)
		} else if !strings.HasSuffix(reason, "already exists") { // The subject brings it.
			p.Notes.Add("Left out the %s %s from %s, which was refused: %s.", need.kind.Kind, need.name, need.source, reason)
		}
	}
	p.Foreign = lists.Filter(foreignKinds(), func(r *resource) bool {
		return seen.watched[r.groupResource()] && seen.at[back][r.foreignSet()].object != nil && seen.at[drain][r.foreignSet()].object == nil
	})
	if p.neverQuiet {
		p.Notes.Add("The operator did not come to rest, perhaps because it waits for its application, which does not run here. " +
			"So there are few objects, checkpoints wait only briefly, no child is required, and counts will vary.")
	}
	if !p.restart {
		p.Notes.Add("There is no restart, because the operator did not come back from one.")
	}
	return p.write()
}

// addSorts adds the sets for which the operator makes other kinds of object than for those that are there.
func (p *design) addSorts(others []*set) {
	const mostSorts = 3
	slices.SortStableFunc(others, func(a, b *set) int { return len(b.made) - len(a.made) })
	for _, s := range others {
		alike := lists.Filter(p.driven, func(other *set) bool { return other.kind.GroupKind() == s.kind.GroupKind() })
		isKnown := slices.ContainsFunc(alike, func(other *set) bool { return slices.Equal(other.made, s.made) })
		if s.sound && !isKnown && len(alike) < mostSorts && len(p.driven) < mostSets {
			s.letter, p.driven = string(rune('a'+len(alike))), append(p.driven, s)
		}
	}
}

// ranked returns a set for each sample and variant that was accepted. The sample that the operator did most with is first.
func (s *Survey) ranked(probes []*set) (sets []*set) {
	for _, own := range probes {
		if len(own.Children) > 0 && s.at[back][own.Name].object != nil {
			sets = append(sets, s.learn(own, probes))
		}
	}
	sortBy(sets, func(c *set) []int {
		return []int{oneIf(c.origin != nil), oneIf(c.untouched), oneIf(c.undeletable), oneIf(c.size == 0), oneIf(!c.followed)}
	})
	return sets
}

// slowUpdate is too long to repeat an update often.
const slowUpdate = 2 * time.Second

// learn keeps what worked for a sample or a variant. A variant is updated like its sample.
func (s *Survey) learn(own *set, probes []*set) *set {
	created := s.at[populate][own.Name]
	found := &set{sample: own.sample, tried: true, size: created.size, made: s.at[back][own.Name].made}
	updated := found.chooseChanges(s, lists.Filter(probes, func(probe *set) bool {
		return probe.sample == cmp.Or(own.origin, own.sample) && len(probe.changes) > 0 && !slices.Contains(own.fixed, probe.changes[0].field.String())
	}))
	probes = append(slices.Clip(updated), own)
	found.Rule = s.ruleOf(probes...)
	found.untouched = own.resource.isBuiltIn() && !found.followed && len(created.written)+len(s.at[drain][own.Name].written) == 0
	found.slow = slices.ContainsFunc(updated, func(probe *set) bool { return s.at[forward][probe.Name].took > slowUpdate })
	if found.undeletable = slices.ContainsFunc(lists.First(probes, max(1, len(updated))), s.outlives); found.undeletable {
		found.notes.Add("No %s is deleted, so leaks cannot be seen: one was still there after %s, perhaps because its finalizer waits for the application.", own.kind.Kind, longWait)
	} else if s.outlives(own) {
		found.notes.Add("The children of %s are left alone: after they were edited and deleted, their parent could not be deleted.", own.kind.Kind)
		return found
	}
	// A variant with no children has only switched the operator off.
	found.sound = !found.undeletable && !found.untouched && !s.fails(own) && (own.origin == nil || found.size > 0)
	var lost []string
	for _, tried := range own.Children {
		if c, has := s.childOf(own, tried, probes); has {
			if !c.required {
				lost = append(lost, c.kind.Kind)
			}
			c.required = c.required && !own.ends() && !s.restless
			found.Children = append(found.Children, c)
		}
	}
	if own.ends() && len(found.Children) > 0 {
		found.notes.Add("A %s runs to completion, so none of its children is expected to stay.", own.kind.Kind)
	} else if len(lost) > 0 {
		found.notes.Add("The operator was not seen to restore the deleted %s of a %s, so that is not expected of it.", strings.Join(lost, ", "), own.kind.Kind)
	}
	return found
}

// childOf reports whether a probe has children of a kind, and they can be deleted with no harm.
func (s *Survey) childOf(own *set, c child, probes []*set) (child, bool) {
	has := func(probe *set) bool { return len(s.at[populate][probe.Name].children[c.kind]) > 0 }
	if !has(own) || s.at[c.deletedIn][own.Name].refused["delete-"+c.name()] != "" {
		return c, false
	}
	c.label = s.at[populate][own.Name].children[c.kind][0].parentLabel
	// Those with no owner were not declared, and so were not tried.
	c.edited = c.edited && c.label == "" && s.at[drift][own.Name].refused["edit-"+c.name()] == ""
	// Without a watch it came back by chance. A Job that has finished need not.
	c.required = s.watched[c.groupResource()] && c.label == "" && c.plural != "jobs"
	for _, probe := range lists.Filter(probes, has) {
		for _, phase := range phasesWithObjects() {
			found := s.at[phase][probe.Name].children[c.kind]
			if slices.ContainsFunc(found, func(o childState) bool { return o.terminating || o.parentLabel != c.label }) {
				return c, false
			}
			c.required = c.required && len(found) > 0
		}
		if !s.outlives(probe) && len(s.at[drain][probe.Name].children[c.kind]) > 0 {
			return c, false
		}
	}
	return c, true
}

// chooseChanges takes the best change that was accepted, and a second if both changed a child. Fields of a sort tend
// to limit each other, so only one may scale. It returns their probes.
func (s *set) chooseChanges(seen *Survey, probes []*set) (chosen []*set) {
	accepted := lists.Filter(probes, func(probe *set) bool { return seen.rejection(probe) == "" && s.allows(probe.changes...) })
	sortBy(accepted, func(probe *set) []int { return []int{oneIf(!seen.follows(probe)), oneIf(seen.ruleOf(probe) == "")} })
	for _, probe := range accepted {
		c := probe.changes[0]
		if len(chosen) == 0 || len(chosen) == 1 && seen.follows(probe) && seen.ruleOf(probe) == seen.ruleOf(chosen[0]) && s.changes[0].name != c.name &&
			(c.pick != "" || s.changes[0].field.isScale() != c.field.isScale()) && s.allows(s.changes[0], c) {
			chosen, s.changes, s.followed = append(chosen, probe), append(s.changes, c), seen.follows(probe)
		}
	}
	for _, tries := range lists.GroupBy(probes, func(probe *set) string { return probe.changes[0].name }) {
		if !slices.ContainsFunc(tries, func(probe *set) bool { return seen.rejection(probe) == "" }) {
			s.notes.Add("Updates of %s leave %s alone: %s.", s.kind.Kind, tries[0].changes[0].field, seen.rejection(tries[0]))
		}
	}
	if len(chosen) > 0 && !s.followed {
		s.notes.Add("Updates of %s change %s, though no field that was tried changed a child. Choose one that the operator acts on.", s.kind.Kind, s.changes[0].field)
	}
	return chosen
}
