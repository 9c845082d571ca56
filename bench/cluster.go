package bench

import (
	"slices"

	"github.com/reconbench/reconbench/bench/internal/sandbox"
	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/envtest"
)

func (r *runner) clusterOf(side Subject, l *lane) envtest.Options {
	crds := webhook.WithoutPlaceholders(side.crdsOver(r.Plan.CRDs))
	if hooks := l.hooks[side.Name]; hooks != nil && hooks.CRDs != nil {
		crds = hooks.CRDs
	}
	return envtest.Options{
		Binaries: r.binaries, Controllers: r.Controllers, Seed: r.Plan.Seed, CRDs: crds,
		Namespaces: r.namespacesOf(side), Existing: r.Existing, PodNetwork: r.sandbox == sandbox.Namespaces,
	}
}

func (r *runner) installOf(side Subject, l *lane) trial.Install {
	install := trial.Install{
		Namespace: side.Namespace, Account: side.account(), Token: side.uses("Token"),
		Manifests: slices.Concat(side.deployed(r.Existing != nil), side.Manifests, side.access()),
		Hooks:     l.hooks[side.Name], WebhookPort: side.WebhookPort, CertSecret: side.CertSecret,
	}
	install.Container, _ = side.container() // The subject has been validated.
	if r.Existing == nil {                  // There, its Deployment would run the real image.
		install.Own = side.own()
	}
	return install
}

// sidesSharePlane is false if the sides' CRDs or namespaces differ. Only a side that follows itself could then
// reuse a plane, which would set the first place of a round apart from the others.
func (r *runner) sidesSharePlane(l *lane) bool {
	reference := r.clusterOf(r.Sides[0], l)
	return !slices.ContainsFunc(r.Sides[1:], func(side Subject) bool { return !r.clusterOf(side, l).SamePlane(reference) })
}
