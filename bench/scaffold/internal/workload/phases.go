package workload

import (
	"slices"
	"strings"
)

const (
	atRate        = `rate: "${params.rate}"`
	atForeignRate = "rate: 100"
)

// phases returns those that have something to do. needs names the set of each needed object.
func (p design) phases(needs []string) []phase {
	var restarting steps
	if p.restart {
		restarting.add("{subject: restart}")
	}
	return slices.DeleteFunc(slices.Concat([]phase{
		{Name: "idle", Steps: steps{`{wait: "${params.idle}"}`}},
		{Name: "populate", Steps: p.populate(needs)},
		{Name: "foreign", Comment: "they stay until drain, as on a real cluster", Steps: p.addForeign()},
		{Name: "restart", Comment: "it comes early, because it would hide what leaked before it", Steps: restarting},
		{Name: "updates", Comment: "one at a time, which gives steady counts", Steps: p.updates()},
		{Name: "churn", Comment: "at a fixed rate, whether or not the operator keeps up", Steps: p.churn()},
		{Name: "rest", Comment: "what it holds and spends with nothing to do", Steps: steps{`{wait: "${params.rest}"}`}},
	}, p.drift(), []phase{{Name: "drain", Steps: p.drain(needs)}}), func(p phase) bool { return len(p.Steps) == 0 })
}

func (p design) populate(needs []string) (all steps) {
	for _, name := range needs {
		all.add("{create: %s}", name)
	}
	for _, s := range p.sets {
		for _, name := range s.companionSets {
			all.add(`{create: %s, count: "${params.objects}"}`, name)
		}
	}
	all.settle()
	for i, s := range p.sets {
		if s.single {
			all.add("{create: %s}", s.set)
			continue
		}
		if i > 0 && p.sets[i-1].single {
			all.settle()
		}
		all.add(`{create: %s, count: "${params.objects}", %s}`, s.set, atRate)
	}
	return all
}

func (p design) addForeign() (all steps) {
	for _, k := range p.foreign {
		count := "foreign"
		if k.kind == "Pod" {
			count = "foreignPods"
		}
		all.add(`{create: %s, count: "${params.%s}", %s}`, k.setName(), count, atForeignRate)
	}
	for _, k := range p.foreign {
		all.add(`{update: %s, count: "${params.foreign}", %s}`, k.setName(), atForeignRate)
	}
	return all
}

func (p design) updates() (all steps) {
	for _, s := range p.sets {
		for _, c := range s.changes {
			all.add(`{update: %s, mutation: set-%s, count: "${params.updates}", arrivals: settled}`, s.set, c.name)
		}
	}
	for _, s := range p.sets {
		for _, c := range s.changes {
			if s.scouted && s.standsAlone() && !p.restless && c.name != annotationChange().name {
				all.add("{create: %s, with: {%s: 1}} # what an updated one should look like", s.set, c.name)
			}
		}
	}
	return all
}

func (p design) churn() (all steps) {
	for _, s := range p.sets {
		weight := map[int]string{1: "8", 2: "4"}[len(s.changes)]
		var mix []string
		for _, c := range s.changes {
			mix = append(mix, "set-"+c.name+": "+weight)
		}
		if s.standsAlone() {
			mix = append(mix, "create: 1", "delete: 1")
		}
		all.add(`{churn: %s, count: "${params.operations}", %s, mix: {%s}}`, s.set, atRate, strings.Join(mix, ", "))
	}
	return all
}

// drift does to one object of each set what the scouting trial did, in the same order. Each kind of deletion ends at a
// checkpoint, because the reconcile for the next would restore a child whose watch is lost.
func (p design) drift() []phase {
	var first steps
	for _, s := range p.sets {
		for _, c := range s.children {
			if c.edit != "" {
				first.add("{update: %s, mutation: edit-%s, count: 1, as: edit-%[2]s}", s.set, c.name())
			}
		}
	}
	var later []phase
	for stage := range stages {
		var deletes steps
		for _, s := range p.sets {
			for _, c := range s.children {
				if c.stage == stage && c.Required {
					deletes.add("{delete: %s, child: %s, count: 1}", s.set, c.name())
				} else if c.stage == stage {
					deletes.add("{delete: %s, child: %s, count: 1, effect: false}", s.set, c.name())
				}
			}
		}
		if len(deletes) > 0 {
			later = append(later, phase{Name: deleteStage(stage), Steps: deletes})
		}
	}
	if len(later) > 0 {
		first.settle()
		first, later = append(first, later[0].Steps...), later[1:]
	}
	return append([]phase{{Name: "drift", Comment: "children are edited and deleted behind its back", Steps: first}}, later...)
}

// drain is all or nothing, since what stayed would be taken for a leak.
func (p design) drain(needs []string) (all steps) {
	for i, s := range slices.Backward(p.sets) {
		if !s.deletable {
			return nil
		}
		if s.single && i+1 < len(p.sets) && !p.sets[i+1].single {
			all.settle()
		}
		for _, name := range append([]string{s.set}, s.companionSets...) {
			all.add("{delete: %s, %s}", name, atRate)
		}
	}
	for _, k := range p.foreign {
		all.add("{delete: %s, %s}", k.setName(), atForeignRate)
	}
	if len(needs) > 0 {
		all.settle()
	}
	for i, need := range slices.Backward(p.needs) {
		if need.deletable {
			all.add("{delete: %s}", needs[i])
		}
	}
	return all
}
