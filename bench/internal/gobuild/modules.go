package gobuild

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
)

// Workspace returns the go.work that the go command would use, or "".
func (s Site) Workspace(ctx context.Context) string {
	// A subject that is not Go builds without the go command.
	if file, _ := s.Output(ctx, "go", "env", "GOWORK"); filepath.IsAbs(file) {
		return file
	}
	return ""
}

// Inputs returns patterns for the files that a build of a package would read, if they existed.
func (s Site) Inputs(ctx context.Context, pkg string) []string {
	const format = `{{if and .Dir .Module (or .Module.Main .Module.Replace)}}{{.Dir}}/*.go{{"\n"}}{{.Module.Dir}}/vendor/modules.txt` +
		`{{range .EmbedPatterns}}{{"\n"}}{{$.Dir}}/{{.}}{{end}}{{end}}`
	listed, _ := s.Output(ctx, "go", "list", "-buildvcs=false", "-e", "-deps", "-f", format, "--", pkg) // The build will say what is wrong.
	return strings.Split(strings.ReplaceAll(listed, "/all:", "/"), "\n")
}

// Copy is a copy of a working tree. Its methods keep the paths in go.mod and go.work leading where they did.
type Copy struct {
	// Root is the working tree, with no symbolic link in its path.
	Root, Dir string
	// Outside lists the modules that the copy does not hold, and that a build reads where they are.
	Outside []string
}

// Relink corrects each go.mod and go.work in the copy.
func (c *Copy) Relink() error {
	return filepath.WalkDir(c.Dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || entry.Name() != "go.mod" && entry.Name() != "go.work" {
			return err
		}
		// A vendor folder has the modules already, and must agree with the file.
		if _, err := os.Stat(filepath.Join(filepath.Dir(file), "vendor", "modules.txt")); err == nil {
			return nil
		}
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		return os.WriteFile(file, c.relinked(data, filepath.Dir(c.Root+strings.TrimPrefix(file, c.Dir)), filepath.Dir(file)), 0o644)
	})
}

// CopyWorkspace writes a go.work of the user's, and its sums, to a file from which it serves the copy.
func (c *Copy) CopyWorkspace(workspace, file string) error {
	data, err := os.ReadFile(workspace)
	if err != nil {
		return fmt.Errorf("reading the workspace, which GOWORK=off would leave out: %w", err)
	}
	sums, _ := os.ReadFile(workspace + ".sum") // The go command adds those that are missing.
	return errors.Join(os.WriteFile(file, c.relinked(data, filepath.Dir(workspace), filepath.Dir(file)), 0o644), os.WriteFile(file+".sum", sums, 0o644))
}

// relinked moves a go.mod or go.work between two folders. One that does not parse is left for the go command to report.
func (c *Copy) relinked(data []byte, from, to string) []byte {
	file, err := modfile.ParseLax("go.mod", data, nil) // It keeps the lines that it does not know.
	if err != nil {
		return data
	}
	moved := false
	relink := func(verb string, words []string) {
		last := &words[len(words)-1]
		if path := strings.Trim(*last, "\"`"); verb == "use" || verb == "replace" && modfile.IsDirectoryPath(path) {
			if target := c.locate(path, from, to); filepath.Clean(target) != filepath.Clean(path) {
				*last, moved = modfile.AutoQuote(target), true
			}
		}
	}
	for _, statement := range file.Syntax.Stmt {
		switch s := statement.(type) {
		case *modfile.Line:
			relink(s.Token[0], s.Token)
		case *modfile.LineBlock:
			for _, line := range s.Line {
				relink(s.Token[0], line.Token)
			}
		}
	}
	if !moved {
		return data
	}
	return modfile.Format(file.Syntax)
}

// locate prefers the copy's module to the user's, or both sides would build the working tree.
func (c *Copy) locate(path, from, to string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(from, path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if inside, err := filepath.Rel(c.Root, path); err == nil && filepath.IsLocal(inside) {
		if _, err := os.Stat(filepath.Join(c.Dir, inside, "go.mod")); err == nil {
			relative, _ := filepath.Rel(to, filepath.Join(c.Dir, inside)) // Both are absolute.
			return "./" + relative
		}
	}
	c.Outside = append(c.Outside, path)
	return path
}
