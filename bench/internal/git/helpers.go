package git

import (
	"context"
	"path"
	"slices"
	"strings"
)

// WithHelpers returns a tree that also has the working files of a folder which it lacks and which are not committed,
// ignored ones included. If it lacks the whole folder, it gets the committed ones too. wanted picks from the paths,
// which start at the folder, as the folder's starts at Root.
func (r *Repository) WithHelpers(ctx context.Context, tree, folder string, wanted func([]string) []string) (string, error) {
	literal := ":(literal)" + folder
	had, err := r.git(ctx, "ls-tree", "-r", "-z", "--name-only", tree, "--", literal)
	if err != nil {
		return "", err
	}
	var committed string
	if had != "" {
		if committed, err = r.git(ctx, "ls-tree", "-r", "-z", "--name-only", "HEAD", "--", literal); err != nil {
			return "", err
		}
	}
	if _, err := r.git(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	lacking, err := r.git(ctx, "ls-files", "--others", "-z", "--", literal)
	if err != nil {
		return "", err
	}
	var names []string
	for name := range strings.SplitSeq(lacking, "\x00") {
		// A name that ends in a slash is another repository.
		if name != "" && !strings.HasSuffix(name, "/") && !strings.Contains("\x00"+committed, "\x00"+name+"\x00") {
			names = append(names, strings.TrimPrefix(name, folder+"/"))
		}
	}
	if names = wanted(names); len(names) == 0 {
		return tree, nil
	}
	for batch := range slices.Chunk(names, 200) {
		args := []string{"update-index", "--add", "--replace", "--"}
		for _, name := range batch {
			args = append(args, path.Join(folder, name))
		}
		if _, err := r.git(ctx, args...); err != nil {
			return "", err
		}
	}
	return r.git(ctx, "write-tree")
}
