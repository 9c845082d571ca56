package scaffold

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/reconbench/reconbench/bench/scaffold/internal/source"
	"github.com/reconbench/reconbench/internal/disk"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// repository lists the files that init may read. Paths start at its root, and have slashes.
type repository struct {
	root string
	// start is where init was run.
	start                           string
	modules, goDirs, kustomizations []string
	manifests, pages                []*manifest
	source                          *source.Tree
	// customKinds are those of the project's CRDs, once they are known.
	customKinds []schema.GroupKind
}

// openRepository takes the git repository around dir, or else the Go module, or else dir itself.
func openRepository(dir string) (*repository, error) {
	start, err := disk.Real(dir)
	if err != nil {
		return nil, err
	}
	r := &repository{root: cmp.Or(above(start, ".git"), above(start, "go.mod"), start)}
	r.start = relative(r.root, start)
	err = fs.WalkDir(os.DirFS(r.root), ".", r.add)
	r.source = source.NewTree(r.root, r.modules)
	return r, err
}

// above returns the nearest folder that has a marker, or "".
func above(dir, marker string) string {
	for ; !disk.Exists(filepath.Join(dir, marker)); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return dir
}

// IsSkipped reports whether a folder of this name holds nothing of the project's own.
func IsSkipped(name string) bool {
	return name != "." && strings.HasPrefix(name, ".") || name == "vendor" || name == "node_modules"
}

func (r *repository) add(name string, entry fs.DirEntry, err error) error {
	switch dir, base := path.Dir(name), path.Base(name); {
	case err != nil && name == ".":
		return err
	case err != nil, entry.IsDir() && IsSkipped(base):
		return fs.SkipDir
	case entry.IsDir():
	case base == "go.mod":
		r.modules = append(r.modules, dir)
	case path.Ext(base) == ".go":
		r.goDirs = append(r.goDirs, dir)
	case slices.Contains(konfig.RecognizedKustomizationFileNames(), base):
		r.kustomizations = append(r.kustomizations, dir)
	case yamlfile.IsManifestName(base):
		r.manifests = append(r.manifests, r.manifest(name))
	case path.Ext(base) == ".md":
		r.pages = append(r.pages, r.page(name))
	}
	return nil
}

func (r *repository) abs(name string) string { return filepath.Join(r.root, name) }

// typed returns a path as the user would type it.
func (r *repository) typed(name string) string { return relative(r.abs(r.start), r.abs(name)) }

// shorten keeps this machine's paths out of a note, which gets committed.
func (r *repository) shorten(err error) string {
	return strings.NewReplacer(r.root+string(filepath.Separator), "", r.root, ".").Replace(err.Error())
}

// locate is the reverse of typed, for the value of a flag. The path may lead out of the repository.
func (r *repository) locate(flag, typed string) (string, error) {
	name, err := disk.Real(disk.From(r.abs(r.start), typed))
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", flag, typed, err)
	}
	return relative(r.root, name), nil
}

func within(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// isOperator reports whether a folder is the top of an operator's project.
func (r *repository) isOperator(dir string) bool {
	return slices.ContainsFunc([]string{Dir, "PROJECT", "config/crd", "config/default"}, func(marker string) bool {
		return disk.Exists(r.abs(path.Join(dir, marker)))
	})
}

// projectOf returns the project or module that a folder is in.
func (r *repository) projectOf(dir string) string {
	for dir != "." && !slices.Contains(r.modules, dir) && !r.isOperator(dir) {
		dir = path.Dir(dir)
	}
	return dir
}

// narrow drops the files of other operators and the test data of other modules, and puts the likeliest first.
func (r *repository) narrow(project string, usedModules map[string]bool) {
	owners := map[string]string{}
	foreign := func(name string) bool {
		dir := path.Dir(name)
		if owners[dir] == "" {
			owners[dir] = r.projectOf(dir)
		}
		owner := owners[dir]
		if owner == project || usedModules[owner] && !within(project, owner) {
			return false
		}
		return !within(project, owner) && r.isOperator(owner) || forTests.MatchString(relative(owner, dir))
	}
	r.manifests = slices.DeleteFunc(r.manifests, func(m *manifest) bool { return foreign(m.path) })
	r.kustomizations = slices.DeleteFunc(r.kustomizations, func(dir string) bool { return foreign(dir + "/kustomization.yaml") })
	slices.SortFunc(r.manifests, func(a, b *manifest) int { return comparePaths(project, a.path, b.path) })
}

// Examples returns the objects of some kinds in the manifests and pages of the repository around dir.
func Examples(dir string, kinds []string) (found []*unstructured.Unstructured, err error) {
	r, err := openRepository(dir)
	if err != nil {
		return nil, fmt.Errorf("looking for examples: %w", err)
	}
	for _, m := range slices.Concat(r.manifests, r.pages) {
		found = append(found, m.objects(kinds...)...)
	}
	return found, nil
}
