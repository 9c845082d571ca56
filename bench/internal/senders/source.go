package senders

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/reconbench/reconbench/bench/internal/profiles"
)

// Source is the subject's main module, and the folder that it was built from. Either may be unknown.
type Source struct{ Module, Root string }

// FindSource looks for a module's go.mod in a folder and those above it.
func FindSource(module, dir string) Source {
	dir, err := filepath.Abs(dir)
	for err == nil && module != "" {
		text, _ := os.ReadFile(filepath.Join(dir, "go.mod")) // Most folders have none.
		if modfile.ModulePath(text) == module {
			return Source{module, dir}
		}
		if dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	return Source{Module: module}
}

// Statement recognises a line in another version, where it may have moved. It has digests of the statement at the line,
// and of those beside it.
type Statement struct {
	Text   string `json:"text"`
	Before string `json:"before,omitzero"`
	After  string `json:"after,omitzero"`
}

func lineOf(f profiles.Frame) string { return fmt.Sprintf("%s:%d", f.File, f.Line) }

func (s Source) statements(stacks [][]*profiles.Frame) map[string]Statement {
	if s.Root == "" {
		return nil
	}
	statements, files := map[string]Statement{}, map[string]sourceFile{}
	for _, frames := range stacks {
		for _, f := range (profiles.Stack{Frames: frames}).OwnFrames(s.Module) {
			if _, read := files[f.File]; !read {
				files[f.File] = s.read(f.File, frames)
			}
			if statement, ok := files[f.File].statementAt(int(f.Line)); ok {
				statements[lineOf(f)] = statement
			}
		}
	}
	return statements
}

// sourceFile has no syntax if it could not be read.
type sourceFile struct {
	text      []byte
	positions *token.FileSet
	syntax    *ast.File
}

// read prefers the path that a frame gives, which is whole in a build without -trimpath.
func (s Source) read(name string, frames []*profiles.Frame) sourceFile {
	path := filepath.Join(s.Root, name)
	if i := slices.IndexFunc(frames, func(f *profiles.Frame) bool {
		return strings.HasPrefix(f.File, s.Root+"/") && strings.HasSuffix(f.File, "/"+name)
	}); i >= 0 {
		path = frames[i].File
	}
	file := sourceFile{positions: token.NewFileSet()}
	file.text, _ = os.ReadFile(path) // One that is missing does not parse.
	if syntax, err := parser.ParseFile(file.positions, name, string(file.text), parser.SkipObjectResolution); err == nil {
		file.syntax = syntax
	}
	return file
}

// statementAt describes the innermost statement of a block that covers a line.
func (f sourceFile) statementAt(line int) (statement Statement, found bool) {
	if f.syntax == nil {
		return statement, false
	}
	for node := range ast.Preorder(f.syntax) {
		var block []ast.Stmt
		switch node := node.(type) {
		case *ast.BlockStmt:
			block = node.List
		case *ast.CaseClause:
			block = node.Body
		case *ast.CommClause:
			block = node.Body
		}
		for i, s := range block {
			if f.positions.Position(s.Pos()).Line <= line && line <= f.positions.Position(s.End()).Line {
				statement, found = Statement{Text: f.digest(block, i), Before: f.digest(block, i-1), After: f.digest(block, i+1)}, true
			}
		}
	}
	return statement, found
}

// digest ignores indentation, and is empty beyond the ends of the block.
func (f sourceFile) digest(block []ast.Stmt, i int) string {
	if i < 0 || i >= len(block) {
		return ""
	}
	text := f.text[f.positions.Position(block[i].Pos()).Offset:f.positions.Position(block[i].End()).Offset]
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(strings.Fields(string(text)), " "))))
}
