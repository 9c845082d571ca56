package senders

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/reconbench/reconbench/bench/internal/profiles"
)

// Source is the subject's main module, and the folder that it was built from. Either may be unknown.
type Source struct{ Module, Root string }

// FindSource looks for a module's go.mod in a folder and those above it.
func FindSource(module, dir string) Source {
	dir, err := filepath.Abs(dir)
	for below := ""; err == nil && module != "" && dir != below; below, dir = dir, filepath.Dir(dir) {
		text, _ := os.ReadFile(filepath.Join(dir, "go.mod")) // Most folders have none.
		if modfile.ModulePath(text) == module {
			return Source{module, dir}
		}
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
	statements, files := map[string]Statement{}, map[string]map[int]Statement{}
	for _, frames := range stacks {
		for _, f := range (profiles.Stack{Frames: frames}).OwnFrames(s.Module) {
			if _, read := files[f.File]; !read {
				files[f.File] = statementsIn(s.path(f.File, frames))
			}
			if statement, ok := files[f.File][int(f.Line)]; ok {
				statements[lineOf(f)] = statement
			}
		}
	}
	return statements
}

// path prefers the one that a frame gives, which is whole in a build without -trimpath.
func (s Source) path(name string, frames []*profiles.Frame) string {
	for _, f := range frames {
		if strings.HasPrefix(f.File, s.Root+"/") && strings.HasSuffix(f.File, "/"+name) {
			return f.File
		}
	}
	return filepath.Join(s.Root, name)
}

// statementsIn describes, for each line of a file, the innermost statement of a block that covers it.
func statementsIn(path string) map[int]Statement {
	text, _ := os.ReadFile(path) // One that is missing does not parse.
	positions := token.NewFileSet()
	syntax, err := parser.ParseFile(positions, path, string(text), parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	statements := map[int]Statement{}
	for node := range ast.Preorder(syntax) {
		var block []ast.Stmt
		switch node := node.(type) {
		case *ast.BlockStmt:
			block = node.List
		case *ast.CaseClause:
			block = node.Body
		case *ast.CommClause:
			block = node.Body
		}
		// A digest ignores indentation, and is empty beyond the ends of the block.
		digests := make([]string, len(block)+2)
		for i, s := range block {
			words := strings.Fields(string(text[positions.Position(s.Pos()).Offset:positions.Position(s.End()).Offset]))
			digests[i+1] = fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(words, " "))))
		}
		for i, s := range block {
			for line := positions.PositionFor(s.Pos(), false).Line; line <= positions.PositionFor(s.End(), false).Line; line++ {
				statements[line] = Statement{Before: digests[i], Text: digests[i+1], After: digests[i+2]}
			}
		}
	}
	return statements
}
