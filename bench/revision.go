package bench

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench/internal/git"
	"github.com/reconbench/reconbench/bench/internal/gobuild"
	"github.com/reconbench/reconbench/envtest/tempdir"
	"github.com/reconbench/reconbench/internal/cachedir"
	"github.com/reconbench/reconbench/internal/disk"
	"github.com/reconbench/reconbench/internal/wording"
)

// Revision is a git revision, copied into the cache so that it can be built away from the user's checkout.
type Revision struct {
	name string
	// root is the user's working tree, and dir holds the copy and what was built from it.
	root, dir string
	// goWork is set if the copy uses a workspace of the user's.
	goWork string
	gaps   *gaps
}

// gaps is what a revision's copy does not hold. It is stored beside the copy, in gapsFile.
type gaps struct {
	// Modules are read where they are, and Submodules were not checked out.
	Modules, Submodules []string
}

const gapsFile = "gaps.json"

// CheckOut copies a revision of the repository around dir. An empty ref is the working tree, with its
// uncommitted edits. If dir is a .reconbench folder, the copy gets those of its files that are not committed yet.
// The repository is never changed.
func CheckOut(ctx context.Context, dir, ref string) (*Revision, error) {
	cache, err := cachedir.Expiring("revisions")
	if err != nil {
		return nil, fmt.Errorf("making the cache of builds, which RECONBENCH_CACHE_DIR can move: %w", err)
	}
	partial, err := tempdir.New(cache, "checkout")
	if err != nil {
		return nil, err
	}
	defer func() { _ = partial.Remove() }()
	scratch := partial.Path
	repo, err := git.Open(ctx, dir, scratch)
	if err != nil {
		return nil, err
	}
	name, tree, err := repo.Resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	if dir, err := disk.Real(dir); err == nil && filepath.Base(dir) == projectFolder {
		if tree, err = repo.WithHelpers(ctx, tree, dir, helpersAmong); err != nil {
			return nil, err
		}
	}
	workspace := gobuild.Site{Dir: dir}.Workspace(ctx)
	if os.Getenv("GOWORK") != workspace && repo.Tracks(ctx, workspace) {
		workspace = "" // Each revision has its own.
	}
	use, _ := os.ReadFile(workspace) // The copy fails if there is one and it cannot be read.
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", []any{repo.Root, repo.Submodules(ctx), workspace, use}))
	r := &Revision{name: name, root: repo.Root, gaps: &gaps{}, dir: filepath.Join(cache, fmt.Sprintf("%s-%.6x", tree, digest))}
	if workspace != "" {
		r.goWork = filepath.Join(r.dir, "go.work")
	}
	if now := time.Now(); os.Chtimes(r.dir, now, now) == nil {
		tempdir.Sweep(r.dir) // of builds that were killed
		return r, r.readGaps()
	}
	copied := filepath.Join(scratch, "copy")
	if err := export(ctx, repo, tree, workspace, copied); err != nil {
		return nil, err
	}
	// If another run got there first, its copy is the same.
	if err := os.Rename(copied, r.dir); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	return r, r.readGaps()
}

// export makes the folder of a revision, inside a scratch folder.
func export(ctx context.Context, repo *git.Repository, tree, workspace, dir string) error {
	c := gobuild.Copy{Root: repo.Root, Dir: filepath.Join(dir, "src")}
	absent, err := repo.Export(ctx, tree, c.Dir, filepath.Dir(dir))
	if err == nil {
		err = c.Relink()
	}
	if err == nil && workspace != "" {
		err = c.CopyWorkspace(workspace, filepath.Join(dir, "go.work"))
	}
	if err != nil {
		return err
	}
	data, _ := json.Marshal(gaps{Modules: slices.Compact(slices.Sorted(slices.Values(c.Outside))), Submodules: absent}) // It holds only text.
	return errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, gapsFile), data, 0o644))
}

func (r *Revision) readGaps() error {
	data, err := os.ReadFile(filepath.Join(r.dir, gapsFile))
	if err = cmp.Or(err, json.Unmarshal(data, r.gaps)); err != nil {
		return fmt.Errorf("the copy of the revision is damaged, so remove %s: %w", r.dir, err)
	}
	r.gaps.Modules = slices.DeleteFunc(r.gaps.Modules, func(dir string) bool {
		return !disk.Exists(filepath.Join(dir, "go.mod")) // No build can use it.
	})
	return nil
}

// String is the commit, with a suffix if the working tree differed from it.
func (r *Revision) String() string { return r.name }

// Path returns where a file or folder of the user's checkout is in the revision. It may not exist there.
func (r *Revision) Path(path string) (string, error) {
	resolved, err := disk.Real(path)
	if err != nil {
		return "", err
	}
	rel, err := filepath.Rel(r.root, resolved)
	if err != nil || !filepath.IsLocal(rel) {
		return "", fmt.Errorf("%s is outside the repository %s", path, r.root)
	}
	return filepath.Join(r.dir, "src", rel), nil
}

// Subject reads a subject file as the revision has it. If the revision is older than the file, the user's
// file describes it, with its paths taken in the revision.
func (r *Revision) Subject(path string) (Subject, error) {
	own, err := r.Path(path)
	if err != nil {
		return Subject{}, err
	}
	if err := os.MkdirAll(filepath.Dir(own), 0o755); err != nil {
		return Subject{}, err
	}
	if disk.Exists(own) {
		path = own
	}
	s, err := loadSubject(path, filepath.Dir(own))
	s.Revision = r
	return s, err
}

// projectFolder holds only what is there for reconbench, so its files can serve a revision that is older than they are.
const projectFolder = ".reconbench"

// helpersAmong leaves out result folders, and the files that are read where they are, so that neither a run nor an
// edit to the workload causes a new checkout and build.
func helpersAmong(names []string) []string {
	skipped := []string{"schemas/"}
	for _, name := range names {
		if folder, file := path.Split(name); file == "run.json" && folder != "" {
			skipped = append(skipped, folder)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.Contains([]string{"subject.yaml", "workload.yaml", "gate.yaml"}, name) ||
			slices.ContainsFunc(skipped, func(folder string) bool { return strings.HasPrefix(name, folder) })
	})
}

// differences says how a build of the copy may differ from one in the checkout. Its inputs are patterns of files. A
// build that has failed may lack any Go file.
func (r *Revision) differences(ctx context.Context, inputs []string, failed bool) []string {
	var patterns, sentences []string
	if failed {
		patterns = []string{"**/*.go"}
	}
	for _, input := range inputs {
		if pattern, own := strings.CutPrefix(input, filepath.Join(r.dir, "src")+string(filepath.Separator)); own {
			patterns = append(patterns, pattern)
		}
	}
	slices.Sort(patterns)
	if ignored := git.Ignored(ctx, r.root, slices.Compact(patterns)); len(ignored) > 0 {
		sentences = append(sentences, "It is built without "+wording.Few(ignored, "other file")+
			", which git ignores. Commit what the build needs, or make it in the subject file's build command.")
	}
	if absent := r.gaps.Submodules; len(absent) > 0 {
		sentences = append(sentences, "It is built without the submodules that are not checked out: "+wording.Few(absent, "other")+
			". If it needs one, run 'git submodule update --init'.")
	}
	if outside := r.gaps.Modules; len(outside) > 0 {
		sentences = append(sentences, "Its go.mod or go.work names modules that the revision does not hold, so they are used as they are now: "+
			wording.Few(outside, "other")+".")
	}
	return sentences
}
