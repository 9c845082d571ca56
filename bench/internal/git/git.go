// Package git copies revisions out of a repository, and writes nothing to it: no object, index, ref or worktree.
package git

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// Repository is a view of a repository, with an index and an object store of its own on top.
type Repository struct {
	// Root is the top of the working tree.
	Root string
	env  []string
}

// Open finds the repository around dir. What git has to write goes under scratch.
func Open(ctx context.Context, dir, scratch string) (*Repository, error) {
	root, err := (&Repository{Root: dir}).git(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("%s is not in a git working tree: %w", dir, err)
	}
	r := &Repository{Root: root}
	objects, err := r.git(ctx, "rev-parse", "--path-format=absolute", "--git-path", "objects")
	if err != nil {
		return nil, err
	}
	private, err := os.MkdirTemp(scratch, "objects-")
	if err != nil {
		return nil, err
	}
	r.env = []string{
		"GIT_INDEX_FILE=" + private + ".index", "GIT_OBJECT_DIRECTORY=" + private,
		"GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strconv.Quote(objects),
	}
	return r, nil
}

func (r *Repository) git(ctx context.Context, args ...string) (string, error) {
	var stderr bytes.Buffer
	// A split index would put its shared half in the repository, and a sparse checkout would leave files out.
	settings := []string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false"}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.Root, append(os.Environ(), r.env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// Commit resolves a ref. A branch that exists only on origin will do, as in most CI checkouts.
func (r *Repository) Commit(ctx context.Context, ref string) (string, error) {
	for _, name := range []string{ref, "origin/" + ref} {
		if commit, err := r.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}"); err == nil {
			return commit, nil
		}
	}
	remedy := "check its spelling, or fetch it with: git fetch origin " + refspec(ref)
	if shallow, _ := r.git(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		remedy = "this clone is shallow, so fetch it with: git fetch --depth=1 origin " + refspec(ref)
		if strings.ContainsAny(ref, "~^") {
			remedy = "this clone is shallow, so fetch its history with: git fetch --unshallow origin"
		}
	}
	return "", fmt.Errorf("there is no commit %q in %s: %s", ref, r.Root, remedy)
}

// refspec is the argument of a fetch after which ref resolves, quoted for a shell.
func refspec(ref string) string {
	spec := strings.TrimPrefix(ref, "origin/")
	if isHash := len(spec) >= 40 && strings.Trim(spec, "0123456789abcdef") == ""; !isHash {
		spec += ":refs/remotes/origin/" + spec
	}
	return "'" + strings.ReplaceAll(spec, "'", `'\''`) + "'"
}

// Tree returns a commit's tree.
func (r *Repository) Tree(ctx context.Context, commit string) (string, error) {
	return r.git(ctx, "rev-parse", commit+"^{tree}")
}

// Snapshot returns the tree of the working files: edits and new files included, ignored ones not.
func (r *Repository) Snapshot(ctx context.Context) (string, error) {
	if err := r.checkSubmodules(ctx); err != nil {
		return "", err
	}
	// Starting from the user's index keeps files that are tracked although ignored, and spares hashing the rest.
	index, err := (&Repository{Root: r.Root}).git(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if err != nil {
		return "", err
	}
	if err := copyIndex(index, strings.TrimPrefix(r.env[0], "GIT_INDEX_FILE=")); err != nil {
		return "", fmt.Errorf("copying git's index: %w", err)
	}
	if _, err := r.git(ctx, "add", "--all"); err != nil {
		return "", err
	}
	return r.git(ctx, "write-tree")
}

// checkSubmodules refuses edits inside a submodule. A tree holds only its commit, so they would go unmeasured.
func (r *Repository) checkSubmodules(ctx context.Context) error {
	edited, err := (&Repository{Root: r.Root, env: []string{"GIT_OPTIONAL_LOCKS=0"}}).git(ctx, "submodule", "foreach", "--quiet", "--recursive",
		`test -z "$(git status --porcelain)" || echo "$displaypath"`)
	// The command fails on a nested repository that is no submodule, and that has nothing to build.
	if err == nil && edited != "" {
		return fmt.Errorf("the submodule %s has uncommitted edits, which would be left out: commit them in it first", strings.ReplaceAll(edited, "\n", ", "))
	}
	return nil
}

// Submodules lists those that are checked out, on which it depends what Export writes.
func (r *Repository) Submodules(ctx context.Context) string {
	present, _ := (&Repository{Root: r.Root}).git(ctx, "submodule", "foreach", "--quiet", "--recursive", `echo "$displaypath"`)
	return present
}

// Tracks reports whether a file is in the user's index.
func (r *Repository) Tracks(ctx context.Context, file string) bool {
	_, err := (&Repository{Root: r.Root}).git(ctx, "ls-files", "--error-unmatch", "--", ":(literal)"+file)
	return err == nil
}

// Ignored lists the ignored files of a working tree that match a pattern, or are in a folder that does. It leaves out
// tests and hidden files.
func Ignored(ctx context.Context, root string, patterns []string) []string {
	if len(patterns) == 0 {
		return nil
	}
	args := []string{"ls-files", "--others", "--ignored", "--exclude-standard", "-z", "--", ":(exclude)*_test.go", ":(exclude,glob)**/.*"}
	for _, pattern := range patterns {
		args = append(args, ":(glob)"+pattern, ":(glob)"+pattern+"/**")
	}
	names, _ := (&Repository{Root: root}).git(ctx, args...) // They only explain a build.
	return strings.FieldsFunc(names, func(c rune) bool { return c == 0 })
}

// copyIndex keeps the time, by which git knows which files may have changed in the second it was written.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// Export writes a tree's files to dir, with those of each submodule that is checked out. It returns the others.
func (r *Repository) Export(ctx context.Context, tree, dir, scratch string) (absent []string, err error) {
	if _, err := r.git(ctx, "read-tree", tree); err != nil {
		return nil, err
	}
	if _, err := r.git(ctx, "checkout-index", "--all", "--prefix="+dir+"/"); err != nil {
		return nil, err
	}
	entries, err := r.git(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return nil, err
	}
	for entry := range strings.SplitSeq(entries, "\x00") {
		link, isSubmodule := strings.CutPrefix(entry, "160000 ")
		if !isSubmodule {
			continue
		}
		commit, _, _ := strings.Cut(link, " ")
		_, path, _ := strings.Cut(link, "\t")
		if _, err := os.Stat(filepath.Join(r.Root, path, ".git")); err != nil {
			absent = append(absent, path)
			continue
		}
		var nested []string
		sub, err := Open(ctx, filepath.Join(r.Root, path), scratch)
		if err == nil {
			nested, err = sub.Export(ctx, commit, filepath.Join(dir, path), scratch)
		}
		if err != nil {
			return nil, fmt.Errorf("submodule %s: %w", path, err)
		}
		for _, name := range nested {
			absent = append(absent, path+"/"+name)
		}
	}
	return absent, nil
}
