// Package reach says which statements of a subject's own module ran, and what stands in the way of the others.
//
// [Load] parses the program, and [Program.Add] takes Go's coverage profiles of it. [Changes] compares two programs
// statement by statement, so that comments, formatting and moved functions are no change. [Program.Guards] reads from
// the syntax alone which fields and constants decide whether a statement runs.
package reach

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"os"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/cover"
)

// File is a source file of the program.
type File struct {
	// Name is as a profile has it: the package's import path and the file. Shown starts at the module's folder.
	Name, Shown, Path string
}

// Program is the parsed source, without its generated files.
type Program struct {
	statements []*Statement
	// functions is by package, receiver and name, and named by the bare name, which is all that a call's syntax gives.
	functions map[string]*function
	named     map[string][]*function
	callers   map[string][]*Statement
	// values holds the constants and variables of the packages, and jsonNames the keys of struct fields.
	values    map[string][]ast.Expr
	jsonNames map[string][]string
	// setters has the statements that write a field or an entry of a map, by the name of the field or the key.
	setters map[string][]*Statement
	// imports are the names under which packages are imported.
	imports map[string]bool

	own      map[string]bool
	profiles map[string]*cover.Profile
}

type function struct {
	name       string
	statements []*Statement
}

// Statement is one without the statements inside it: of an if, only its condition.
type Statement struct {
	File File
	Line int
	// Text is its first line.
	Text string

	node     ast.Stmt
	function *function
	// outer holds it, and earlier is the one before it in the same block.
	outer, earlier *Statement
	// tokens tell it from another, and at is a position inside the block that counts its runs.
	tokens string
	at     token.Position
}

// Place is file:line.
func (s *Statement) Place() string { return s.File.Shown + ":" + strconv.Itoa(s.Line) }

// Load parses the files of a program that has been built.
func Load(files []File) (*Program, error) {
	p := &Program{
		functions: map[string]*function{}, named: map[string][]*function{}, callers: map[string][]*Statement{}, values: map[string][]ast.Expr{},
		jsonNames: map[string][]string{}, setters: map[string][]*Statement{}, imports: map[string]bool{},
		own: map[string]bool{}, profiles: map[string]*cover.Profile{},
	}
	for _, file := range files {
		text, err := os.ReadFile(file.Path)
		if err != nil {
			return nil, fmt.Errorf("reading the subject's source: %w", err)
		}
		positions := token.NewFileSet()
		syntax, err := parser.ParseFile(positions, file.Shown, text, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, fmt.Errorf("reading the subject's source: %w", err)
		}
		if p.own[file.Name] = !ast.IsGenerated(syntax); p.own[file.Name] {
			(&fileReader{Program: p, file: file, text: text, positions: positions.File(syntax.Pos())}).read(syntax)
		}
	}
	return p, nil
}

type fileReader struct {
	*Program
	file      File
	text      []byte
	positions *token.File
	found     []*Statement
}

func (r *fileReader) read(syntax *ast.File) {
	for _, imported := range syntax.Imports {
		r.imports[cmp.Or(imported.Name, ast.NewIdent(path.Base(strings.Trim(imported.Path.Value, `"`)))).Name] = true
	}
	for _, declaration := range syntax.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			name := d.Name.Name
			if d.Recv != nil && len(d.Recv.List) > 0 {
				name = strings.TrimPrefix(types.ExprString(d.Recv.List[0].Type), "*") + "." + name
			}
			r.walk(d, r.function(name, d.Name.Name), nil)
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				if v, ok := spec.(*ast.ValueSpec); ok {
					for i, value := range v.Values[:min(len(v.Values), len(v.Names))] {
						r.values[v.Names[i].Name] = append(r.values[v.Names[i].Name], value)
						r.walk(value, r.function(v.Names[i].Name, v.Names[i].Name), nil)
					}
				}
			}
		}
	}
	for node := range ast.Preorder(syntax) {
		if f, ok := node.(*ast.Field); ok && f.Tag != nil && len(f.Names) == 1 {
			key, _, _ := strings.Cut(reflect.StructTag(strings.Trim(f.Tag.Value, "`")).Get("json"), ",")
			if name := f.Names[0].Name; key != "" && !slices.Contains(r.jsonNames[name], key) {
				r.jsonNames[name] = append(r.jsonNames[name], key)
			}
		}
	}
	r.assignTokens()
	r.statements = append(r.statements, r.found...)
}

func (r *fileReader) function(name, bare string) *function {
	key := path.Dir(r.file.Name) + "." + name
	if r.functions[key] == nil {
		r.functions[key] = &function{name: name}
		r.named[bare] = append(r.named[bare], r.functions[key])
	}
	return r.functions[key]
}

// walk finds the statements directly inside a node, and the calls beside them.
func (r *fileReader) walk(root ast.Node, in *function, outer *Statement) {
	blocks := inspectHead(root, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok && outer != nil {
			r.callers[lastName(call.Fun)] = append(r.callers[lastName(call.Fun)], outer)
		}
		return true
	})
	for _, block := range blocks {
		var earlier *Statement
		for _, node := range block {
			earlier = r.add(node, in, outer, earlier)
		}
	}
}

// inspectHead visits the nodes of a statement, but for the statements inside it, which it returns block by block.
func inspectHead(root ast.Node, visit func(ast.Node) bool) (blocks [][]ast.Stmt) {
	_, body := caseOf(root)
	ast.Inspect(root, func(node ast.Node) bool {
		switch n := node.(type) {
		case nil:
			return false
		case *ast.BlockStmt:
			blocks = append(blocks, n.List)
			return false
		case ast.Stmt:
			if outer, ok := root.(*ast.IfStmt); ok && n == outer.Else {
				blocks = append(blocks, []ast.Stmt{n})
				return false
			}
			if slices.Contains(body, n) {
				return false
			}
		}
		return visit(node)
	})
	return append(blocks, body)
}

func (r *fileReader) add(node ast.Stmt, in *function, outer, earlier *Statement) *Statement {
	at := node.Pos()
	if colon, body := caseOf(node); len(body) > 0 {
		at = body[0].Pos()
	} else if colon.IsValid() {
		at = colon + 1
	}
	line, _, _ := strings.Cut(string(r.text[r.positions.Offset(node.Pos()):r.positions.Offset(node.End())]), "\n")
	s := &Statement{
		File: r.file, Line: r.positions.PositionFor(node.Pos(), false).Line, Text: strings.TrimSpace(line),
		node: node, function: in, outer: outer, earlier: earlier, at: r.positions.PositionFor(at, false),
	}
	r.found, in.statements = append(r.found, s), append(in.statements, s)
	if assignment, ok := node.(*ast.AssignStmt); ok {
		switch target := assignment.Lhs[0].(type) {
		case *ast.IndexExpr:
			r.setters[lastName(target.Index)] = append(r.setters[lastName(target.Index)], s)
		case *ast.SelectorExpr:
			r.setters[target.Sel.Name] = append(r.setters[target.Sel.Name], s)
		}
	}
	r.walk(node, in, s)
	return s
}

// caseOf returns the colon and the statements of a case, and of anything else none.
func caseOf(node ast.Node) (token.Pos, []ast.Stmt) {
	switch n := node.(type) {
	case *ast.CaseClause:
		return n.Colon, n.Body
	case *ast.CommClause:
		return n.Colon, n.Body
	}
	return token.NoPos, nil
}

func (s *Statement) isCase() bool {
	colon, _ := caseOf(s.node)
	return colon.IsValid()
}

// assignTokens gives each token to the innermost statement around it. Commas and semicolons follow the formatting.
func (r *fileReader) assignTokens() {
	var offsets []int
	var texts []string
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(r.text))
	s.Init(file, r.text, nil, 0)
	for at, kind, text := s.Scan(); kind != token.EOF; at, kind, text = s.Scan() {
		if kind != token.COMMA && kind != token.SEMICOLON {
			offsets, texts = append(offsets, file.Offset(at)), append(texts, kind.String()+text)
		}
	}
	taken := make([]bool, len(offsets))
	for _, statement := range slices.Backward(r.found) {
		var own []string
		first, _ := slices.BinarySearch(offsets, r.positions.Offset(statement.node.Pos()))
		for i := first; i < len(offsets) && offsets[i] < r.positions.Offset(statement.node.End()); i++ {
			if !taken[i] {
				own, taken[i] = append(own, texts[i]), true
			}
		}
		statement.tokens = strings.Join(own, " ")
	}
}

func lastName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	case *ast.IndexExpr:
		return lastName(e.X)
	}
	return ""
}
