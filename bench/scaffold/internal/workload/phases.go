package workload

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/lists"
)

const (
	atRate        = `rate: "${params.rate}"`
	atForeignRate = "rate: 100"
)

// addPhases adds those that have something to do.
func (p *design) addPhases() {
	p.step("idle", `{wait: "${params.idle}"}`)
	p.populate()
	p.addForeign("foreign")
	if p.restart {
		p.step(restart, "{subject: restart}")
	}
	p.update()
	p.step("rest", `{wait: "${params.rest}"}`)
	p.drift()
	for _, first := range []string{deleteWorkloads, deleteServices, deleteConfigMaps} {
		if deletes := p.Steps[first]; len(deletes) > 0 { // These need no phase of their own.
			p.settle(drift)
			p.Steps[drift], p.Steps[first] = append(p.Steps[drift], deletes...), nil
			break
		}
	}
	if !slices.ContainsFunc(p.driven, func(s *set) bool { return s.undeletable }) { // What stayed would be taken for a leak.
		p.drain()
	}
	p.Phases = lists.Filter([]phase{
		{Name: "idle"},
		{Name: populate},
		{Name: "foreign", Comment: "they stay until drain, as on a real cluster"},
		{Name: restart, Comment: "it comes early, because it would hide what leaked before it"},
		{Name: "updates", Comment: "one at a time, which gives steady counts"},
		{Name: "churn", Comment: "at a fixed rate, whether or not the operator keeps up"},
		{Name: "rest", Comment: "what it holds and spends with nothing to do"},
		{Name: drift, Comment: "children are edited and deleted behind its back"},
		{Name: deleteServices},
		{Name: deleteConfigMaps},
		{Name: drain},
	}, func(ph phase) bool { return len(p.Steps[ph.Name]) > 0 })
}

func (p *design) populate() {
	for _, need := range p.needs {
		p.step(populate, "{create: %s}", need.Name)
	}
	for _, s := range p.driven {
		for _, name := range s.companionSets {
			p.step(populate, `{create: %s, count: "${params.objects}"}`, name)
		}
	}
	for i, s := range p.driven {
		if i == 0 || p.driven[i-1].single && !s.single {
			p.settle(populate)
		}
		if s.single {
			p.step(populate, "{create: %s}", s.Name)
		} else {
			p.step(populate, `{create: %s, count: "${params.objects}", %s}`, s.Name, atRate)
		}
	}
}

func (p *design) addForeign(phase string) {
	for _, r := range p.Foreign {
		count := "foreign"
		if r.kind.Kind == "Pod" {
			count = "foreignPods"
		}
		p.step(phase, `{create: %s, count: "${params.%s}", %s}`, r.foreignSet(), count, atForeignRate)
	}
	for _, r := range p.Foreign {
		p.step(phase, `{update: %s, count: "${params.foreign}", %s}`, r.foreignSet(), atForeignRate)
	}
}

// update makes each change alone, and then all of them in churn.
func (p *design) update() {
	for _, s := range p.driven {
		var mix []string
		for _, c := range s.changes {
			p.step("updates", `{update: %s, mutation: set-%s, count: "${params.updates}", arrivals: settled}`, s.Name, c.name)
			mix = append(mix, fmt.Sprintf("set-%s: %d", c.name, 8/len(s.changes)))
		}
		if s.standsAlone() {
			mix = append(mix, "create: 1", "delete: 1")
		}
		p.step("churn", `{churn: %s, count: "${params.operations}", %s, mix: {%s}}`, s.Name, atRate, strings.Join(mix, ", "))
	}
	for _, s := range p.driven {
		for _, c := range s.changes {
			if s.tried && s.standsAlone() && !p.neverQuiet && !c.isAnnotation() {
				p.step("updates", "{create: %s, with: {%s: 1}} # what an updated one should look like", s.Name, c.counter())
			}
		}
	}
}

// drift edits and then deletes the children of one object of each set. Each kind of deletion ends at a
// checkpoint, because the reconcile for the next would restore a child whose watch is lost.
func (p *design) drift() {
	for _, s := range p.driven {
		for _, c := range s.Children {
			if c.edited {
				p.step(drift, "{update: %s, mutation: edit-%s, count: 1, as: edit-%[2]s}", s.Name, c.name())
			}
			if c.required {
				p.step(c.deletedIn, "{delete: %s, child: %s, count: 1}", s.Name, c.name())
			} else {
				p.step(c.deletedIn, "{delete: %s, child: %s, count: 1, effect: false}", s.Name, c.name())
			}
		}
	}
}

func (p *design) drain() {
	for i, s := range slices.Backward(p.driven) {
		if s.single && i+1 < len(p.driven) && !p.driven[i+1].single {
			p.settle(drain)
		}
		for _, name := range append([]string{s.Name}, s.companionSets...) {
			p.step(drain, "{delete: %s, %s}", name, atRate)
		}
	}
	for _, r := range p.Foreign {
		p.step(drain, "{delete: %s, %s}", r.foreignSet(), atForeignRate)
	}
	if len(p.needs) > 0 {
		p.settle(drain)
	}
	for _, need := range slices.Backward(p.needs) {
		if !need.undeletable {
			p.step(drain, "{delete: %s}", need.Name)
		}
	}
}
