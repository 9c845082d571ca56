// Package git copies revisions out of a repository, and writes nothing to it: no object, index, ref or worktree.
package git

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
)

// Repository is a view of a repository, with an index and an object store of its own on top.
type Repository struct {
	// Root is the top of the working tree.
	Root string
	// objects is the user's object store, and private the one that git writes to.
	objects, private string
}

// Open finds the repository around dir. What git has to write goes under scratch.
func Open(ctx context.Context, dir, scratch string) (r *Repository, err error) {
	git := &script{ctx: ctx, dir: dir}
	r = &Repository{Root: git.run("rev-parse", "--show-toplevel"), objects: git.run("rev-parse", "--path-format=absolute", "--git-path", "objects")}
	if git.err != nil {
		return nil, fmt.Errorf("%s is not in a git working tree: %w", dir, git.err)
	}
	r.private, err = os.MkdirTemp(scratch, "objects-")
	return r, err
}

// script runs git commands until one fails, and keeps its error.
type script struct {
	ctx context.Context
	dir string
	env []string
	err error
}

// view returns a script that works on the private index and object store.
func (r *Repository) view(ctx context.Context) *script {
	return &script{ctx: ctx, dir: r.Root, env: []string{
		"GIT_INDEX_FILE=" + r.private + ".index", "GIT_OBJECT_DIRECTORY=" + r.private, "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strconv.Quote(r.objects),
	}}
}

// query reads the user's own repository, and returns nothing if the command fails.
func query(ctx context.Context, dir string, args ...string) string {
	return (&script{ctx: ctx, dir: dir, env: []string{"GIT_OPTIONAL_LOCKS=0"}}).run(args...)
}

func (s *script) run(args ...string) string {
	if s.err != nil {
		return ""
	}
	var stderr bytes.Buffer
	// A split index would put its shared half in the repository, and a sparse checkout would leave files out.
	settings := []string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false"}
	cmd := exec.CommandContext(s.ctx, "git", append(settings, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, append(os.Environ(), s.env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		s.err = fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
		return ""
	}
	return strings.TrimSuffix(string(out), "\n")
}

// split reads the output of a command with -z.
func split(out string) []string { return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }) }

// commit resolves a ref. A branch that exists only on origin will do, as in most CI checkouts.
func (r *Repository) commit(ctx context.Context, ref string) (string, error) {
	for _, name := range []string{ref, "origin/" + ref} {
		if commit := query(ctx, r.Root, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}"); commit != "" {
			return commit, nil
		}
	}
	remedy := "check its spelling, or fetch it with: git fetch origin " + refspec(ref)
	if query(ctx, r.Root, "rev-parse", "--is-shallow-repository") == "true" {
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

// Resolve returns a ref's commit and tree. An empty ref is the working files, with edits and new files but no ignored
// ones. If those differ from HEAD, the name says so.
func (r *Repository) Resolve(ctx context.Context, ref string) (name, tree string, err error) {
	if name, err = r.commit(ctx, cmp.Or(ref, "HEAD")); err != nil {
		return "", "", err
	}
	git := r.view(ctx)
	if tree = git.run("rev-parse", name+"^{tree}"); ref != "" {
		return name, tree, git.err
	}
	// A tree holds only a submodule's commit. The command fails on a nested repository that is no submodule, and that has nothing to build.
	if edited := query(ctx, r.Root, "submodule", "foreach", "--quiet", "--recursive", `test -z "$(git status --porcelain)" || echo "$displaypath"`); edited != "" {
		return "", "", fmt.Errorf("the submodule %s has uncommitted edits, which would be left out: commit them in it first", strings.ReplaceAll(edited, "\n", ", "))
	}
	// Starting from the user's index keeps files that are tracked although ignored, and spares hashing the rest.
	if err := copyIndex(query(ctx, r.Root, "rev-parse", "--path-format=absolute", "--git-path", "index"), r.private+".index"); err != nil {
		return "", "", fmt.Errorf("copying git's index: %w", err)
	}
	git.run("add", "--all")
	edited := git.run("write-tree")
	if edited != tree {
		name += fmt.Sprintf("+edits.%.8s", edited)
	}
	return name, edited, git.err
}

// Submodules lists those that are checked out or ever were, on which it depends what Export writes.
func (r *Repository) Submodules(ctx context.Context) string {
	return query(ctx, r.Root, "submodule", "foreach", "--quiet", "--recursive", `echo "$displaypath"`) +
		query(ctx, r.Root, "config", "--local", "--name-only", "--get-regexp", `^submodule\..*\.url$`)
}

// Tracks reports whether a file is in the user's index.
func (r *Repository) Tracks(ctx context.Context, file string) bool {
	return query(ctx, r.Root, "ls-files", "--", ":(literal)"+file) != ""
}

// Untracked lists the files at or below a path that are not in the index of a working tree, and none if there is no such tree.
func Untracked(ctx context.Context, root, path string) []string {
	return split(query(ctx, root, "ls-files", "--others", "-z", "--", ":(literal)"+path))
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
	return split(query(ctx, root, args...))
}

// copyIndex keeps the time, by which git knows which files may have changed in the second it was written.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	return cmp.Or(err, os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// Export writes a tree's files to dir, with those of each submodule that the clone has. It returns the others.
func (r *Repository) Export(ctx context.Context, tree, dir, scratch string) (absent []string, err error) {
	git := r.view(ctx)
	git.run("read-tree", tree)
	git.run("checkout-index", "--all", "--prefix="+dir+"/")
	for _, entry := range split(git.run("ls-files", "--stage", "-z")) {
		link, isSubmodule := strings.CutPrefix(entry, "160000 ")
		if !isSubmodule {
			continue
		}
		commit, _, _ := strings.Cut(link, " ")
		_, path, _ := strings.Cut(link, "\t")
		sub, err := r.submodule(ctx, path, commit, dir, scratch)
		if sub == nil && err == nil {
			absent = append(absent, path)
			continue
		}
		var nested []string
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
	return absent, git.err
}

// submodule opens the one that the revision in dir has at a path, or returns nil if it is not checked out.
func (r *Repository) submodule(ctx context.Context, path, commit, dir, scratch string) (sub *Repository, err error) {
	root := filepath.Join(r.Root, path)
	if _, err := os.Stat(filepath.Join(root, ".git")); err == nil {
		if query(ctx, root, "cat-file", "-t", commit) == "" {
			return nil, fmt.Errorf("its clone lacks the commit that the revision names: in %s, run: git fetch origin %s", root, commit)
		}
		return Open(ctx, root, scratch)
	}
	if strings.HasPrefix(query(ctx, r.Root, "ls-files", "--stage", "--", ":(literal)"+path), "160000 ") {
		return nil, nil // The user has left it out, so every revision goes without it.
	}
	// It has been moved or removed since, but git keeps its objects under its name.
	for _, entry := range split(query(ctx, r.Root, "config", "-z", "--file", filepath.Join(dir, ".gitmodules"), "--get-regexp", `\.path$`)) {
		name, found := strings.CutSuffix(strings.TrimPrefix(entry, "submodule."), ".path\n"+path)
		if !found || !filepath.IsLocal(name) {
			continue
		}
		sub = &Repository{Root: r.Root, objects: query(ctx, r.Root, "rev-parse", "--path-format=absolute", "--git-path", "modules/"+name+"/objects")}
		if sub.private, err = os.MkdirTemp(scratch, "objects-"); err != nil || sub.view(ctx).run("cat-file", "-t", commit) != "" {
			return sub, err
		}
	}
	return nil, nil
}

// WithHelpers returns a tree that also has the working files of a folder which it lacks and which are not committed,
// ignored ones included. If it lacks the whole folder, it gets the committed ones too. wanted picks from the paths,
// which start at the folder.
func (r *Repository) WithHelpers(ctx context.Context, tree, dir string, wanted func([]string) []string) (string, error) {
	git, folder := r.view(ctx), strings.TrimPrefix(dir, r.Root+"/")
	literal := ":(literal)" + folder
	var committed, names []string
	if git.run("ls-tree", "-r", "--name-only", tree, "--", literal) != "" {
		committed = split(git.run("ls-tree", "-r", "-z", "--name-only", "HEAD", "--", literal))
	}
	git.run("read-tree", tree)
	for _, name := range split(git.run("ls-files", "--others", "-z", "--", literal)) {
		// A name that ends in a slash is another repository.
		if !strings.HasSuffix(name, "/") && !slices.Contains(committed, name) {
			names = append(names, strings.TrimPrefix(name, folder+"/"))
		}
	}
	for batch := range slices.Chunk(wanted(names), 200) {
		args := []string{"update-index", "--add", "--replace", "--"}
		for _, name := range batch {
			args = append(args, path.Join(folder, name))
		}
		git.run(args...)
		tree = git.run("write-tree")
	}
	return tree, git.err
}

// FirstParents lists the commits from one ref to a later one, both included, as the later one's branch met them.
func (r *Repository) FirstParents(ctx context.Context, from, to string) ([]result.Commit, error) {
	first, errFirst := r.commit(ctx, from)
	last, errLast := r.commit(ctx, to)
	switch {
	case errFirst != nil || errLast != nil:
		return nil, cmp.Or(errFirst, errLast)
	case first == last:
		return nil, fmt.Errorf("%s and %s are the same commit", from, to)
	case query(ctx, r.Root, "merge-base", first, last) != first:
		return nil, fmt.Errorf("%s is no ancestor of %s: give the older commit first, or fetch the history between them", from, to)
	}
	git := r.view(ctx)
	var commits []result.Commit
	for _, selection := range [][]string{{"--max-count=1", first}, {"--first-parent", "--reverse", first + ".." + last}} {
		lines := git.run(slices.Concat([]string{"log", "--no-show-signature", "--format=%H %s"}, selection, []string{"--"})...)
		for line := range strings.SplitSeq(lines, "\n") {
			id, subject, _ := strings.Cut(line, " ")
			commits = append(commits, result.Commit{ID: id, Subject: subject})
		}
	}
	if git.err != nil {
		return nil, git.err
	}
	// Otherwise the next commit would be blamed for all that it lacks of the first.
	if parent := query(ctx, r.Root, "rev-parse", "--verify", "--quiet", commits[1].ID+"^"); parent != first {
		return nil, fmt.Errorf("%s came into %s by a merge, and is none of its first parents: give one of those, such as %.10s", from, to, cmp.Or(parent, commits[1].ID))
	}
	return commits, nil
}
