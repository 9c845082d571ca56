package bench

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/reconbench/reconbench/bench/internal/git"
	"github.com/reconbench/reconbench/bench/internal/gobuild"
	"github.com/reconbench/reconbench/envtest/tempdir"
)

// keepRevisions is how long a checkout and its builds stay in the cache after their last use.
const keepRevisions = 7 * 24 * time.Hour

// Revision is a git revision, copied into the cache so that it can be built away from the user's checkout.
type Revision struct {
	name string
	// root is the user's working tree, and dir holds the copy and what was built from it.
	root, dir string
	// goWork is set if the copy is lent a workspace of the user's.
	goWork string
	gaps   *gaps
}

// CheckOut copies a revision of the repository around dir. An empty ref is the working tree, with its
// uncommitted edits. If dir is a .reconbench folder, the copy gets those of its files that are not committed yet.
// The repository is never changed.
func CheckOut(ctx context.Context, dir, ref string) (*Revision, error) {
	cache, err := revisionCache()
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
	name, tree, err := resolve(ctx, repo, ref)
	if err != nil {
		return nil, err
	}
	if tree, err = withHelpers(ctx, repo, tree, dir); err != nil {
		return nil, err
	}
	workspace := workspaceToLend(ctx, repo, dir)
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

// workspaceToLend returns the go.work that a build in dir uses, unless each revision has its own.
func workspaceToLend(ctx context.Context, repo *git.Repository, dir string) string {
	file := gobuild.Site{Dir: dir}.Workspace(ctx)
	if os.Getenv("GOWORK") != file && repo.Tracks(ctx, file) {
		return ""
	}
	return file
}

// export makes the folder of a revision, inside a scratch folder.
func export(ctx context.Context, repo *git.Repository, tree, workspace, dir string) error {
	c := gobuild.Copy{Root: repo.Root, Dir: filepath.Join(dir, "src")}
	absent, err := repo.Export(ctx, tree, c.Dir, filepath.Dir(dir))
	if err == nil {
		err = c.Relink()
	}
	if err == nil && workspace != "" {
		err = c.Lend(workspace, filepath.Join(dir, "go.work"))
	}
	if err != nil {
		return err
	}
	return gaps{Modules: slices.Compact(slices.Sorted(slices.Values(c.Outside))), Submodules: absent}.write(dir)
}

func resolve(ctx context.Context, repo *git.Repository, ref string) (name, tree string, err error) {
	working := ref == ""
	if working {
		ref = "HEAD"
	}
	if name, err = repo.Commit(ctx, ref); err != nil {
		return "", "", err
	}
	if tree, err = repo.Tree(ctx, name); err != nil || !working {
		return name, tree, err
	}
	edited, err := repo.Snapshot(ctx)
	if edited != tree {
		name += fmt.Sprintf("+edits.%.8s", edited)
	}
	return name, edited, err
}

// revisionCache returns the folder of checkouts, cleared of those not used for a while.
func revisionCache() (string, error) {
	dir := os.Getenv("RECONBENCH_CACHE_DIR")
	if dir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(user, "reconbench")
	}
	dir, err := filepath.Abs(filepath.Join(dir, "revisions"))
	if err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		// The rename makes sure that a half-removed checkout is never taken for a whole one.
		expired := filepath.Join(dir, ".expired-"+entry.Name())
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepRevisions && os.Rename(filepath.Join(dir, entry.Name()), expired) == nil {
			_ = os.RemoveAll(expired)
		}
	}
	return dir, os.MkdirAll(dir, 0o755)
}

// String is the commit, with a suffix if the working tree differed from it.
func (r *Revision) String() string { return r.name }

// Path returns where a file or folder of the user's checkout is in the revision. It may not exist there.
func (r *Revision) Path(path string) (string, error) {
	resolved, err := filepath.Abs(path)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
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
	if _, err := os.Stat(own); err == nil {
		path = own
	}
	s, err := loadSubject(path, filepath.Dir(own))
	s.Revision = r
	return s, err
}
