package bench

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/git"
)

// projectFolder holds only what is there for reconbench, so its files can serve a revision that is older than they are.
const projectFolder = ".reconbench"

// withHelpers adds the uncommitted files of dir to a tree, if dir is a project's folder.
func withHelpers(ctx context.Context, repo *git.Repository, tree, dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil || filepath.Base(dir) != projectFolder {
		return tree, err
	}
	folder, err := filepath.Rel(repo.Root, dir)
	if err != nil {
		return "", err
	}
	return repo.WithHelpers(ctx, tree, filepath.ToSlash(folder), helpersAmong)
}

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
