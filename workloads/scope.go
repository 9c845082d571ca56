package workloads

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/workloads/internal/plan"
)

// Scope is the part of a shared cluster that a session works in. The zero value is the whole cluster.
type Scope struct {
	// Prefix goes before each of the plan's namespaces, and before ${ns} in what is sent. Reports leave it out.
	Prefix string
	// Namespaces, by their full names, are the only ones in which objects are seen or picked.
	Namespaces []string
}

// within returns the plan as it runs in a scope, and its namespaces, which are nil for the whole cluster.
func (p *Plan) within(scope Scope) (*plan.Plan, []string, error) {
	if scope.Prefix == "" {
		return p.plan, nil, nil
	}
	moved, err := plan.Under(scope.Prefix, p.plan.Spec, p.plan.Seed)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range moved.Namespaces {
		if !slices.Contains(scope.Namespaces, scope.Prefix+name) {
			return nil, nil, fmt.Errorf("the plan works in %s, which is outside the scope", scope.Prefix+name)
		}
	}
	return moved, scope.Namespaces, nil
}

// Kinds returns the kinds of the workload's objects, of their children and of what its mutations pick.
func (p *Plan) Kinds() []schema.GroupVersionKind {
	var kinds []schema.GroupVersionKind
	for _, set := range p.plan.Spec.Sets {
		kinds = append(kinds, set.Kinds()...)
		for _, mutation := range set.Mutations {
			kinds = append(kinds, mutation.Kind)
		}
	}
	slices.SortFunc(kinds, func(a, b schema.GroupVersionKind) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(kinds)
}
