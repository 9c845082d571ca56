// Package source reads what a Go program's source says of how to run it. It resolves names within the repository and
// takes any other package for empty, so it needs neither the go command nor the program's dependencies.
package source

import (
	"cmp"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// Tree is the Go code of a repository. Its folders are named from the root, with slashes.
type Tree struct {
	root     string
	modules  map[string]string // each module's path, by its folder
	packages map[string]*pkg
	files    *token.FileSet
	info     types.Info
	// decls has the functions, methods and values at the top of the files.
	decls map[types.Object]ast.Node
}

// NewTree takes the folders that have a go.mod.
func NewTree(root string, moduleDirs []string) *Tree {
	t := &Tree{root: root, modules: map[string]string{}, packages: map[string]*pkg{}, files: token.NewFileSet(), decls: map[types.Object]ast.Node{}}
	t.info = types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}, Types: map[ast.Expr]types.TypeAndValue{}}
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
	tree    *Tree
	dir     string
	checked *types.Package
	err     error // the first mistake in its syntax
	files   []*ast.File
	// imports are those that the repository has, and initializers what runs when it is imported.
	imports      []*pkg
	initializers []ast.Node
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
	p, described := &pkg{tree: t, dir: dir}, t.describe(dir)
	t.packages[dir] = p
	for _, name := range slices.Concat(described.GoFiles, described.CgoFiles) {
		syntax, err := parser.ParseFile(t.files, filepath.Join(described.Dir, name), nil, parser.SkipObjectResolution)
		if p.err = cmp.Or(p.err, err); syntax != nil {
			p.files = append(p.files, syntax)
		}
	}
	// Each use of another project's package is an error, after which the checker goes on.
	p.checked, _ = (&types.Config{Importer: p, Error: func(error) {}}).Check(dir, t.files, p.files, &t.info)
	for _, f := range p.files {
		ast.Inspect(f, p.declare)
	}
	return p
}

// Import is for the checker.
func (p *pkg) Import(importPath string) (*types.Package, error) {
	if dir, ok := p.tree.locate(importPath, p.dir); ok {
		p.imports = append(p.imports, p.tree.load(dir))
		return p.tree.load(dir).checked, nil
	}
	return types.NewPackage(importPath, strings.ReplaceAll(path.Base(importPath), "-", "")), fs.ErrNotExist
}

func (p *pkg) declare(node ast.Node) (descend bool) {
	switch d := node.(type) {
	case *ast.FuncDecl:
		if p.tree.decls[p.tree.info.Defs[d.Name]] = d; d.Recv == nil && (d.Name.Name == "init" || d.Name.Name == "main") {
			p.initializers = append(p.initializers, d)
		}
	case *ast.ValueSpec:
		for _, name := range d.Names {
			p.tree.decls[p.tree.info.Defs[name]] = d
		}
		if slices.ContainsFunc(d.Values, func(value ast.Expr) bool { _, isCall := value.(*ast.CallExpr); return isCall }) {
			p.initializers = append(p.initializers, d)
		}
	default:
		return true
	}
	return false
}
