package scaffold

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func (p *Project) findCRDs() error {
	named, err := p.repo.named("--crds", p.options.CRDs)
	if err != nil {
		return err
	}
	p.own = definitions(named)
	if len(p.options.CRDs) > 0 && len(p.own) == 0 {
		return fmt.Errorf("--crds %s: found no %s of %s", list(p.options.CRDs), crdKind, apiextensionsv1.SchemeGroupVersion)
	}
	all := definitions(p.repo.manifests)
	for _, crd := range crdsIn(p.deployment.objects) {
		i := slices.IndexFunc(all, func(d definition) bool { return d.crd.Name == crd.Name })
		if i < 0 {
			i, all = len(all), append(all, definition{})
		}
		// A copy would hide what a revision changes, so the repository's file serves if it can.
		if !p.deployment.copied || all[i].file == nil || converts(crd) {
			all[i].crd, all[i].deployed = crd, true
		}
	}
	if len(p.own) == 0 {
		p.own = p.ownAmong(all)
	}
	if len(p.own) == 0 && !p.ofBuiltInKinds() {
		return p.noCRDs()
	}
	for _, d := range slices.Concat(all, p.own) {
		p.repo.customKinds = append(p.repo.customKinds, schema.GroupKind{Group: d.crd.Spec.Group, Kind: d.crd.Spec.Names.Kind})
		isOwn := slices.ContainsFunc(p.own, func(own definition) bool { return own.crd.Name == d.crd.Name })
		if !isOwn && (d.deployed || p.watches(d)) {
			p.borrowed = append(p.borrowed, d)
		}
	}
	for _, d := range p.suppliedEarlier() {
		if !slices.ContainsFunc(slices.Concat(p.own, p.borrowed), func(other definition) bool { return other.crd.Name == d.crd.Name }) {
			p.borrowed = append(p.borrowed, d)
		}
	}
	p.noteCRDs()
	return nil
}

func (p *Project) watches(d definition) bool {
	importPath := p.program.Watched[d.crd.Spec.Names.Kind]
	return importPath != "" && !isBuiltIn(importPath) || p.program.Informers[d.crd.Spec.Names.Plural]
}

// ownAmong returns the operator's own CRDs, by the best sign that any of them shows.
func (p *Project) ownAmong(all []definition) []definition {
	declared := func(d definition) bool { // A kind may start in lower case, unlike its Go type.
		kind := d.crd.Spec.Names.Kind
		return kind != "" && p.program.Kinds[strings.ToUpper(kind[:1])+kind[1:]]
	}
	for _, sign := range []func(definition) bool{
		func(d definition) bool { return declared(d) && (d.deployed || p.program.Texts[d.crd.Spec.Group]) },
		declared,
		func(d definition) bool { return d.deployed },
		func(d definition) bool { return p.watches(d) && unlikeliness(p.dir, d.file.path) < exampleScore },
		func(d definition) bool {
			return unlikeliness(p.dir, d.file.path) == unlikeliness(p.dir, all[0].file.path)
		},
	} {
		if own := slices.DeleteFunc(slices.Clone(all), func(d definition) bool { return !sign(d) }); len(own) > 0 {
			return own
		}
	}
	return nil
}

func (p *Project) noCRDs() error {
	text := fmt.Sprintf("found no %s of %s for the program in %s: generate them, as with 'make manifests', or name them with --crds",
		crdKind, apiextensionsv1.SchemeGroupVersion, p.repo.abs(p.program.Dir))
	for _, m := range p.repo.manifests {
		if !slices.Contains(m.mentions().kinds, crdKind) {
			continue
		}
		found, err := m.read()
		switch {
		case helmTemplate.MatchString(m.path):
			return fmt.Errorf("%s; %s is a Helm template, so run 'helm template --include-crds CHART | reconbench init --manifests -'", text, p.repo.typed(m.path))
		case err != nil:
			return fmt.Errorf("%s; %w", text, err)
		case slices.ContainsFunc(found.of(crdKind), func(o *unstructured.Unstructured) bool { return strings.HasSuffix(o.GetAPIVersion(), "/v1beta1") }):
			return fmt.Errorf("%s; %s is of v1beta1, which Kubernetes no longer serves", text, p.repo.typed(m.path))
		}
	}
	return errors.New(text + "; nor is there a sign that it watches a built-in kind")
}

var (
	versioned  = regexp.MustCompile(`/v\d+((alpha|beta)\d+)?$`)
	builtInAPI = regexp.MustCompile(`^k8s\.io/(api|apimachinery|apiextensions-apiserver|kube-aggregator)/`)
)

func isBuiltIn(importPath string) bool { return builtInAPI.MatchString(importPath) }

func (p *Project) noteCRDs() {
	defined := map[string]bool{}
	for _, d := range slices.Concat(p.own, p.borrowed) {
		defined[d.crd.Spec.Names.Kind] = true
		if !d.deployed {
			var variants []string
			for _, name := range d.variants {
				variants = append(variants, p.repo.typed(name))
			}
			p.notes.guessed(d.crd.Name, p.repo.typed(d.file.path), variants, "--crds")
		}
	}
	var missing []string
	for _, kind := range slices.Sorted(maps.Keys(p.program.Watched)) {
		if importPath := p.program.Watched[kind]; !defined[kind] && !isBuiltIn(importPath) && (p.program.Kinds[kind] || versioned.MatchString(importPath)) {
			missing = append(missing, fmt.Sprintf("%s (%s)", kind, importPath))
		}
	}
	if len(missing) > 0 && !p.options.Tried {
		p.notes.add("Found no CRD for kinds that the source watches: %s. If the operator does not start without them, run init without --offline, or add their files to crds.", list(missing))
	}
}
