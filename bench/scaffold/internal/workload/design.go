package workload

import (
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/internal/lists"
)

// design is the final workload, however its sets were chosen.
type design struct {
	*document
	// driven are the sets whose objects are created, updated and deleted. All of those share the needs.
	driven, needs       []*set
	restart, neverQuiet bool
	// pace is how long the operator takes for each new object, if that is known.
	pace time.Duration
}

func (d *Draft) newDesign() *design {
	p := &design{document: d.newDocument("What does it cost to keep this operator's resources, on a cluster that has others too?"), restart: true}
	p.Notes = slices.Clone(d.notes)
	return p
}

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

func (p *design) write() (Output, error) {
	p.Timeout, p.QuietTimeout = 30*time.Second, 10*time.Second
	if p.neverQuiet {
		p.QuietTimeout = time.Second
	}
	for _, s := range p.driven {
		p.addDriven(s)
	}
	for _, need := range p.needs {
		need.Name, need.Comment = p.freeName(need.kind.Kind), "From "+need.source+". The sets above need it."
		p.Sets = append(p.Sets, need)
	}
	p.Params = p.params()
	p.addPhases()
	return p.render()
}

func (p *design) addDriven(s *set) {
	s.Name, s.Comment, p.Notes = p.freeName(s.kind.Kind), "From "+s.source+".", append(p.Notes, s.flaws...)
	if len(p.driven) > mostSets/2 {
		s.changes = lists.First(s.changes, 1)
	}
	if len(s.changes) > 0 {
		s.Comment += " Updates change " + strings.Join(pathsOf(s.changes), " or ") + "."
	} else {
		s.changes = []change{annotationChange()}
		p.Notes.add("Updates of %s change only an annotation, which the operator may ignore: no field was both free and safe to change.", s.kind.Kind)
	}
	if s.single {
		s.Comment += " Its schema fixes the name, so there is only one."
	}
	p.add(s, "-${index}")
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
