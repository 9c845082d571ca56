package hunt

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/state"
)

// The kinds of finding that are no violations.
const (
	rebuilt  = "rebuilt"
	panicked = "panic"
	looped   = "loop"
)

// sighting is one thing that is wrong in a trial.
type sighting struct {
	// HuntFinding has what tells it from another, and its differences.
	result.HuntFinding
	// step is the one after which it shows. unmet are the expectations that show it, or none if a rule does.
	step  int
	unmet []history.Expectation
}

func (s *sighting) add(sign string, d result.Difference) {
	s.Signs = lists.AppendNew(s.Signs, sign)
	s.Differences = lists.AppendNew(s.Differences, d)
}

func (s *sighting) addUnmet(u state.Unmet) {
	s.unmet = append(s.unmet, u.Expectation)
	s.add(strings.TrimSpace(u.Kind+" "+u.Field), result.Difference{Object: u.Object(), Expected: u.Expected(), Actual: u.Found})
}

// sightings lists what is wrong in a trial of a scenario, phase by phase.
func (s scenario) sightings(o *observation) []sighting {
	var all []sighting
	phases := s.phases()
	for i, p := range o.trial.Phases {
		step := phases[i][len(phases[i])-1].id
		wrong := s.wrongState(step, p.Violations, o.phases[i].unmet, o.limited)
		if s.isUnretried(wrong.Signs) {
			wrong.Signs = append(wrong.Signs, result.SignUnretried)
		}
		found := []sighting{rebuilding(o.phases[i].unmet), wrong}
		if loop := o.phases[i].loop; loop != nil && step < len(s.story.clean) && !s.story.clean[step].busy {
			found = append(found, goingOn(*loop))
		}
		for _, f := range found {
			if f.step = step; len(f.Signs) > 0 {
				all = append(all, f)
			}
		}
	}
	if r := o.trial.Runaway; r != nil {
		f, cut := runningAway(*r), phases[min(len(o.trial.Phases), len(phases)-1)]
		f.step = cut[len(cut)-1].id
		all = append(all, f)
	}
	if o.crashed() && len(o.phases) > 0 {
		last := phases[len(o.phases)-1]
		all = append(all, crashing(o, last[len(last)-1].id))
	}
	return all
}

func rebuilding(unmet []state.Unmet) (s sighting) {
	s.Kind = rebuilt
	for _, u := range unmet {
		if u.Check == history.Kept {
			u.Found = "it was deleted and made again"
			s.addUnmet(u)
		}
	}
	return s
}

// wrongState goes by the worst kind of violation, since the others mostly follow from it. A written rule is preferred to
// what was learned. The status of a subject that met a limit of the cluster may be waiting for its application.
func (s scenario) wrongState(step int, violations []result.Violation, unmet []state.Unmet, limited bool) (found sighting) {
	for _, kind := range []string{"stuck", "missing", "leaked", "stale"} {
		for _, v := range violations {
			if v.Kind == kind && v.Rule != "" {
				found.add(signOf(v), differenceOf(v))
			}
		}
		byRule := len(found.Signs) > 0
		for _, u := range unmet {
			switch sign := strings.TrimSpace(u.Kind + " " + u.Field); {
			case u.Violation != kind || u.Check == history.Kept || limited && inStatus(u.Field):
			case !byRule:
				found.addUnmet(u)
			case kind == "stale": // It has the values, which a rule does not give.
				found.add(sign, result.Difference{Object: u.Object(), Expected: u.Expected(), Actual: u.Found})
			case !slices.Contains(found.Signs, sign):
				found.Signs = append(found.Signs, sign)
			}
		}
		if len(found.Signs) > 0 {
			if found.Kind = kind; kind != "stuck" {
				found.Set, found.During = s.story.object.Create.Set, s.story.during(step)
			}
			break
		}
	}
	return found
}

// isUnretried reports whether all that is wrong is what a refused write was for. That is one bug, whichever the write.
func (s scenario) isUnretried(signs []string) bool {
	if len(signs) == 0 || len(s.points) != 1 || s.points[0].kind != result.FaultRefusal {
		return false
	}
	resource, _, _ := strings.Cut(s.points[0].write.Resource, "/")
	kind := s.story.kindOf(schema.ParseGroupResource(resource))
	return !slices.ContainsFunc(signs, func(sign string) bool { return result.KindOfSign(sign) != kind })
}

const ruleIsFalse = "that is not so"

func differenceOf(v result.Violation) result.Difference {
	if v.Found != "" {
		return result.Difference{Object: v.Object, Expected: v.Rule, Actual: v.Found}
	}
	actual := map[string]string{"missing": "there is none", "stale": ruleIsFalse}[v.Kind]
	return result.Difference{Object: v.Object, Expected: v.Expected, Actual: cmp.Or(actual, "it is still there")}
}

func signOf(v result.Violation) string {
	if v.Kind != "stale" {
		return v.Resource
	}
	return v.Resource + ": " + v.Rule
}

// during sets apart the steps that take another path through a controller than a first create and its updates do.
func (s *story) during(id int) string {
	switch step := s.steps[id]; {
	case step.is("create") && id > 0 && s.steps[id-1].is("delete"):
		return "a re-create"
	case step.is("delete"):
		return "a delete"
	case step.changesChild():
		return "a change to a child"
	}
	return ""
}

func looping(actual string) (s sighting) {
	s.Kind = looped
	s.add("the subject", result.Difference{Object: "The subject", Expected: "it goes quiet", Actual: actual})
	return s
}

func crashing(o *observation, step int) (s sighting) {
	s.Kind, s.step = panicked, step
	actual := o.crash.Message
	switch {
	case o.crash.Exited:
		actual = "it ends with " + actual
	case o.crash.Frame != "":
		actual += ", in " + o.crash.Frame
	}
	s.add(cmp.Or(o.crash.Frame, "the subject"), result.Difference{Object: "The subject", Expected: "it runs on", Actual: actual})
	return s
}
