package workload

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// design is what the final workload does, however that was decided.
type design struct {
	sets    []driven
	needs   []needed
	foreign []foreignKind
	restart bool
	// restless is set for an operator that never goes quiet.
	restless bool
	// pace is how long the operator takes for each new object, if that is known.
	pace  time.Duration
	notes notes
}

// driven is a sample whose copies are created, updated and deleted.
type driven struct {
	*sample
	set           string
	companionSets []string
	changes       []change
	children      []child
	rule          rule
	// scouted is set if a trial showed what the operator does with it.
	scouted, deletable bool
	// size is how many objects each copy leads to, and slow is set if an update takes long.
	size int
	slow bool
}

// standsAlone reports whether a step can create one more.
func (s driven) standsAlone() bool { return s.deletable && !s.single && len(s.companions) == 0 }

// needed is an object that all copies share.
type needed struct {
	*sample
	deletable bool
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

const settle = "{settle: true}"

func (p design) document(in Input) *document {
	doc := newDocument(in)
	doc.Question, doc.Notes = "What does it cost to keep this operator's resources, on a cluster that has others too?", p.notes
	doc.Timeout, doc.QuietTimeout = 30*time.Second, 10*time.Second
	if p.restless {
		doc.QuietTimeout = time.Second
	}
	p.sets = slices.Clone(p.sets)
	for i := range p.sets {
		p.addSet(doc, &p.sets[i])
	}
	var needs []string
	for _, need := range p.needs {
		name := doc.freeName(need.kind.Kind)
		needs = append(needs, name)
		doc.add(need.sample, set{Name: name, Comment: "From " + need.source + ". The sets above need it.", Template: written(need.template), NoRules: true})
	}
	for _, k := range p.foreign {
		doc.Foreign = append(doc.Foreign, k.set(false))
	}
	doc.Params, doc.Phases = p.params(), p.phases(needs)
	return doc
}

func (p design) addSet(doc *document, s *driven) {
	s.set, doc.Notes = doc.freeName(s.kind.Kind), append(doc.Notes, s.flaws...)
	comment := "From " + s.source + "."
	if len(p.sets) > mostSets/2 {
		s.changes = s.changes[:min(1, len(s.changes))]
	}
	var paths []string
	for _, c := range s.changes {
		paths = append(paths, c.field.String())
	}
	if len(paths) > 0 {
		comment += " Updates change " + strings.Join(paths, " or ") + "."
	} else {
		s.changes = []change{annotationChange()}
		doc.Notes.add("Updates of %s change only an annotation, which the operator may ignore: no field was both free and safe to change.", s.kind.Kind)
	}
	if s.single {
		comment += " Its schema fixes the name, so there is only one."
	}
	doc.add(s.sample, set{
		Name: s.set, Comment: comment, Template: written(s.with(indexed, s.changes...)),
		Mutations: mutationsOf(s.changes, s.rule != "" && len(paths) == 0), Children: s.children, Rule: s.rule,
		NoDefaultRule: s.scouted && s.rule == "" && len(s.children) == 0,
	})
	for _, c := range s.companions {
		companions := s.companionSet(doc.freeName(s.set+c.kind), c, indexed)
		companions.Comment = "One for each " + s.kind.Kind + " above, which names it."
		s.companionSets, doc.Sets = append(s.companionSets, companions.Name), append(doc.Sets, companions)
	}
}

func (p design) params() []param {
	size, mutations, slow := 0, 0, p.restless
	for _, s := range p.sets {
		size, mutations, slow = size+max(1, s.size), mutations+max(1, len(s.changes)), slow || s.slow
	}
	objects := max(2, min(totalObjects/len(p.sets), totalDescendants/size))
	if p.pace > 0 {
		objects = max(2, min(objects, int(populateTime/p.pace)/len(p.sets)))
	}
	updates := max(1, totalUpdates/mutations)
	if p.restless {
		objects = 2
	}
	if slow {
		updates = 1
	}
	operations := 10 * max(1, objects/4) // which the mix divides
	params := []param{
		{"objects", strconv.Itoa(objects), "of each set"},
		{"updates", strconv.Itoa(min(updates, objects)), "of each field, one at a time"},
		{"operations", strconv.Itoa(operations), "on each set, during churn"},
		{"rate", strconv.Itoa(max(5, operations*len(p.sets)/churnSeconds)), "operations a second"},
		{"idle", "1s", "how long idle lasts"},
		{"rest", "2s", "how long rest lasts"},
	}
	if len(p.foreign) > 0 {
		params = append(params, param{"foreign", strconv.Itoa(min(20, foreignOther/len(p.foreign))), "objects of each kind that are not the operator's"})
	}
	if slices.ContainsFunc(p.foreign, func(k foreignKind) bool { return k.kind == "Pod" }) {
		params = append(params, param{"foreignPods", strconv.Itoa(foreignPods), "about what one node holds"})
	}
	return params
}

// steps is a phase's list.
type steps []string

func (s *steps) add(format string, args ...any) { *s = append(*s, fmt.Sprintf(format, args...)) }

// settle adds one, if there is anything to wait for.
func (s *steps) settle() {
	if len(*s) > 0 && (*s)[len(*s)-1] != settle {
		*s = append(*s, settle)
	}
}
