package scaffold

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/bench/internal/manifests"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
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
		if !slices.ContainsFunc(p.crds(), func(other definition) bool { return other.crd.Name == d.crd.Name }) {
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
		if own := lists.Filter(all, sign); len(own) > 0 {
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
		case slices.ContainsFunc(found.Of(crdKind), func(o *unstructured.Unstructured) bool { return strings.HasSuffix(o.GetAPIVersion(), "/v1beta1") }):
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
	for _, d := range p.crds() {
		defined[d.crd.Spec.Names.Kind] = true
		if !d.deployed {
			p.noteGuess(d.crd.Name, p.repo.typed(d.file.path), lists.Map(d.variants, p.repo.typed), "--crds")
		}
	}
	var missing []string
	for _, kind := range slices.Sorted(maps.Keys(p.program.Watched)) {
		if importPath := p.program.Watched[kind]; !defined[kind] && !isBuiltIn(importPath) && (p.program.Kinds[kind] || versioned.MatchString(importPath)) {
			missing = append(missing, fmt.Sprintf("%s (%s)", kind, importPath))
		}
	}
	if len(missing) > 0 && !p.options.Tried {
		p.notes.Add("Found no CRD for kinds that the source watches: %s. If the operator does not start without them, run init without --offline, or add their files to crds.", list(missing))
	}
}

const crdKind = "CustomResourceDefinition"

// definition is a CRD. It is in a file of the repository, in the deployment, or in both.
type definition struct {
	crd      *apiextensionsv1.CustomResourceDefinition
	file     *manifest
	deployed bool
	// variants are the other files beside file that define it.
	variants []string
}

// crdsIn passes over kustomize's patches, and over CRDs of the API version that Kubernetes 1.22 removed.
func crdsIn(all manifests.List) []*apiextensionsv1.CustomResourceDefinition {
	return slices.DeleteFunc(manifests.Typed[apiextensionsv1.CustomResourceDefinition](all.Of(crdKind)...), func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return crd.APIVersion != apiextensionsv1.SchemeGroupVersion.String() || crd.Spec.Names.Kind == "" || len(crd.Spec.Versions) == 0
	})
}

func converts(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

func hasStatus(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return slices.ContainsFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Subresources != nil && v.Subresources.Status != nil
	})
}

// definitions takes each CRD from the first file that has it. Of files side by side, it prefers one with the status
// subresource, without which a controller's status updates fail.
func definitions(files []*manifest) (all []definition) {
	for _, m := range files {
		isNew := func(plural string) bool {
			return !slices.ContainsFunc(all, func(d definition) bool {
				return d.crd.Spec.Names.Plural == plural && path.Dir(d.file.path) != path.Dir(m.path)
			})
		}
		// A project may keep the manifests of every release, which take long to parse.
		if forRelease.MatchString(path.Dir(m.path)) && !slices.ContainsFunc(m.mentions().plurals, isNew) {
			continue
		}
		for _, crd := range crdsIn(m.objects(crdKind)) {
			i := slices.IndexFunc(all, func(d definition) bool { return d.crd.Name == crd.Name })
			switch {
			case i < 0:
				all = append(all, definition{crd: crd, file: m})
			case path.Dir(all[i].file.path) != path.Dir(m.path) || all[i].file == m:
			case hasStatus(crd) && !hasStatus(all[i].crd):
				all[i] = definition{crd: crd, file: m, variants: append(all[i].variants, all[i].file.path)}
			default:
				all[i].variants = append(all[i].variants, m.path)
			}
		}
	}
	return all
}

// crdPaths returns the files of some CRDs. A folder stands for its files if they hold no other CRD, so that one which
// a revision adds counts.
func (p *Project) crdPaths(wanted []definition) (paths []string) {
	isWanted := func(m *manifest) bool {
		return slices.ContainsFunc(wanted, func(d definition) bool { return d.file != nil && d.file.path == m.path })
	}
	for _, d := range wanted {
		if d.file == nil {
			continue
		}
		name := path.Dir(d.file.path)
		siblings := lists.Filter(p.repo.manifests, func(m *manifest) bool { return path.Dir(m.path) == name })
		if len(siblings) == 0 || !yamlfile.IsManifestName(d.file.path) || slices.ContainsFunc(siblings, func(m *manifest) bool { return !isWanted(m) }) {
			name = d.file.path
		}
		paths = append(paths, p.fromFiles(name))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
