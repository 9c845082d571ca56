// Package source reads what a Go program's source says of how to run it. It parses and never compiles, so it needs
// neither the go command nor the program's dependencies.
package source

import (
	"cmp"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// Tree is the Go code of a repository. Its folders are named from the root, with slashes.
type Tree struct {
	root     string
	modules  map[string]string // each module's path, by its folder
	packages map[string]*pkg
}

// NewTree takes the folders that have a go.mod.
func NewTree(root string, moduleDirs []string) *Tree {
	t := &Tree{root: root, modules: map[string]string{}, packages: map[string]*pkg{}}
	for _, dir := range moduleDirs {
		data, _ := os.ReadFile(filepath.Join(root, dir, "go.mod")) // The build reports one that cannot be read.
		t.modules[dir] = modfile.ModulePath(data)
	}
	return t
}

// moduleOf returns the folder of the module that holds dir, or the root if there is none.
func (t *Tree) moduleOf(dir string) string {
	if _, isModule := t.modules[dir]; isModule || dir == "." {
		return dir
	}
	return t.moduleOf(path.Dir(dir))
}

// locate returns the folder of an import, if the repository has it. The importer's own module comes first, because
// copies of a project share their module's path.
func (t *Tree) locate(importPath, from string) (string, bool) {
	for _, module := range slices.Insert(slices.Sorted(maps.Keys(t.modules)), 0, t.moduleOf(from)) {
		rest, ok := strings.CutPrefix(importPath+"/", t.modules[module]+"/")
		if !ok {
			continue
		}
		dir := path.Join(module, rest)
		if info, err := os.Stat(filepath.Join(t.root, dir)); err == nil && info.IsDir() {
			return dir, true
		}
	}
	return "", false
}

type pkg struct {
	dir, name string
	err       error // the first mistake in its syntax
	files     []*file
	decls     map[string][]*decl // by name; the methods of T are under "T."
}

type file struct {
	pkg     *pkg
	syntax  *ast.File
	imports map[string]string // by the name that the file uses
	local   map[string]*pkg   // those of imports that the repository has
}

// decl is a function, method, type, variable or constant at the top of a file.
type decl struct {
	name string
	file *file
	node ast.Node
}

// describe leaves out tests, and files that build constraints exclude. A mistake in the others shows when they are parsed.
func (t *Tree) describe(dir string) *build.Package {
	described, _ := build.ImportDir(filepath.Join(t.root, dir), 0)
	return described
}

// IsMain reports whether a folder holds a main package.
func (t *Tree) IsMain(dir string) bool { return t.describe(dir).IsCommand() }

// load reads a package, and those in the repository that it imports.
func (t *Tree) load(dir string) *pkg {
	if p, ok := t.packages[dir]; ok {
		return p
	}
	p := &pkg{dir: dir, decls: map[string][]*decl{}}
	t.packages[dir] = p
	described := t.describe(dir)
	for _, name := range slices.Concat(described.GoFiles, described.CgoFiles) {
		syntax, err := parser.ParseFile(token.NewFileSet(), filepath.Join(described.Dir, name), nil, parser.SkipObjectResolution)
		if p.err = cmp.Or(p.err, err); syntax != nil {
			f := &file{pkg: p, syntax: syntax, imports: map[string]string{}, local: map[string]*pkg{}}
			p.name, p.files = syntax.Name.Name, append(p.files, f)
			t.loadImports(f)
			f.declare()
		}
	}
	return p
}

var majorVersion = regexp.MustCompile(`/v[2-9]$`)

func (t *Tree) loadImports(f *file) {
	for _, spec := range f.syntax.Imports {
		importPath := literal(spec.Path)
		name := path.Base(majorVersion.ReplaceAllString(importPath, ""))
		var imported *pkg
		if dir, ok := t.locate(importPath, f.pkg.dir); ok {
			imported = t.load(dir)
			name = imported.name
		} else if importPath == controllerRuntime {
			name = "controllerruntime"
		}
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if name == "_" || name == "." {
			name = importPath // A file can have several of these.
		}
		if f.imports[name] = importPath; imported != nil {
			f.local[name] = imported
		}
	}
}

func (f *file) declare() {
	add := func(key, name string, node ast.Node) {
		f.pkg.decls[key] = append(f.pkg.decls[key], &decl{name: name, file: f, node: node})
	}
	for _, top := range f.syntax.Decls {
		switch d := top.(type) {
		case *ast.FuncDecl:
			if d.Recv == nil {
				add(d.Name.Name, d.Name.Name, d)
			} else if len(d.Recv.List) > 0 {
				add(firstName(d.Recv.List[0].Type)+".", d.Name.Name, d)
			}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				switch s := spec.(type) {
				case *ast.TypeSpec:
					add(s.Name.Name, s.Name.Name, s)
				case *ast.ValueSpec:
					for i, name := range s.Names {
						if i < len(s.Values) {
							add(name.Name, name.Name, s.Values[i])
						} else if s.Type != nil {
							add(name.Name, name.Name, s.Type)
						}
					}
				}
			}
		}
	}
}
