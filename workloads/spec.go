package workloads

import (
	"maps"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads/internal/builtin"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// Builtin describes a workload that [Load] knows by name.
type Builtin struct {
	Name, Question string
	Params         map[string]string // with their defaults
}

// Builtins lists the built-in workloads by name.
func Builtins() ([]Builtin, error) {
	specs, err := lists.TryMap(builtin.Workloads(), func(name string) (*spec.Spec, error) { return spec.Load(name, nil) })
	return lists.Map(specs, func(s *spec.Spec) Builtin { return Builtin{Name: s.Name, Question: s.Question, Params: s.Params} }), err
}

// Spec is a workload that has been read and checked, with its parameters applied.
type Spec struct{ spec *spec.Spec }

// Load reads a built-in workload or a file, and overrides the parameters in set. Any error is a mistake in that input.
func Load(nameOrFile string, set map[string]string) (*Spec, error) {
	s, err := spec.Load(nameOrFile, set)
	if err != nil {
		return nil, err
	}
	return &Spec{s}, nil
}

// Params returns every parameter, with its value.
func (s *Spec) Params() map[string]string { return maps.Clone(s.spec.Params) }

// Seed is the seed that the file gives for its plan, or 1.
func (s *Spec) Seed() uint64 { return s.spec.Seed }

// InferRules does for CRDs from elsewhere, such as a subject's, what Load does for the workload's own: objects that
// have no rule, and whose schema has status.observedGeneration, converge when that has caught up. Call it before Plan.
func (s *Spec) InferRules(crds []*apiextensionsv1.CustomResourceDefinition) { s.spec.InferRules(crds) }
