package explore

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/cases"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// severity orders what a case shows.
type severity int

const (
	// A status or an annotation mostly follows from another change.
	sideEffect severity = iota + 1
	behaviour
	violation
	failure
)

func isFailure(f result.CaseFinding) bool {
	return f.Kind == result.CasePanic || f.Kind == result.CaseError || f.Kind == result.CaseLoop
}

func severityOf(f result.CaseFinding) severity {
	switch {
	case isFailure(f):
		return failure
	case f.Kind != "":
		return violation
	case strings.Contains(f.Name, " status") || strings.Contains(f.Name, "metadata.annotations") || f.Name == delayName:
		return sideEffect
	}
	return behaviour
}

// signs has what some trials show, by the name of a case's object: each name once, and the worst first.
type signs map[string][]learn.Sign

func (s signs) add(found ...learn.Sign) {
	for _, sign := range found {
		own := slices.Concat(s[sign.Object], []learn.Sign{sign})
		slices.SortStableFunc(own, func(a, b learn.Sign) int { return cmp.Compare(severityOf(b.CaseFinding), severityOf(a.CaseFinding)) })
		s[sign.Object] = nil
		for _, next := range own {
			if s.find(sign.Object, next.Name) == nil {
				s[sign.Object] = append(s[sign.Object], next)
			}
		}
	}
}

func (s signs) find(object, name string) *learn.Sign {
	if i := slices.IndexFunc(s[object], func(sign learn.Sign) bool { return sign.Name == name }); i >= 0 {
		return &s[object][i]
	}
	return nil
}

// inEach keeps what every one of some trials shows, as the mildest of them has it.
func inEach(trials []*observation, show func(*observation) signs) signs {
	common := show(trials[0])
	for _, t := range trials[1:] {
		other, kept := show(t), signs{}
		for object, own := range common {
			for _, sign := range own {
				if like := other.find(object, sign.Name); like != nil && severityOf(like.CaseFinding) < severityOf(sign.CaseFinding) {
					kept.add(*like)
				} else if like != nil {
					kept.add(sign)
				}
			}
		}
		common = kept
	}
	return common
}

// judge takes the trials of one side, or of a base and a head.
func judge(sides [][]*observation) signs {
	head := sides[len(sides)-1]
	if len(sides) == 1 {
		return inEach(head, (*observation).alone)
	}
	base := sides[0]
	reference := lists.Map(base, func(o *observation) *learn.Trial { return o.states })
	return inEach(head, func(o *observation) signs {
		found := o.faultsAgainst(base)
		differences, unknown := o.states.Against(reference)
		// A fault that sets the sides apart explains what follows. Where both fail, how far each gets is chance.
		found.add(slices.DeleteFunc(append(differences, o.delaysAgainst(base)...), func(sign learn.Sign) bool {
			return slices.ContainsFunc(found[sign.Object], func(f learn.Sign) bool { return f.Step == "" || o.follows(sign.Step, f.Step) }) ||
				slices.ContainsFunc(o.faults[sign.Object], func(f result.CaseFinding) bool { return isFailure(f) && o.follows(sign.Step, f.Step) })
		})...)
		if len(unknown) > 0 {
			alone := o.alone()
			for _, object := range unknown {
				found[object] = alone[object]
			}
		}
		return found
	})
}

// follows reports whether a step may come of a fault. If it is not known when that began, the first step is left to the
// run that ends there.
func (o *observation) follows(step, fault result.CaseStep) bool {
	if fault == "" {
		return step != result.StepCreate || o.last == result.StepCreate
	}
	return cases.Later(step, fault) == step
}

// alone takes an error for the subject's answer to a senseless input, and then asks no more of that case. Nor does
// it hold an update against a subject that may be waiting for its application. An object may have asked to be deleted.
func (o *observation) alone() signs {
	found := signs{}
	for object, faults := range o.faults {
		for _, f := range lists.Filter(faults, func(f result.CaseFinding) bool { return f.Kind != result.CaseError && f.Kind != "missing" }) {
			found.add(learn.Sign{Object: object, CaseFinding: f})
		}
	}
	found.add(slices.DeleteFunc(o.states.Faults(), func(sign learn.Sign) bool {
		return len(o.faults[sign.Object]) > 0 || o.limited[sign.Object] && sign.Step != result.StepDelete
	})...)
	return found
}

// faultsAgainst gives a fault that no trial of the base has. One that all of them have, and this one lacks, is a change.
func (o *observation) faultsAgainst(base []*observation) signs {
	found := signs{}
	has := func(o *observation, object string, f result.CaseFinding) bool {
		return slices.ContainsFunc(o.faults[object], func(other result.CaseFinding) bool { return other.Kind == f.Kind })
	}
	for object, faults := range o.faults {
		for _, f := range faults {
			if !slices.ContainsFunc(base, func(b *observation) bool { return has(b, object, f) || b.fatal != nil }) {
				found.add(learn.Sign{Object: object, CaseFinding: f})
			}
		}
	}
	for object, faults := range base[0].faults {
		for _, f := range faults {
			if o.fatal == nil && !has(o, object, f) && !slices.ContainsFunc(base, func(b *observation) bool { return !has(b, object, f) }) {
				found.add(learn.Sign{Object: object, CaseFinding: result.CaseFinding{Name: f.Name, Step: f.Step, Reference: f.Value, Value: "none"}})
			}
		}
	}
	return found
}
