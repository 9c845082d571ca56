package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/reconbench/reconbench/bench/internal/git"
	"github.com/reconbench/reconbench/internal/kustomize"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// CopyName is the file that keeps manifests which are not in the repository.
const CopyName = "deploy.yaml"

func (p *Project) copyPath() string { return path.Join(p.dir, Dir, CopyName) }

// NeedsCopy reports whether the subject reads the file [CopyName], which [Project.Copy] makes.
func (p *Project) NeedsCopy() bool { return p.deployment.copied }

// Copy returns what a trial takes from the deployment, and the manager for a later init.
func (p *Project) Copy() (File, error) {
	d := p.deployment
	out := bytes.NewBufferString("# What the subject needs of the manifests that init was given. It does not follow changes to their source.\n")
	for _, o := range d.objects.Where(yamlfile.IsInstalled) {
		isDeployed := func(c definition) bool { return c.deployed && c.crd.Name == o.GetName() }
		if slices.Contains(managerKinds, o.GetKind()) || o.GetKind() == crdKind && !slices.ContainsFunc(p.crds(), isDeployed) {
			continue
		}
		if err := appendDocument(out, o.Object); err != nil {
			return File{}, err
		}
	}
	var err error
	for _, own := range p.processes() {
		owner := own.manager.owner.DeepCopy()
		owner.Annotations, owner.Spec.Template.Spec.InitContainers = nil, nil
		owner.Spec.Template.Spec.Containers = []corev1.Container{own.manager.container()}
		err = cmp.Or(err, appendDocument(out, owner))
	}
	return File{Data: out.Bytes()}, err
}

// checkCopy returns an error if an earlier copy is not what [Project.Copy] makes.
func (p *Project) checkCopy(name string) error {
	fresh, err := p.Copy()
	if err != nil {
		return err
	}
	kept, err := os.ReadFile(name)
	if err == nil && !bytes.Equal(bytes.ReplaceAll(kept, []byte("\r\n"), []byte("\n")), fresh.Data) {
		return errors.New("it differs from these manifests: to renew it, delete it and run the same command again")
	}
	return err
}

func appendDocument[T any](out *bytes.Buffer, object T) error {
	data, err := yaml.Marshal(object)
	out.WriteString("---\n")
	out.Write(data)
	return err
}

// copyIfUntracked has the subject read a copy of rendered manifests that no revision has, as after helm template > file.
func (p *Project) copyIfUntracked(ctx context.Context, d *deployment, name string) {
	if name == p.copyPath() || kustomize.IsKustomization(p.repo.abs(name)) {
		return
	}
	for _, file := range git.Untracked(ctx, p.repo.root, name) {
		if file == name || yamlfile.IsManifestName(file) {
			d.copied = true
			p.notes.Add("Git does not track %s, so the subject reads a copy, %s, and will not see changes to it.", p.repo.typed(file), CopyName)
			return
		}
	}
}
