package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/manifests"
	"github.com/reconbench/reconbench/internal/disk"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// deployment is the objects that install the operator. It is empty if none were found.
type deployment struct {
	paths   []string
	objects manifests.List
	manager *manager
	// copied says that the subject cannot read the paths again, and needs the file [CopyName].
	copied bool
	// warnings are the unknown and repeated keys that were let through.
	warnings []error
}

func (d *deployment) reader() yamlfile.ManifestReader {
	return yamlfile.Installation(func(warning error) { d.warnings = append(d.warnings, warning) })
}

// findDeployment takes what the user named, or else the likeliest manifests that run the program.
func (p *Project) findDeployment(ctx context.Context) error {
	var err error
	if len(p.options.Manifests) > 0 {
		p.deployment, err = p.namedDeployment(ctx)
	} else if p.deployment, err = p.searchDeployment(); err == nil && p.deployment.manager != nil {
		p.copyIfUntracked(ctx, p.deployment, p.deployment.paths[0])
	}
	if err != nil {
		return err
	}
	if p.takes(noWebhooks) {
		p.deployment.dropWebhooks(func(string) bool { return true })
		p.notes.Add("Left out the webhooks, because the manager served none in the trial. To follow changes to the manifests, " +
			"give --manifests a kustomization without them.")
	}
	if d := p.deployment; d.manager != nil {
		p.noteGuess("the manager", d.manager.String(), d.manager.rivals, "--manager")
		p.findOthers()
		p.dropForeignWebhooks()
		p.noteErrors("Check", d.warnings)
		p.noteTypeErrors(d.objects.Of(slices.Concat(managerKinds, roleKinds, bindingKinds, []string{"Service"})...))
	}
	return nil
}

func (p *Project) noteTypeErrors(all manifests.List) {
	for _, why := range typeErrors(all) {
		p.notes.Add("Could not read one object, because %s.", why)
	}
}

func (p *Project) namedDeployment(ctx context.Context) (*deployment, error) {
	d := &deployment{}
	for _, typedPath := range p.options.Manifests {
		found, name, err := p.readNamed(d.reader(), typedPath)
		if err != nil {
			return nil, err
		}
		d.objects, d.paths = append(d.objects, found...), append(d.paths, name)
		if d.copied = d.copied || typedPath == "-" || within(name, ".."); !d.copied {
			p.copyIfUntracked(ctx, d, name)
		}
	}
	candidates := p.managers(d.objects)
	if d.manager = p.chooseManager(candidates); d.manager != nil {
		return d, nil
	}
	if why := typeErrors(d.objects.Of(managerKinds...)); len(why) > 0 && len(candidates) == 0 {
		return nil, fmt.Errorf("--manifests: %s", why[0])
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

func (p *Project) readNamed(reader yamlfile.ManifestReader, typedPath string) (found manifests.List, name string, err error) {
	if typedPath == "-" {
		if p.options.stdin == nil {
			p.options.stdin, err = io.ReadAll(p.options.Stdin)
		}
		if err == nil {
			found, err = reader.Decode("the standard input", p.options.stdin)
		}
	} else if name, err = p.repo.locate("--manifests", typedPath); err != nil {
		return nil, "", err
	} else {
		found, err = reader.Render(p.repo.abs(name))
	}
	if err != nil {
		return nil, "", fmt.Errorf("--manifests %s: %w", typedPath, err)
	}
	return found, name, nil
}

// searchDeployment prefers manifests that also give the manager its roles, over a part of them such as config/manager.
func (p *Project) searchDeployment() (*deployment, error) {
	var found []*deployment
	var containers []*manager
	var mistake error
	distance := func(d *deployment) int { return unlikeliness(p.dir, d.paths[0]) }
	for i, name := range p.deploymentPaths() {
		d := &deployment{paths: []string{name}}
		if len(found) > 0 && distance(d) >= exampleScore && distance(d) > distance(found[0]) {
			break
		}
		usual := name == p.copyPath() || name == path.Join(p.dir, "config/default")
		var err error
		if d.objects, err = d.reader().Render(p.repo.abs(name)); err != nil {
			d.objects = nil // The subject could not read the part that came before the error either.
		}
		switch isMistake := errors.As(err, &yamlfile.MistakeError{}); {
		case isMistake && usual:
			return nil, errors.New(p.repo.shorten(err))
		case isMistake && mistake == nil && distance(d) < exampleScore:
			mistake = errors.New(p.repo.shorten(err))
		case err != nil && (usual || i == 0):
			p.notes.Add("Left out %s: %v. Render it yourself, and give the result to --manifests.", p.repo.typed(name), p.repo.shorten(err))
		}
		managers := p.managers(d.objects)
		containers, d.manager = append(containers, managers...), p.chooseManager(managers)
		switch {
		case d.manager != nil && usual && d.installable():
			return d, nil
		case d.manager != nil:
			found = append(found, d)
		case usual || i == 0:
			p.noteTypeErrors(d.objects.Of(managerKinds...))
		}
	}
	if mistake != nil && len(found) == 0 {
		return nil, mistake
	} else if mistake != nil {
		p.notes.Add("Left out other manifests: %v.", mistake)
	}
	if len(found) == 0 {
		return &deployment{}, p.noDeployment(containers)
	}
	slices.SortStableFunc(found, func(a, b *deployment) int {
		return cmp.Or(preferring(a.hasRoles(), b.hasRoles()), preferring(a.installable(), b.installable()), cmp.Compare(distance(a), distance(b)), cmp.Compare(b.manager.score, a.manager.score))
	})
	rivals := lists.Filter(found[1:], func(d *deployment) bool {
		return d.hasRoles() == found[0].hasRoles() && d.installable() == found[0].installable() && path.Dir(d.paths[0]) != found[0].paths[0]
	})
	others := lists.Map(rivals, func(d *deployment) string { return p.repo.typed(d.paths[0]) })
	p.noteGuess("the deployment", p.repo.typed(found[0].paths[0]), others, "--manifests")
	return found[0], nil
}

// noDeployment is an error only if the user named the manager.
func (p *Project) noDeployment(containers []*manager) error {
	if p.options.Manager != "" {
		return fmt.Errorf("--manager %s: the project's manifests have only %s", p.options.Manager, cmp.Or(list(names(containers)), "other kinds"))
	}
	remedy := "give rendered manifests to --manifests"
	if i := slices.IndexFunc(p.repo.manifests, func(m *manifest) bool { return path.Base(m.path) == "Chart.yaml" }); i >= 0 {
		remedy = fmt.Sprintf("run 'helm template --include-crds %s | reconbench init --manifests -'", p.repo.typed(path.Dir(p.repo.manifests[i].path)))
	}
	p.notes.Add("Found no Deployment of the operator, so its arguments come from the source alone. If it needs more, delete this file and %s.", remedy)
	return nil
}

// deploymentPaths returns the kustomizations and plain manifests that may install the operator, likeliest first.
func (p *Project) deploymentPaths() []string {
	all := slices.Clone(p.repo.kustomizations)
	for _, m := range p.repo.manifests {
		switch dir := path.Dir(m.path); {
		case slices.Contains(p.repo.kustomizations, dir), !m.mayHold(managerKinds...) && !m.mayHoldGroup("apps"):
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
	if disk.Exists(p.repo.abs(p.copyPath())) {
		all = slices.Insert(all, 0, p.copyPath())
	}
	return slices.Compact(all)
}
