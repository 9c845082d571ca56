package workload

import (
	"slices"
	"strconv"
	"time"

	"github.com/reconbench/reconbench/internal/disk"
	"github.com/reconbench/reconbench/internal/lists"
)

// The trial's phases, and how long each waits for the operator.
const (
	populate = "populate"
	drift    = "drift"
	// The deletions settle apart, since a reconcile for one kind of child restores the others too.
	deleteWorkloads  = "delete-workloads"
	deleteServices   = "delete-services"
	deleteConfigMaps = "delete-configmaps"
	forward          = "update"
	back             = "update-back"
	drain            = "drain"
	restart          = "restart"

	longWait   = 20 * time.Second
	updateWait = 10 * time.Second
	shortWait  = 5 * time.Second
)

func phasesWithObjects() []string {
	return []string{populate, drift, deleteWorkloads, deleteServices, deleteConfigMaps, forward, back}
}

// probesOf returns the trial's sets for one kind, each of one object. A sample or a variant has its children edited and
// deleted. Each change gets another object, since a rejected one can stall it.
func (d *Draft) probesOf(samples []*sample) (probes []*set) {
	// The kinds share these, since the more objects there are, the less the operator gets done.
	const mostChanges, mostVariants = 8, 6
	children := lists.Map(d.childKinds(), func(r *resource) child { return child{resource: r, edited: r.edit != ""} })
	first, changes, tries := samples[0], min(max(mostChanges/len(d.choices), 3), 5), 2+oneIf(len(d.choices) <= mostSets/2)
	if first.single {
		return []*set{{sample: first, Children: children, changes: first.possibleChanges(1)}}
	} else if len(d.resources) == 0 {
		tries = mostTries
	}
	for _, s := range lists.Filter(lists.First(samples, tries), func(s *sample) bool { return s == first || !s.single && !s.stub }) {
		probes = append(probes, &set{sample: s, Children: children})
		for _, c := range s.possibleChanges(changes) {
			probes = append(probes, &set{sample: s, changes: []change{c}})
		}
		changes = 1
	}
	for _, variant := range first.variants(max(mostVariants/len(d.choices), 2) * oneIf(!d.noVariants)) {
		probes = append(probes, &set{sample: variant, Children: children})
	}
	return probes
}

// Trial returns a workload that tries the samples and their cases. dir is where the final one will be, from which its paths start.
func (d *Draft) Trial(dir string) ([]byte, error) {
	p := d.newDesign("What does this operator accept, watch and keep?")
	p.IsTrial, p.Foreign = true, foreignKinds()
	p.Params = []param{{Name: "objects", Value: 1}, {Name: "rate", Value: 20}, {Name: "foreign", Value: 1}, {Name: "foreignPods", Value: 1}}
	p.CRDs = lists.Map(p.CRDs, func(path string) string { return disk.From(escape(dir), path) })
	d.probes = lists.Map(d.choices, d.probesOf)
	d.trial, p.driven = p, slices.Concat(d.probes...)
	for i, s := range p.driven {
		s.Name = "probe" + strconv.Itoa(i)
		p.add(s, "-"+strconv.Itoa(i)) // As long as a name of the final workload, since some operators limit that.
		for _, c := range s.changes {
			p.step(forward, "{update: %s, mutation: set-%s}", s.Name, c.name)
			p.step(back, "{update: %s, mutation: set-%s}", s.Name, c.name)
		}
	}
	p.needs = needsOf(p.driven)
	p.addNeeds()
	p.populate()
	p.addForeign(populate)
	p.drift()
	p.drain()
	p.step(restart, "{subject: restart}")
	// An operator may pause between the steps of one piece of work, and would look settled.
	for _, name := range []string{populate, forward, back, restart} {
		p.step(name, "{wait: 1s}")
	}
	waits := map[string]time.Duration{populate: longWait, forward: updateWait, back: updateWait, drain: longWait}
	for _, name := range append(phasesWithObjects(), drain, restart) {
		p.Phases = append(p.Phases, phase{Name: name, Timeout: max(waits[name], shortWait)})
	}
	out, err := p.render()
	return out.Data, err
}

// DropVariants reports whether a variant may have ended a trial or kept it from rest. The next one then has none.
func (d *Draft) DropVariants(seen *Survey) bool {
	d.noVariants = (seen.at[drain] == nil || seen.restless && !seen.lacksApplication) && slices.ContainsFunc(d.trial.driven, func(s *set) bool { return s.origin != nil })
	return d.noVariants
}
