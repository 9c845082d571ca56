package workload

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench/scaffold/internal/workload/survey"
)

// ErrCutShort means that the scouting trial ended before it had tried everything.
var ErrCutShort = errors.New("the trial was cut short")

// Scouted returns the workload of what worked in a trial of [Draft.Scouting].
func (d *Draft) Scouted(s *survey.Survey) (Output, error) {
	if _, done := s.Phases[drain]; !done {
		return Output{}, ErrCutShort
	}
	all, p := d.probes(), design{notes: slices.Clone(d.notes)}
	var findings []finding
	var refusals []string
	for _, choice := range all {
		best, refusal := bestOf(choice, s, d.childKinds())
		if refusal != "" {
			refusals = append(refusals, refusal)
			p.notes.add("Left out %s.", refusal)
			continue
		}
		findings = append(findings, best)
	}
	var samples []*sample
	for _, f := range findings {
		if f.untouched && slices.ContainsFunc(findings, func(other finding) bool { return !other.untouched }) {
			p.notes.add("Left out the %s from %s: the operator wrote nothing for it.", f.kind.Kind, f.source)
			continue
		} else if f.untouched {
			p.notes.add("The operator wrote nothing for the %s from %s. Give its template what the operator looks for.", f.kind.Kind, f.source)
		}
		p.sets, p.notes, samples = append(p.sets, f.driven), append(p.notes, f.notes...), append(samples, f.sample)
	}
	if len(p.sets) == 0 {
		return d.Unscouted("it took no sample: " + strings.Join(refusals, "; "))
	}
	p.pace = paceOf(slices.Concat(all...), s)
	p.addNeeds(needsOf(samples), probedNeeds(all), s)
	for _, k := range foreignKinds() {
		if s.Read[k.groupResource()] && s.At(back, k.setName()).Object != nil && s.At(drain, k.setName()).Object == nil {
			p.foreign = append(p.foreign, k)
		}
	}
	if p.restless = isRestless(s); p.restless {
		p.notes.add("The operator did not come to rest, perhaps because it waits for its application, which does not run here. " +
			"So there are few objects, checkpoints wait only briefly, no child is required, and counts will vary.")
		for _, set := range p.sets {
			for i := range set.children {
				set.children[i].Required = false
			}
		}
	}
	if _, p.restart = s.Phases[restart]; !p.restart {
		p.notes.add("There is no restart, because the operator did not come back from one.")
	}
	return p.document(d.Input).render()
}

// paceOf is the time that the operator took for each new object. A client's own rate limit can make that long.
func paceOf(all []probes, s *survey.Survey) time.Duration {
	var took time.Duration
	objects := 0
	for _, p := range all {
		took, objects = max(took, s.At(populate, p.base).Took), objects+1+len(p.changes)
		for _, c := range p.changes {
			took = max(took, s.At(populate, c.set).Took)
		}
	}
	return took / time.Duration(objects)
}

// isRestless tells an operator that never goes quiet from one that is slow, which goes on making objects.
// One that waits for its application may be quiet between its tries.
func isRestless(s *survey.Survey) bool {
	inVain := 0
	for _, name := range s.Unsettled {
		inVain += oneIf(s.Phases[name].SinceLastCreate >= s.Phases[name].Took/2)
	}
	return inVain >= 2 || s.NoApplication && len(s.Unsettled) > 0
}

func (p *design) addNeeds(needs, probed []*sample, s *survey.Survey) {
	for _, need := range needs {
		set := needSet(slices.IndexFunc(probed, need.is))
		if reason := s.At(populate, set).Refused.Reason(); reason == "" {
			p.needs = append(p.needs, needed{need, s.At(drain, set).Object == nil})
		} else if !strings.HasSuffix(reason, "already exists") { // The subject brings it.
			p.notes.add("Left out the %s %s from %s, which was refused: %s.", need.kind.Kind, need.name, need.source, reason)
		}
	}
}

// bestOf returns the sample that the operator did most with, or else why all were refused.
func bestOf(choice []probes, s *survey.Survey, kinds []childKind) (best finding, refusal string) {
	var findings []finding
	for _, p := range choice {
		if s.At(back, p.base).Object != nil {
			findings = append(findings, p.read(s, kinds))
		}
	}
	if len(findings) > 0 {
		return slices.MaxFunc(findings, func(a, b finding) int { return slices.Compare(a.merit(), b.merit()) }), ""
	}
	first := choice[0]
	reason := s.At(populate, first.base).Refused.Reason()
	if reason == "" {
		reason = "the operator deleted it"
	}
	return best, "the " + first.kind.Kind + " from " + first.source + " (" + reason + ")"
}

// finding is what a sample's probes showed.
type finding struct {
	driven
	reaction reaction // to the best change
	notes    notes
	// untouched is set for a built-in object that the operator did nothing about.
	untouched bool
}

func (f finding) merit() []int {
	return []int{oneIf(!f.untouched), oneIf(f.deletable), oneIf(f.size > 0), oneIf(f.reaction == changedChildren)}
}

// reaction is what the operator did on a change of a field and on the way back, worst first.
type reaction int

const (
	balked reaction = iota
	ignored
	changedStatus
	changedChildren
)

func (p probes) read(s *survey.Survey, kinds []childKind) finding {
	f := finding{driven: driven{sample: p.sample, scouted: true, size: s.At(populate, p.base).Size}}
	if p.resource.builtIn == nil { // Otherwise observedGeneration is the cluster's to keep.
		f.rule = ruleFor(s, p.base)
	}
	chosen := p.chooseChanges(s, &f)
	f.untouched = p.resource.builtIn != nil && f.reaction != changedChildren && s.At(populate, p.base).Writes+s.At(drain, p.base).Writes == 0
	sets := []string{p.base}
	for _, c := range chosen {
		sets, f.changes = append(sets, c.set), append(f.changes, c.change)
		f.slow = f.slow || s.At(forward, c.set).Took > slowUpdate
	}
	isLeft := func(set string) bool { return s.At(drain, set).Object != nil }
	if f.rule != "" && slices.ContainsFunc(sets, func(set string) bool { return !holds(f.rule, s, set) }) {
		f.rule = ""
	}
	switch {
	case slices.ContainsFunc(sets[min(1, len(sets)-1):], isLeft):
		f.notes.add("No %s is deleted, so leaks cannot be seen: one was still there after %s, perhaps because its finalizer waits for the application.", p.kind.Kind, longWait)
	case isLeft(p.base):
		f.deletable = true
		f.notes.add("The children of %s are left alone: after they were edited and deleted, their parent could not be deleted.", p.kind.Kind)
		return f
	default:
		f.deletable = true
	}
	f.children = childrenOf(s, kinds, sets, f.deletable)
	if p.ends() && len(f.children) > 0 {
		for i := range f.children {
			f.children[i].Required = false
		}
		f.notes.add("A %s runs to completion, so none of its children is expected to stay.", p.kind.Kind)
		return f
	}
	var left []string
	for _, c := range f.children {
		if !c.Required {
			left = append(left, c.kind.Kind)
		}
	}
	if len(left) > 0 {
		f.notes.add("The operator was not seen to restore the deleted %s of a %s, so that is not expected of it.", strings.Join(left, ", "), p.kind.Kind)
	}
	return f
}

// slowUpdate is too long to repeat an update often.
const slowUpdate = 2 * time.Second

// chooseChanges takes at most one change of scale and one other, since fields of a sort tend to limit each other.
func (p probes) chooseChanges(s *survey.Survey, f *finding) (chosen []changeProbe) {
	reactions, reasons := map[string]reaction{}, map[string]string{}
	for _, c := range p.changes {
		reactions[c.set], reasons[c.set] = c.read(s, p)
		f.reaction = max(f.reaction, reactions[c.set])
	}
	ranked := slices.Clone(p.changes)
	// One after which the rule holds keeps that rule.
	slices.SortStableFunc(ranked, func(a, b changeProbe) int { return oneIf(holds(f.rule, s, b.set)) - oneIf(holds(f.rule, s, a.set)) })
	for _, c := range ranked {
		fits := len(chosen) == 0 || len(chosen) == 1 && f.reaction == changedChildren && (c.pick != "" || chosen[0].field.isScale() != c.field.isScale()) &&
			holds(f.rule, s, c.set) == holds(f.rule, s, chosen[0].set) && p.allows(chosen[0].change, c.change)
		if fits && f.reaction != balked && reactions[c.set] == f.reaction {
			chosen = append(chosen, c)
		}
	}
	var told []string
	for _, c := range p.changes {
		name := c.field.String()
		if reasons[c.set] != "" && !slices.Contains(told, name) && !slices.ContainsFunc(chosen, func(o changeProbe) bool { return o.field.String() == name }) {
			told = append(told, name)
			f.notes.add("Updates of %s leave %s alone: %s.", p.kind.Kind, name, reasons[c.set])
		}
	}
	if len(chosen) > 0 && (f.reaction == ignored || f.reaction == changedStatus && f.size > 0) {
		f.notes.add("Updates of %s change %s, though no field that was tried changed a child. Choose one that the operator acts on.", p.kind.Kind, chosen[0].field)
	}
	return chosen
}

// read returns a reason if the operator balked.
func (c changeProbe) read(s *survey.Survey, p probes) (reaction, string) {
	before, changed, after := s.At(deleteStage(stages-1), c.set), s.At(forward, c.set), s.At(back, c.set)
	for _, phase := range []string{populate, forward, back} {
		if reason := s.At(phase, c.set).Refused.Reason(); reason != "" {
			return balked, reason
		}
	}
	switch there, andBack := !before.SameChildren(changed), !changed.SameChildren(after); {
	case after.Object == nil:
		return balked, "the operator deleted the object"
	case p.resource.builtIn != nil && changed.Writes > 0 && after.Writes > 0:
		return changedChildren, ""
	case p.resource.builtIn != nil, before.Size == 0 && s.At(populate, p.base).Size > 0:
		return ignored, "" // The cluster did the rest, or the operator had not got round to this object.
	case there && andBack && !after.KeepsChange(before, changed):
		return changedChildren, ""
	case there:
		return balked, "the operator followed one change, and not the next"
	case !before.SameStatus(changed) && !changed.SameStatus(after):
		return changedStatus, ""
	}
	return ignored, ""
}
