// Package gobuild builds a subject, and gives a Go program a pprof endpoint or coverage without touching its source.
package gobuild

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/process"
)

// PprofVariable tells a program that was built with a pprof endpoint where to serve it.
const PprofVariable = "RECONBENCH_PPROF_ADDR"

//go:embed pprof.go.txt
var pprofSource []byte

// Site is where a build runs.
type Site struct {
	Dir string
	// Scratch takes the build's temporary files, which a go command that is killed would leave in TMPDIR.
	Scratch string
	// GoWork, if set, takes the place of the user's GOWORK.
	GoWork string
}

// Additions are what a build adds to a program: a pprof endpoint, and coverage of its own module.
type Additions struct{ Pprof, Coverage bool }

// addedPrefix starts the names of the files that a build adds to the main package.
const addedPrefix = "zz_reconbench_"

// Package builds a main package, as named from Dir, to bin. It uses -trimpath, unless GOFLAGS has chosen.
func (s Site) Package(ctx context.Context, pkg, bin string, add Additions) error {
	// A checkout has no repository, but may lie inside somebody else's.
	args := []string{"go", "build", "-buildvcs=false", "-o", bin}
	// Without it, Go's cache is of no use to a checkout in another folder, and vendor/ is compiled for each side.
	if flags, _ := s.Output(ctx, "go", "env", "GOFLAGS"); !strings.Contains(flags, "-trimpath") {
		args = append(args, "-trimpath")
	}
	listed, err := s.Output(ctx, "go", "list", "-buildvcs=false", "-find", "-f", "{{.Name}} {{.Dir}}", "--", pkg)
	if err != nil {
		return err
	}
	name, source, _ := strings.Cut(listed, " ")
	if name != "main" || strings.Contains(source, "\n") {
		return fmt.Errorf("%s must be one main package", pkg)
	}
	flags, err := s.addFlags(ctx, source, add)
	if err != nil {
		return fmt.Errorf("adding to the main package: %w", err)
	}
	_, err = s.Output(ctx, slices.Concat(args, flags, []string{"--", pkg})...)
	return err
}

func (s Site) addFlags(ctx context.Context, packageDir string, add Additions) (flags []string, err error) {
	replaced := map[string]string{}
	overlay := func(name string, text []byte) {
		file := filepath.Join(s.Scratch, addedPrefix+name)
		replaced[filepath.Join(packageDir, addedPrefix+name)], err = file, cmp.Or(err, os.WriteFile(file, text, 0o644))
	}
	if add.Coverage {
		flags, err = s.coverFlags()
		overlay("counters.go", countersSource)
	}
	if add.Coverage && s.hasManager(ctx, packageDir) {
		overlay("requeues.go", requeuesSource)
	}
	if add.Pprof {
		overlay("pprof.go", pprofSource)
	}
	if len(replaced) == 0 {
		return nil, nil
	}
	file := filepath.Join(s.Scratch, "overlay.json")
	index, _ := json.Marshal(map[string]any{"Replace": replaced}) // It is all text.
	return append(flags, "-overlay", file), cmp.Or(err, os.WriteFile(file, index, 0o644))
}

// Key identifies what a build of unchanged source would give: the toolchain and its settings, and the recipe.
func (s Site) Key(ctx context.Context, recipe ...string) string {
	// A subject that is not Go builds without the go command, and then has the same key every time.
	toolchain, _ := s.Output(ctx, "go", "env", "GOVERSION", "GOOS", "GOARCH", "GOAMD64", "GOARM64", "GOFLAGS", "GOEXPERIMENT", "CGO_ENABLED")
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "trimpath %q %q %q %q %q", toolchain, pprofSource, countersSource, requeuesSource, recipe)))
}

// Output runs a command of a build with the user's own environment. Its error holds what the command printed.
func (s Site) Output(ctx context.Context, command ...string) (string, error) {
	var stdout, stderr process.Log
	env := append(os.Environ(), "GOTMPDIR="+cmp.Or(s.Scratch, os.Getenv("GOTMPDIR")), "GOWORK="+cmp.Or(s.GoWork, os.Getenv("GOWORK")))
	if dir, err := filepath.Abs(s.Dir); err == nil {
		env = append(env, "PWD="+dir)
	}
	err := process.Run(ctx, process.Options{Command: command, Env: env, Dir: s.Dir, Output: &stdout, Errors: &stderr})
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", command[0], err, strings.TrimSpace(string(stdout.Bytes())+string(stderr.Bytes())))
	}
	return strings.TrimSpace(string(stdout.Bytes())), nil
}
