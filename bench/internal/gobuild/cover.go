package gobuild

import (
	"context"
	_ "embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/reach"
)

//go:embed counters.go.txt
var countersSource []byte

//go:embed requeues.go.txt
var requeuesSource []byte

// overlayTool runs each tool of a build. The cover tool knows no overlay, so it is given the added files where they are.
const overlayTool = `#!/bin/sh
for word do
  shift
  case $word in */` + addedPrefix + `*.go) [ -e "$word" ] || word=${0%/*}/${word##*/} ;; esac
  set -- "$@" "$word"
done
exec "$@"
`

// coverFlags has the main module's packages count their statements.
func (s Site) coverFlags() ([]string, error) {
	tool := filepath.Join(s.Scratch, "tool")
	return []string{"-cover", "-covermode=atomic", "-toolexec", "'" + tool + "'"}, os.WriteFile(tool, []byte(overlayTool), 0o755)
}

// hasManager reports whether a main package runs controller-runtime's manager.
func (s Site) hasManager(ctx context.Context, pkg string) bool {
	listed, _ := s.Output(ctx, "go", "list", "-buildvcs=false", "-deps", "--", pkg) // The build reports any error.
	return slices.Contains(strings.Fields(listed), "sigs.k8s.io/controller-runtime/pkg/manager")
}

// Files lists the source files that some main packages have from the main module.
func (s Site) Files(ctx context.Context, packages ...string) ([]reach.File, error) {
	const format = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.ImportPath}}{{"\t"}}{{$.Module.Dir}}{{"\t"}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	listed, err := s.Output(ctx, append([]string{"go", "list", "-buildvcs=false", "-deps", "-f", format, "--"}, packages...)...)
	var files []reach.File
	for line := range strings.Lines(listed) {
		if parts := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); len(parts) == 3 {
			files = append(files, reach.File{Name: path.Join(parts[0], path.Base(parts[2])), Shown: strings.TrimPrefix(parts[2], parts[1]+"/"), Path: parts[2]})
		}
	}
	return files, err
}

// Profile sums the counters that some processes have left below dir, as text. It is empty if there are none.
func (s Site) Profile(ctx context.Context, dir string) ([]byte, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	folders, _ := fs.Glob(os.DirFS(dir), "*/covcounters.*") // The pattern is valid.
	for i, file := range folders {
		folders[i] = filepath.Join(dir, path.Dir(file))
	}
	if len(folders) == 0 {
		return nil, nil
	}
	profile := filepath.Join(dir, "profile")
	if _, err := s.Output(ctx, "go", "tool", "covdata", "textfmt", "-i", strings.Join(slices.Compact(folders), ","), "-o", profile); err != nil {
		return nil, fmt.Errorf("reading the subject's coverage: %w", err)
	}
	return os.ReadFile(profile)
}
