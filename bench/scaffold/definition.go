package scaffold

import (
	"path"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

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
func crdsIn(all objects) []*apiextensionsv1.CustomResourceDefinition {
	return slices.DeleteFunc(typed[apiextensionsv1.CustomResourceDefinition](all.of(crdKind)), func(crd *apiextensionsv1.CustomResourceDefinition) bool {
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
		siblings := slices.DeleteFunc(slices.Clone(p.repo.manifests), func(m *manifest) bool { return path.Dir(m.path) != name })
		if len(siblings) == 0 || !isManifestName(d.file.path) || slices.ContainsFunc(siblings, func(m *manifest) bool { return !isWanted(m) }) {
			name = d.file.path
		}
		paths = append(paths, p.fromFiles(name))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
