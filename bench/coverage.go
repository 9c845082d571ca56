package bench

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/reconbench/reconbench/bench/internal/reach"
	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// CanCover reports whether the subject can be built with coverage.
func (s Subject) CanCover() bool {
	return s.anyProgram(func(p Subject) bool { return p.Package != "" })
}

// WithCoverage returns the subject with its own module built with coverage, for a [Rig].
func (s Subject) WithCoverage() Subject {
	s.covered = true
	return s
}

// Program parses the source of a side that has coverage.
func (g *Rig) Program(ctx context.Context, side int) (*reach.Program, error) {
	s := g.runner.Sides[side]
	packages := lists.Map(s.programs(), func(p Subject) string { return p.Package })
	files, err := s.site().Files(ctx, slices.DeleteFunc(packages, func(name string) bool { return name == "" })...)
	if err != nil {
		return nil, fmt.Errorf("listing the source of %s: %w", s.Name, err)
	}
	return reach.Load(files)
}

// Coverage returns the profile of a trial that [Rig.Try] has stored. It is empty if the subject wrote no counters.
func (g *Rig) Coverage(ctx context.Context, side int, f *result.Folder) ([]byte, error) {
	return g.runner.Sides[side].site().Profile(ctx, filepath.Join(f.Dir, f.Trials[0].Dir, trial.CountersDir))
}

// CRDs returns those that a side's cluster has.
func (g *Rig) CRDs(side int) []*apiextensionsv1.CustomResourceDefinition {
	return g.runner.Sides[side].crdsOver(g.Plan.CRDs)
}

// Alike reports whether there are several sides, and all have one program and the same settings.
func (g *Rig) Alike() bool {
	return len(g.sides) > 1 && len(slices.Compact(slices.Clone(g.sides))) == 1
}
