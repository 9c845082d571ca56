package workload

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// The scouting trial's phases, but for those of deleteStage, and how long each waits for the operator.
const (
	populate = "populate"
	edit     = "edit-children"
	forward  = "update"
	back     = "update-back"
	drain    = "drain"
	restart  = "restart"

	longWait   = 20 * time.Second
	updateWait = 10 * time.Second
	shortWait  = 4 * time.Second
)

func deleteStage(stage int) string {
	return [stages]string{"delete-workloads", "delete-services", "delete-configmaps"}[stage]
}

// mostChanges is shared among the kinds.
const mostChanges = 8

// probes tries a sample. Each change gets an object of its own, since one that the operator balks at can stall it.
type probes struct {
	*sample
	// base is the set of the object whose children are edited and deleted.
	base    string
	changes []changeProbe
}

type changeProbe struct {
	change
	set string
}

// probes returns those of each choice.
func (d *Draft) probes() (all [][]probes) {
	sets := 0
	next := func() string { sets++; return "probe" + strconv.Itoa(sets) }
	for _, samples := range d.choices {
		var choice []probes
		tries := 2 + oneIf(len(d.choices) == 1)
		if len(d.resources) == 0 {
			tries = mostTries
		}
		for i, s := range samples[:min(tries, len(samples))] {
			if i > 0 && (s.single || s.stub) {
				break
			}
			p, changes := probes{sample: s, base: next()}, s.changes(min(max(mostChanges/len(d.choices), 3), 5))
			if i > 0 {
				// A spare is seldom used, and the more there are to keep, the less the operator gets done.
				changes = s.safestChange()
			}
			for j, c := range changes {
				if !s.single {
					p.changes = append(p.changes, changeProbe{c, next()})
				} else if j == 0 {
					p.changes = append(p.changes, changeProbe{c, p.base})
				}
			}
			choice = append(choice, p)
		}
		all = append(all, choice)
	}
	return all
}

// probedNeeds returns what the tried samples need. needSet names the set of each.
func probedNeeds(all [][]probes) []*sample {
	var samples []*sample
	for _, p := range slices.Concat(all...) {
		samples = append(samples, p.sample)
	}
	return needsOf(samples)
}

func needSet(i int) string { return "need" + strconv.Itoa(i) }

// Scouting returns a workload that tries the candidates. dir is where the final one will be, from which its paths start.
func (d *Draft) Scouting(dir string) ([]byte, error) {
	all := d.probes()
	doc := scouting{document: newDocument(d.Input), kinds: d.childKinds(), steps: map[string][]string{}}
	doc.Question, doc.CRDs, doc.NoLinger = "What does this operator accept, watch and keep?", nil, true
	for _, path := range d.CRDPaths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		doc.CRDs = append(doc.CRDs, escape(path))
	}
	var lastToGo []string
	for i, need := range probedNeeds(all) {
		doc.add(need, set{Name: needSet(i), Template: written(need.template), NoRules: true, MayBeRefused: true})
		doc.step(populate, "{create: %s}", needSet(i))
		lastToGo = append(lastToGo, fmt.Sprintf("{delete: %s}", needSet(i)))
	}
	for _, k := range foreignKinds() {
		doc.Foreign = append(doc.Foreign, k.set(true))
		doc.step(populate, "{create: %s}", k.setName())
		doc.step(drain, "{delete: %s}", k.setName())
	}
	doc.step(populate, "{wait: 200ms}")
	for _, p := range slices.Concat(all...) {
		doc.addProbes(p)
	}
	// An operator may pause between the steps of one piece of work, and would look settled.
	for _, phase := range []string{populate, forward, back} {
		doc.step(phase, "{wait: 1s}")
	}
	if len(lastToGo) > 0 {
		doc.steps[drain] = slices.Concat(doc.steps[drain], []string{settle}, lastToGo)
	}
	doc.steps[restart] = []string{"{subject: restart}", "{wait: 1s}"}
	waits := map[string]time.Duration{populate: longWait, forward: updateWait, back: updateWait, drain: longWait}
	for _, name := range slices.Concat(phasesWithObjects(), []string{drain, restart}) {
		doc.Phases = append(doc.Phases, phase{Name: name, Timeout: max(waits[name], shortWait), Steps: doc.steps[name]})
	}
	out, err := doc.render()
	return out.Data, err
}

func phasesWithObjects() []string {
	phases := []string{populate, edit}
	for stage := range stages {
		phases = append(phases, deleteStage(stage))
	}
	return append(phases, forward, back)
}

type scouting struct {
	*document
	kinds []childKind
	steps map[string][]string // by phase
}

func (s scouting) step(phase, format string, args ...any) {
	s.steps[phase] = append(s.steps[phase], fmt.Sprintf(format, args...))
}

func (s scouting) addProbes(p probes) {
	add := func(name string, children []child, changes ...change) {
		// As long as a name of the final workload, since some operators limit that.
		suffix := "-" + strconv.Itoa(len(s.Sets))
		named := func(name string) any { return name + suffix }
		template := p.with(named, changes...)
		for _, c := range p.companions {
			companions := p.companionSet(name+identifier(c.kind), c, named)
			s.add(p.sample, companions)
			s.step(populate, "{create: %s}", companions.Name)
		}
		s.add(p.sample, set{Name: name, Template: written(template), Mutations: mutationsOf(changes, false), Children: children, NoRules: true, MayBeRefused: true})
		s.step(populate, "{create: %s, rate: 20}", name)
		s.step(drain, "{delete: %s}", name)
	}
	var children []child
	for _, k := range s.kinds {
		children = append(children, child{childKind: k})
		s.step(deleteStage(k.stage), "{delete: %s, child: %s}", p.base, k.name())
		if k.edit != "" {
			s.step(edit, "{update: %s, mutation: edit-%s, as: edit-%[2]s}", p.base, k.name())
		}
	}
	var own []change
	if p.single && len(p.changes) > 0 {
		own = []change{p.changes[0].change}
	}
	add(p.base, children, own...) // It is first, in case the operator gets no further.
	for _, c := range p.changes {
		if !p.single {
			add(c.set, nil, c.change)
		}
		s.step(forward, "{update: %s, mutation: set-%s}", c.set, c.name)
		s.step(back, "{update: %s, mutation: set-%s}", c.set, c.name)
	}
}
