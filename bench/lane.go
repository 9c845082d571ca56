package bench

import (
	"fmt"
	"path/filepath"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/reconbench/reconbench/bench/internal/sandbox"
	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
)

// lane is what a trial cannot share with those that run at the same time. It serves one trial after another.
type lane struct {
	series *envtest.Series
	front  *webhook.Front
	// hooks has, by name, the sides that get a certificate.
	hooks       map[string]*webhook.Hooks
	historyFile string
}

// openLanes adds lanes until there are that many. The first has the caller's series, if there is one.
func (r *runner) openLanes(count int) error {
	for i := len(r.lanes); i < count; i++ {
		l := &lane{series: r.Series, hooks: map[string]*webhook.Hooks{}, historyFile: filepath.Join(r.scratch.Path, fmt.Sprint(i, "-", result.HistoryFile))}
		if i > 0 || r.Series == nil {
			l.series = &envtest.Series{}
		}
		for _, side := range r.Sides {
			if err := r.pointWebhooks(side, l); err != nil {
				l.front.Close()
				return fmt.Errorf("the side %s: %w", side.Name, err)
			}
		}
		// If the sides' CRDs or namespaces differ, only one that follows itself could reuse a plane. That would set the
		// first place of a round apart from the others.
		reference := r.clusterOf(r.Sides[0], l)
		l.series.Fresh = r.FreshPlanes || slices.ContainsFunc(r.Sides[1:], func(side Subject) bool { return !r.clusterOf(side, l).SamePlane(reference) })
		r.lanes = append(r.lanes, l)
	}
	return nil
}

// pointWebhooks gives a side its hooks on a lane, if it needs a certificate.
func (r *runner) pointWebhooks(side Subject, l *lane) (err error) {
	if !side.anyProgram(Subject.needsCertificate) {
		return nil
	}
	if l.front == nil {
		if l.front, err = webhook.Open(); err != nil {
			return err
		}
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	if side.anyProgram(Subject.hasWebhookPort) && r.Existing == nil {
		crds = side.crdsOver(r.Plan.CRDs)
	}
	// Elsewhere the Services' namespace is often a placeholder, and the program cannot know their names.
	byName := side.anyProgram(func(p Subject) bool { return p.Namespace != "" || p.CertSecret != "" })
	l.hooks[side.Name], err = l.front.Point(crds, side.webhooks(), byName)
	return err
}

// closeLanes closes all but the first few.
func (r *runner) closeLanes(keep int) {
	keep = min(keep, len(r.lanes))
	for _, l := range r.lanes[keep:] {
		if l.series != r.Series {
			_ = l.series.Close() // All that it can leave is a folder, which the next start clears.
		}
		l.front.Close()
	}
	r.lanes = r.lanes[:keep]
}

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

// installOf takes one program of a side, and the side's hooks.
func (r *runner) installOf(p Subject, hooks *webhook.Hooks) trial.Install {
	install := trial.Install{
		Namespace: p.Namespace, Account: p.account(), Token: p.uses("Token"),
		Manifests:      slices.Concat(p.deployed(r.Existing != nil), p.Manifests, p.access()),
		ServesWebhooks: p.hasWebhookPort(), WebhookPort: p.WebhookPort, CertSecret: p.CertSecret, Container: p.container(),
	}
	if p.needsCertificate() {
		install.Hooks = hooks
	}
	if r.Existing == nil { // There, its Deployment would run the real image.
		install.Own = p.own()
	}
	return install
}
