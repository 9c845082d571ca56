package workload

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/bench/scaffold/internal/workload/survey"
)

// Nothing is expected of the operator that it did not do throughout the scouting trial.

// rule is a line of a set's rules.
type rule string

const (
	inStatus     rule = `the status has caught up: self.?status.?observedGeneration.orValue(0) >= self.metadata.generation`
	inConditions rule = `a condition has caught up: self.?status.?conditions.orValue([]).exists(c, c.?observedGeneration.orValue(0) >= self.metadata.generation)`
)

func ruleFor(s *survey.Survey, set string) rule {
	for _, r := range []rule{inStatus, inConditions} {
		if holds(r, s, set) {
			return r
		}
	}
	return ""
}

// holds reports whether a set's object met a rule at every checkpoint.
func holds(r rule, s *survey.Survey, set string) bool {
	return !slices.ContainsFunc(phasesWithObjects(), func(phase string) bool {
		object := s.At(phase, set).Object
		if object == nil {
			return true
		}
		status, _ := object.Object["status"].(map[string]any)
		places := []any{status}
		if r == inConditions {
			places, _ = status["conditions"].([]any)
		}
		return !slices.ContainsFunc(places, func(place any) bool {
			fields, _ := place.(map[string]any)
			observed, _, _ := unstructured.NestedInt64(fields, "observedGeneration")
			return observed >= object.GetGeneration()
		})
	})
}

// childrenOf returns the kinds of child that can be deleted with no harm. The first set is the one on which that was tried.
func childrenOf(s *survey.Survey, kinds []childKind, sets []string, drained bool) (children []child) {
	for _, k := range kinds {
		first := s.At(populate, sets[0]).OfKind(k.kind)
		if len(first) == 0 {
			continue
		}
		c, harmless, always := child{childKind: k, Label: first[0].Label}, true, true
		for _, set := range sets {
			for _, phase := range phasesWithObjects() {
				found := s.At(phase, set).OfKind(k.kind)
				always = always && len(found) > 0
				harmless = harmless && !slices.ContainsFunc(found, func(o survey.Child) bool { return o.GetDeletionTimestamp() != nil || o.Label != c.Label })
			}
			harmless = harmless && (!drained || len(s.At(drain, set).OfKind(k.kind)) == 0)
		}
		if !harmless || s.At(deleteStage(k.stage), sets[0]).Refused["delete-"+k.name()] != "" {
			continue
		}
		// Those with no owner were not declared, and so were not tried.
		if c.Label != "" || s.At(edit, sets[0]).Refused["edit-"+k.name()] != "" {
			c.edit = ""
		}
		// Without a watch it came back by chance. A Job that has finished need not.
		watched := s.Read[schema.GroupResource{Group: k.kind.Group, Resource: k.resource}]
		c.Required = always && watched && c.Label == "" && k.resource != "jobs"
		children = append(children, c)
	}
	return children
}
