package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"
)

// load returns the packages of the module in dir that users can import, and every package that it loaded, by path.
func load(dir string, also []string) (*apidiff.Module, map[string]*types.Package, error) {
	config := &packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedFiles | packages.NeedModule | packages.NeedTypes}
	loaded, err := packages.Load(config, append(also, "./...")...)
	if err != nil {
		return nil, nil, err
	}
	module, byPath := &apidiff.Module{}, map[string]*types.Package{}
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			return nil, nil, fmt.Errorf("loading %s: %w", pkg.PkgPath, pkg.Errors[0])
		}
		byPath[pkg.PkgPath] = pkg.Types
		if isPublic(pkg) {
			module.Path, module.Packages = pkg.Module.Path, append(module.Packages, pkg.Types)
		}
	}
	slices.SortFunc(module.Packages, func(a, b *types.Package) int { return strings.Compare(a.Path(), b.Path()) })
	return module, byPath, nil
}

func isPublic(pkg *packages.Package) bool {
	return pkg.Module != nil && pkg.Module.Main && pkg.Name != "main" && len(pkg.GoFiles) > 0 &&
		!slices.Contains(strings.Split(pkg.PkgPath, "/"), "internal")
}

// release is a stored API: one file a package, by import path.
type release struct {
	positions *token.FileSet
	files     map[string]*ast.File
}

func parseRelease(stored *txtar.Archive) (release, error) {
	r := release{token.NewFileSet(), map[string]*ast.File{}}
	for _, file := range stored.Files {
		parsed, err := parser.ParseFile(r.positions, file.Name, file.Data, parser.SkipObjectResolution)
		if err != nil {
			return release{}, err
		}
		r.files[file.Name] = parsed
	}
	return r, nil
}

// dependencies lists the packages that the release imports and does not hold.
func (r release) dependencies() []string {
	var paths []string
	for _, file := range r.files {
		for _, spec := range file.Imports {
			if path := strings.Trim(spec.Path.Value, `"`); r.files[path] == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// typeCheck uses today's dependencies, which loses little: apidiff compares another package's types by name.
func (r release) typeCheck(dependencies map[string]*types.Package) ([]*types.Package, error) {
	imports := releaseImporter{r, dependencies, map[string]*types.Package{}}
	var released []*types.Package
	for _, path := range slices.Sorted(maps.Keys(r.files)) {
		pkg, err := imports.Import(path)
		if err != nil {
			return nil, err
		}
		released = append(released, pkg)
	}
	return released, nil
}

type releaseImporter struct {
	release
	loaded, checked map[string]*types.Package
}

func (i releaseImporter) Import(path string) (pkg *types.Package, err error) {
	file, stored := i.files[path]
	if !stored {
		return i.loaded[path], nil
	}
	if i.checked[path] == nil {
		config := types.Config{Importer: i, IgnoreFuncBodies: true}
		i.checked[path], err = config.Check(path, i.positions, []*ast.File{file}, nil)
	}
	return i.checked[path], err
}
