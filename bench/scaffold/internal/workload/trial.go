package workload

import (
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/reconbench/reconbench/internal/lists"
)

// The trial's phases, and how long each waits for the operator.
const (
	populate = "populate"
	edit     = "edit-children"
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
	shortWait  = 4 * time.Second
)

func phasesWithObjects() []string {
	return []string{populate, edit, deleteWorkloads, deleteServices, deleteConfigMaps, forward, back}
}

// mostChanges is shared among the kinds.
const mostChanges = 8

// candidates returns for each choice the sets that the trial tries, and the sets of what those need. A candidate's
// own object has its children edited and deleted. Each change gets another, since a rejected one can stall it.
func (d *Draft) candidates() (choices [][]*set, needs []*set) {
	sets, tries := 0, 2+oneIf(len(d.choices) == 1)
	if len(d.resources) == 0 {
		tries = mostTries
	}
	next := func() string { sets++; return "probe" + strconv.Itoa(sets) }
	for _, samples := range d.choices {
		choice := []*set{{sample: samples[0], changes: samples[0].possibleChanges(min(max(mostChanges/len(d.choices), 3), 5))}}
		for _, spare := range lists.First(samples, tries)[1:] {
			if spare.single || spare.stub {
				break
			}
			// A spare is seldom used, and the more there are to keep, the less the operator gets done.
			choice = append(choice, &set{sample: spare, changes: spare.safestChange()})
		}
		for _, s := range choice {
			if s.Name = next(); s.single {
				s.changes = lists.First(s.changes, 1)
			}
			for i := range s.changes {
				if s.changes[i].triedOn = s.Name; !s.single {
					s.changes[i].triedOn = next()
				}
			}
		}
		choices = append(choices, choice)
	}
	needs = needsOf(slices.Concat(choices...))
	for i, need := range needs {
		need.Name = "need" + strconv.Itoa(i)
	}
	return choices, needs
}

// Trial returns a workload that tries the candidates. dir is where the final one will be, from which its paths start.
func (d *Draft) Trial(dir string) ([]byte, error) {
	doc := d.newDocument("What does this operator accept, watch and keep?")
	doc.IsTrial, doc.Foreign = true, foreignKinds()
	for i, path := range doc.CRDs {
		if !filepath.IsAbs(path) {
			doc.CRDs[i] = filepath.Join(escape(dir), path)
		}
	}
	choices, needs := d.candidates()
	for _, need := range needs {
		doc.Sets = append(doc.Sets, need)
		doc.step(populate, "{create: %s}", need.Name)
	}
	for _, r := range doc.Foreign {
		doc.step(populate, "{create: %s}", r.foreignSet())
		doc.step(drain, "{delete: %s}", r.foreignSet())
	}
	doc.step(populate, "{wait: 200ms}")
	for _, candidate := range slices.Concat(choices...) {
		doc.try(candidate, d.childKinds())
	}
	// An operator may pause between the steps of one piece of work, and would look settled.
	for _, phase := range []string{populate, forward, back} {
		doc.step(phase, "{wait: 1s}")
	}
	doc.deleteNeeds(needs)
	doc.Steps[restart] = []string{"{subject: restart}", "{wait: 1s}"}
	waits := map[string]time.Duration{populate: longWait, forward: updateWait, back: updateWait, drain: longWait}
	for _, name := range append(phasesWithObjects(), drain, restart) {
		doc.Phases = append(doc.Phases, phase{Name: name, Timeout: max(waits[name], shortWait)})
	}
	out, err := doc.render()
	return out.Data, err
}

// try adds the sets and the steps that try a candidate.
func (d *document) try(candidate *set, kinds []*resource) {
	base := &set{sample: candidate.sample, Name: candidate.Name}
	for _, r := range kinds {
		base.Children = append(base.Children, child{resource: r, edited: r.edit != ""})
		d.step(r.deletedIn, "{delete: %s, child: %s}", base.Name, r.name())
		if r.edit != "" {
			d.step(edit, "{update: %s, mutation: edit-%s, as: edit-%[2]s}", base.Name, r.name())
		}
	}
	sets := []*set{base} // It is first, in case the operator gets no further.
	for _, c := range candidate.changes {
		if c.triedOn == base.Name {
			base.changes = []change{c}
		} else {
			sets = append(sets, &set{sample: candidate.sample, Name: c.triedOn, changes: []change{c}})
		}
		d.step(forward, "{update: %s, mutation: set-%s}", c.triedOn, c.name)
		d.step(back, "{update: %s, mutation: set-%s}", c.triedOn, c.name)
	}
	for _, s := range sets {
		// As long as a name of the final workload, since some operators limit that.
		d.add(s, "-"+strconv.Itoa(len(d.Sets)))
		for _, name := range s.companionSets {
			d.step(populate, "{create: %s}", name)
		}
		d.step(populate, "{create: %s, rate: 20}", s.Name)
		d.step(drain, "{delete: %s}", s.Name)
	}
}
