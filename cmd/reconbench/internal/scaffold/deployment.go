package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/reconbench/reconbench/internal/kustomize"
	"github.com/reconbench/reconbench/workloads/yamlfile"
)

// deployment is the objects that install the operator. It is empty if none were found.
type deployment struct {
	paths   []string
	objects objects
	manager *manager
	// copied says that the subject cannot read the paths again, and needs the file [CopyName].
	copied bool
}

// findDeployment takes what the user named, or else the likeliest manifests that run the program.
func (p *Project) findDeployment(ctx context.Context) error {
	var err error
	if len(p.options.Manifests) > 0 {
		p.deployment, err = p.namedDeployment(ctx)
	} else {
		p.deployment, err = p.searchDeployment()
	}
	if err != nil {
		return err
	}
	if d := p.deployment; d.manager != nil {
		p.notes.guessed("the manager", d.manager.String(), d.manager.rivals, "--manager")
		p.dropForeignWebhooks()
	}
	return nil
}

func (p *Project) namedDeployment(ctx context.Context) (*deployment, error) {
	d := &deployment{}
	for _, typedPath := range p.options.Manifests {
		found, name, err := p.readNamed(typedPath)
		if err != nil {
			return nil, err
		}
		d.objects, d.paths = append(d.objects, found...), append(d.paths, name)
		d.copied = d.copied || typedPath == "-" || within(name, "..") || p.repo.isScratch(ctx, name)
	}
	candidates := p.managers(d.objects)
	if d.manager = p.chooseManager(candidates); d.manager != nil {
		return d, nil
	}
	if len(candidates) == 0 {
		return nil, fmt.Errorf("--manifests: none of the %d objects is a Deployment or a StatefulSet: give the manifests that install the operator", len(d.objects))
	}
	if p.options.Manager != "" {
		return nil, fmt.Errorf("--manager %s: the manifests have only %s", p.options.Manager, list(names(candidates)))
	}
	d.manager = candidates[0]
	d.manager.rivals = names(candidates[1:])
	return d, nil
}

func (p *Project) readNamed(typedPath string) (found objects, name string, err error) {
	if typedPath == "-" {
		found, err = yamlfile.DecodeManifests("the standard input", p.options.Stdin)
	} else if name, err = p.repo.locate("--manifests", typedPath); err != nil {
		return nil, "", err
	} else {
		found, err = p.repo.render(name)
	}
	if err != nil {
		return nil, "", fmt.Errorf("--manifests %s: %w", typedPath, err)
	}
	return found, name, nil
}

func (r *repository) render(name string) (objects, error) {
	if kustomize.IsKustomization(r.abs(name)) {
		return kustomize.Render(r.abs(name))
	}
	return yamlfile.ReadManifests(r.abs(name))
}

// searchDeployment prefers manifests that also give the manager its roles, over a part of them such as config/manager.
func (p *Project) searchDeployment() (*deployment, error) {
	var partial *deployment
	var seen []*manager
	candidates := p.deploymentPaths()
	for i, name := range candidates {
		if partial != nil && unlikeliness(p.dir, name) >= exampleScore {
			break
		}
		usual := name == p.copyPath() || name == path.Join(p.dir, "config/default")
		found, err := p.repo.render(name)
		if err != nil && (usual || i == 0) {
			p.notes.add("Left out %s: %v. Render it yourself, and give the result to --manifests.", p.repo.typed(name), err)
		}
		managers := p.managers(found)
		d := &deployment{paths: []string{name}, objects: found, manager: p.chooseManager(managers)}
		if seen = append(seen, managers...); d.manager == nil {
			continue
		}
		if usual {
			return d, nil
		}
		if d.hasRoles() {
			p.notes.guessed("the deployment", p.repo.typed(name), p.otherDeployments(candidates[i+1:]), "--manifests")
			return d, nil
		}
		partial = cmp.Or(partial, d)
	}
	switch {
	case partial != nil:
		p.notes.add("Took %s for the deployment, though it binds no role to the manager. Choose with --manifests.", p.repo.typed(partial.paths[0]))
		return partial, nil
	case p.options.Manager != "":
		return nil, fmt.Errorf("--manager %s: the project's manifests have only %s", p.options.Manager, cmp.Or(list(names(seen)), "other kinds"))
	}
	remedy := "give rendered manifests to --manifests"
	if i := slices.IndexFunc(p.repo.manifests, func(m *manifest) bool { return path.Base(m.path) == "Chart.yaml" }); i >= 0 {
		remedy = fmt.Sprintf("run 'helm template --include-crds %s | reconbench init --manifests -'", p.repo.typed(path.Dir(p.repo.manifests[i].path)))
	}
	p.notes.add("Found no Deployment of the operator, so its arguments come from the source alone. If it needs more, delete this file and %s.", remedy)
	return &deployment{}, nil
}

// deploymentPaths returns the kustomizations and plain manifests that may install the operator, likeliest first.
func (p *Project) deploymentPaths() []string {
	all := slices.Clone(p.repo.kustomizations)
	for _, m := range p.repo.manifests {
		switch dir := path.Dir(m.path); {
		case slices.Contains(p.repo.kustomizations, dir), !m.mayHold(managerKinds...):
		case m.mayHold(bindingKinds...):
			all = append(all, m.path)
		default:
			all = append(all, dir, m.path) // Its roles may stand beside it.
		}
	}
	slices.SortFunc(all, func(a, b string) int {
		return cmp.Or(
			cmp.Compare(unlikeliness(p.dir, a), unlikeliness(p.dir, b)),
			preferring(path.Base(a) == "default", path.Base(b) == "default"),
			comparePaths(p.dir, a, b))
	})
	if exists(p.repo.abs(p.copyPath())) {
		all = slices.Insert(all, 0, p.copyPath())
	}
	return slices.Compact(all)
}

func (p *Project) otherDeployments(candidates []string) (others []string) {
	for _, name := range candidates {
		if unlikeliness(p.dir, name) >= exampleScore {
			break
		}
		found, _ := p.repo.render(name)
		if d := (deployment{objects: found, manager: p.chooseManager(p.managers(found))}); d.hasRoles() {
			others = append(others, p.repo.typed(name))
		}
	}
	return others
}
