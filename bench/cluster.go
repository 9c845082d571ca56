package bench

import (
	"slices"

	"github.com/reconbench/reconbench/envtest"
)

func (r *runner) clusterOf(side Subject) envtest.Options {
	return envtest.Options{
		Binaries: r.binaries, Controllers: r.Controllers, Seed: r.Plan.Seed, CRDs: side.crdsOver(r.Plan.CRDs),
		Namespaces: r.namespacesOf(side), Existing: r.Existing,
	}
}

// sidesSharePlane is false if the sides' CRDs or namespaces differ. Only a side that follows itself could then
// reuse a plane, which would set the first place of a round apart from the others.
func (r *runner) sidesSharePlane() bool {
	reference := r.clusterOf(r.Sides[0])
	return !slices.ContainsFunc(r.Sides[1:], func(side Subject) bool { return !r.clusterOf(side).SamePlane(reference) })
}
