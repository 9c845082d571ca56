package bench

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/sandbox"
	"github.com/reconbench/reconbench/internal/disk"
)

// chooseSandbox stops the run if a subject could reach a server of the user's.
func (o Options) chooseSandbox(ctx context.Context) (sandbox.Kind, error) {
	kind, weakness, err := sandbox.Choose()
	if weakness != "" {
		fmt.Fprintf(o.Log, "Warning: %s.\n", weakness)
	}
	for _, side := range programsOf(o.Sides...) {
		if err == nil && kind == sandbox.None {
			err = sandbox.CheckExposed(ctx, side.LoopbackPorts)
		}
	}
	return kind, err
}

var (
	pathLike = regexp.MustCompile(`[^\s"'=,:;<>()]*/[^\s"'=,:;<>()]*`)
	// everyonesFolder matches those that a subject gets its own of, even if it names one.
	everyonesFolder = regexp.MustCompile(`^(/|/tmp|/var|/var/tmp|/home|(/var)?/run(/secrets(/.*)?)?|/dev(/.*)?)$`)
)

// reads returns what the subject may read of the user's files: its program, its repository, the programs on PATH, and
// each path that its command or its variables name.
func (s Subject) reads() []string {
	paths := []string{s.Bin, s.Dir}
	home, _ := os.UserHomeDir() // With none, there is none to leave out.
	for dir := s.Dir; dir != filepath.Dir(dir) && dir != home; dir = filepath.Dir(dir) {
		if disk.Exists(filepath.Join(dir, ".git")) || s.Revision != nil && filepath.Dir(dir) == s.Revision.dir {
			paths = append(paths, dir)
			break
		}
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		// An interpreter needs the libraries beside its folder.
		paths = append(paths, dir, filepath.Join(dir, "../lib"), filepath.Join(dir, "../libexec"), filepath.Join(dir, "../versions"))
	}
	for _, text := range slices.Concat(s.Run, slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Files))) {
		for _, name := range pathLike.FindAllString(text, -1) {
			paths = append(paths, filepath.Clean(disk.From(s.Dir, name)))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) || everyonesFolder.MatchString(path) })
}
