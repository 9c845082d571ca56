package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/words"
)

// overview opens a run of three sides or more: a sentence for each side that has verdicts, then each caveat once.
func (s *study) overview() []string {
	reference := s.sides[0]
	var sentences, single []string
	for i, side := range s.sides[1:] {
		switch min(len(reference.trials), len(side.trials)) {
		case 0:
			sentences = append(sentences, side.noTrialSentence())
		case 1:
			single = append(single, side.Name)
		default:
			sentences = append(sentences, fmt.Sprintf("Against %s, %s is %s.", reference.Name, side.Name, s.findings(i+1, false).brief()))
		}
	}
	if len(single) == len(s.sides)-1 {
		sentences = append(sentences, s.singleSentence("every verdict"), "The tables give the figures as measured.")
	} else if len(single) > 0 {
		sentences = append(sentences, s.singleSentence("every verdict on "+words.List(single)))
	}
	for _, group := range s.confounded() {
		sentences = append(sentences, fmt.Sprintf("%s also differs from %s in %s, which may account for any of the changes.",
			reference.Name, s.named(group.sides), group.what))
	}
	return sentences
}

// brief names the rows that changed, and counts the others.
func (f findings) brief() string {
	var clauses []string
	name := func(verdict string, rows []string) {
		if len(rows) > 0 {
			clauses = append(clauses, verdict+" in "+words.List(rows))
		}
	}
	count := func(verdict string, rows []string) {
		if len(rows) > 0 {
			clauses = append(clauses, verdict+" in "+words.Plural(len(rows), "headline figure"))
		}
	}
	name("worse", f.worse)
	name("better", f.better)
	name("lower, which does not count as better,", f.lower)
	count("the same", f.same)
	count("unsure", f.unsure)
	name("not measured", f.unmeasured)
	if len(clauses) == 0 {
		return "measured in no headline figure"
	}
	return strings.Join(clauses, "; ")
}

// named lists some of the sides that are compared with the reference.
func (s *study) named(sides []string) string {
	if len(sides) > 1 && len(sides) == len(s.sides)-1 {
		return "every other side"
	}
	return words.List(sides)
}

// confoundedSides is the sides that differ from the reference in the same way.
type confoundedSides struct {
	confounder
	sides []string
}

func (s *study) confounded() []confoundedSides {
	var groups []confoundedSides
	for _, side := range s.sides[1:] {
		for _, c := range s.confounders(side) {
			if i := slices.IndexFunc(groups, func(g confoundedSides) bool { return g.confounder == c }); i >= 0 {
				groups[i].sides = append(groups[i].sides, side.Name)
			} else {
				groups = append(groups, confoundedSides{c, []string{side.Name}})
			}
		}
	}
	return groups
}
