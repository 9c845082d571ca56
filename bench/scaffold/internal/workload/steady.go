package workload

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/internal/lists"
)

const steadyQuestion = "What does it cost to keep this operator's resources, on a cluster that has others too?"

// The sizes keep a trial under half a minute on two cores, with the operator and the cluster on them too.
const (
	totalObjects = 20
	// totalDescendants is how many Pods and other objects the operator's own may lead to.
	totalDescendants = 100
	totalUpdates     = 6
	churnSeconds     = 3
	populateTime     = 5 * time.Second
	// foreignPods is about what one node holds. Pods outnumber all else on a cluster.
	foreignPods  = 100
	foreignOther = 100
)

// write returns the final workload, however its sets were chosen.
func (p *design) write() (Output, error) {
	p.Timeout, p.QuietTimeout = 30*time.Second, 10*time.Second
	if p.neverQuiet {
		p.QuietTimeout = time.Second
	}
	for _, s := range p.driven {
		p.addDriven(s)
	}
	p.addNeeds()
	p.Params = p.params()
	p.addPhases()
	return p.render()
}

func (p *design) addDriven(s *set) {
	s.Name, s.Comment = p.freeName(s.kind.Kind), "From "+s.source+"."
	for _, note := range slices.Concat(s.notes, s.flaws) {
		p.Notes.Add("%s", note)
	}
	if s.letter != "" {
		s.Comment += " For this sort the operator makes " + cmp.Or(strings.Join(s.made, ", "), "nothing") + "."
	}
	if len(p.driven) > mostSets/2 {
		s.changes = lists.First(s.changes, 1)
	}
	if len(s.changes) > 0 {
		s.Comment += " Updates change " + strings.Join(lists.Map(s.changes, func(c change) string { return c.field.String() }), " or ") + "."
	} else {
		s.changes = []change{annotationChange()}
		p.Notes.Add("Updates of %s change only an annotation, which the operator may ignore: no field was both free and safe to change.", s.kind.Kind)
	}
	if s.single {
		s.Comment += " Its schema fixes the name, so there is only one."
	}
	p.add(s, "-"+s.letter+"${index}")
}

func (p *design) params() []param {
	size, mutations, slow := 0, 0, p.neverQuiet
	for _, s := range p.driven {
		size, mutations, slow = size+max(1, s.size), mutations+len(s.changes), slow || s.slow
	}
	objects := max(2, min(totalObjects/len(p.driven), totalDescendants/size))
	if p.neverQuiet {
		objects = 2
	} else if p.pace > 0 {
		objects = max(2, min(objects, int(populateTime/p.pace)/len(p.driven)))
	}
	updates := max(1, totalUpdates/mutations)
	if slow {
		updates = 1
	}
	operations := 10 * max(1, objects/4) // which the mix divides
	params := []param{
		{"objects", objects, "of each set"},
		{"updates", min(updates, objects), "of each field, one at a time"},
		{"operations", operations, "on each set, during churn"},
		{"rate", max(5, operations*len(p.driven)/churnSeconds), "operations a second"},
		{"idle", time.Second, "how long idle lasts"},
		{"rest", 2 * time.Second, "how long rest lasts"},
	}
	if len(p.Foreign) > 0 {
		params = append(params, param{"foreign", min(20, foreignOther/len(p.Foreign)), "objects of each kind that are not the operator's"})
	}
	if slices.ContainsFunc(p.Foreign, func(r *resource) bool { return r.kind.Kind == "Pod" }) {
		params = append(params, param{"foreignPods", foreignPods, "about what one node holds"})
	}
	return params
}
