package scaffold

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/unserved"
)

// suppliedDir, in [Dir], holds the CRDs of other projects.
const suppliedDir = "crds"

// Supplied is a CRD that the subject now installs.
type Supplied struct {
	// Name is its file, as a path from [Dir]. File has no data if the repository has it already.
	Name string
	File
}

// apiPackage is a package of another project's API types that the program is built with.
type apiPackage struct{ dir, module, moduleDir string }

// Supply adds to the subject the CRDs for a kind that it needs: from the repository, or else from its Go dependencies,
// or else stand-ins. It returns none for a kind of Kubernetes' own, or one whose CRD is installed with other versions.
func (p *Project) Supply(ctx context.Context, need unserved.Kind, installed []*apiextensionsv1.CustomResourceDefinition) ([]Supplied, error) {
	if scheme.Scheme.IsGroupRegistered(need.Group) || !strings.Contains(need.Group, ".") {
		return nil, nil
	}
	packages, err := p.apiPackages(ctx)
	if err != nil {
		return nil, err
	}
	var all []Supplied
	for _, names := range p.namesFor(need) {
		fits := func(d definition) bool {
			own := d.crd.Spec.Names
			return d.crd.Spec.Group == need.Group && (own.Plural == names.Plural || own.Kind == names.Kind)
		}
		if slices.ContainsFunc(installed, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return fits(definition{crd: crd}) }) {
			continue
		}
		if i := slices.IndexFunc(p.borrowed, fits); i >= 0 && p.borrowed[i].file != nil { // A subject file that was kept lacks it.
			all = append(all, Supplied{Name: p.crdPaths(p.borrowed[i : i+1])[0]})
			continue
		}
		serves := func(d definition) bool {
			return fits(d) && slices.ContainsFunc(d.crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
				return v.Name == need.Version && v.Served
			})
		}
		if d, found := p.repo.definition(need.Group, serves); found && len(d.file.objects(crdKind)) == 1 && !converts(d.crd) {
			p.borrowed, all = append(p.borrowed, d), append(all, Supplied{Name: p.crdPaths([]definition{d})[0]})
			continue
		}
		crd, origin := p.foreignCRD(need, names, packages, serves)
		supplied := Supplied{Name: path.Join(suppliedDir, crd.Name+".yaml"), File: File{Notes: []string{origin}}}
		out := bytes.NewBufferString("# " + origin + "\n")
		if err := appendDocument(out, map[string]any{
			"apiVersion": apiextensionsv1.SchemeGroupVersion.String(), "kind": crdKind,
			"metadata": metav1.ObjectMeta{Name: crd.Name, Labels: crd.Labels, Annotations: crd.Annotations}, "spec": crd.Spec,
		}); err != nil {
			return nil, err
		}
		supplied.Data = out.Bytes()
		p.borrowed = append(p.borrowed, definition{crd: crd, file: p.repo.manifest(path.Join(p.dir, Dir, supplied.Name))})
		all = append(all, supplied)
	}
	return all, nil
}

// foreignCRD returns a CRD that the repository has no file for, and a sentence on where it is from.
func (p *Project) foreignCRD(need unserved.Kind, names apiextensionsv1.CustomResourceDefinitionNames, packages []apiPackage, serves func(definition) bool) (*apiextensionsv1.CustomResourceDefinition, string) {
	d, found := p.repo.definition(need.Group, serves)
	source, searched := "this repository", map[string]bool{"": true} // A vendored module has no folder.
	for _, api := range packages {
		if !found && !searched[api.moduleDir] {
			module := &repository{root: api.moduleDir}
			_ = fs.WalkDir(os.DirFS(module.root), ".", module.add) // What it could list is enough.
			slices.SortFunc(module.manifests, func(a, b *manifest) int { return comparePaths(".", a.path, b.path) })
			d, found = module.definition(need.Group, serves)
			source, searched[api.moduleDir] = api.module, true
		}
	}
	if !found {
		return standIn(need, names, packages), fmt.Sprintf("The operator needs the kind %s. No Go dependency has its CRD, so this is a stand-in without a schema.", names.Kind)
	}
	d.crd.Spec.Conversion = nil // Its webhook does not run here.
	return d.crd, fmt.Sprintf("The operator needs the kind %s. This is its CRD, from %s in %s.", d.crd.Spec.Names.Kind, d.file.path, source)
}

// definition returns the likeliest CRD of a group that is wanted.
func (r *repository) definition(group string, wanted func(definition) bool) (definition, bool) {
	for _, m := range r.manifests {
		if !m.mayHold(crdKind) {
			continue
		}
		if text, _ := os.ReadFile(r.abs(m.path)); !bytes.Contains(text, []byte(group)) {
			continue // It would take long to parse them all.
		}
		for _, crd := range crdsIn(m.objects(crdKind)) {
			if d := (definition{crd: crd, file: m}); wanted(d) {
				return d, true
			}
		}
	}
	return definition{}, false
}

// apiPackages asks the go command, which has the modules since it built the program.
func (p *Project) apiPackages(ctx context.Context) ([]apiPackage, error) {
	list := exec.CommandContext(ctx, "go", "list", "-e", "-deps", "-buildvcs=false", "-f",
		"{{if and .Module (not .Module.Main)}}{{.ImportPath}}\t{{.Dir}}\t{{.Module.Path}} {{.Module.Version}}\t{{.Module.Dir}}{{end}}", ".")
	var stderr bytes.Buffer
	list.Dir, list.Stderr = p.repo.abs(p.program.Dir), &stderr
	out, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("listing the operator's Go dependencies: %w\n%s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	var all []apiPackage
	for line := range strings.SplitSeq(string(out), "\n") {
		if f := strings.Split(line, "\t"); len(f) == 4 && versioned.MatchString(f[0]) && !strings.HasPrefix(f[0], "k8s.io/client-go/") && !isBuiltIn(f[0]) {
			all = append(all, apiPackage{dir: f[1], module: f[2], moduleDir: f[3]})
		}
	}
	return all, nil
}

// suppliedEarlier returns the CRDs that an earlier init wrote, which a new subject file must install too.
func (p *Project) suppliedEarlier() []definition {
	dir := path.Join(p.dir, Dir, suppliedDir)
	entries, _ := os.ReadDir(p.repo.abs(dir)) // Most projects have none.
	return definitions(lists.Map(entries, func(entry fs.DirEntry) *manifest { return p.repo.manifest(path.Join(dir, entry.Name())) }))
}
