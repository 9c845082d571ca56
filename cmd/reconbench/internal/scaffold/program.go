package scaffold

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// program is what a main package's source says of how to run it.
type program struct {
	dir string
	// flags gives each flag's type as the function that defines it spells it: String, Bool or Int.
	flags         map[string]string
	texts         map[string]bool // its string literals
	webhookPort   int             // if the source fixes one
	calls         map[string]bool // the names that it selects, such as NewManager
	secureMetrics bool            // the source fixes HTTPS
	hasMain       bool
}

// findProgram takes the first main package in the usual places that makes a manager, or else the first of all.
func findProgram(root string) (*program, error) {
	var first *program
	others, _ := fs.Glob(os.DirFS(root), "cmd/*")
	for _, dir := range slices.Concat([]string{"cmd", ".", "cmd/manager"}, others) {
		p, err := readProgram(root, dir)
		switch {
		case err != nil:
			return nil, err
		case p.hasMain && p.calls["NewManager"]:
			return p, nil
		case p.hasMain && first == nil:
			first = p
		}
	}
	if first == nil {
		return nil, fmt.Errorf("found %s, but no Go main package in cmd, in a folder of cmd or at the project's root: "+
			"for any other program, write a subject file", filepath.Join(root, CRDDir))
	}
	return first, nil
}

func readProgram(root, dir string) (*program, error) {
	p := &program{dir: dir, flags: map[string]string{}, texts: map[string]bool{}, calls: map[string]bool{}}
	names, _ := fs.Glob(os.DirFS(root), path.Join(dir, "*.go"))
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, name), nil, parser.SkipObjectResolution)
		if file == nil || file.Name.Name != "main" {
			continue
		}
		if err != nil {
			return nil, err
		}
		for node := range ast.Preorder(file) {
			switch n := node.(type) {
			case *ast.FuncDecl:
				p.hasMain = p.hasMain || n.Name.Name == "main" && n.Recv == nil
			case *ast.BasicLit:
				p.texts[literal(n, token.STRING)] = true
			case *ast.SelectorExpr:
				p.calls[n.Sel.Name] = true
			case *ast.KeyValueExpr:
				p.secureMetrics = p.secureMetrics || fmt.Sprint(n.Key) == "SecureServing" && fmt.Sprint(n.Value) == "true"
			case *ast.CallExpr:
				p.readFlag(n)
			case *ast.CompositeLit:
				p.readPort(n)
			}
		}
	}
	return p, nil
}

var definesFlag = regexp.MustCompile(`^(String|Bool|Int|Uint)(?:16|32|64)?(Var)?P?$`)

// readFlag knows the calls of flag and pflag, on the package or on a flag set.
func (p *program) readFlag(call *ast.CallExpr) {
	function, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || len(call.Args) < 3 {
		return
	}
	if match := definesFlag.FindStringSubmatch(function.Sel.Name); match != nil {
		name := call.Args[0]
		if match[2] != "" {
			name = call.Args[1]
		}
		p.flags[literal(name, token.STRING)] = strings.Replace(match[1], "Uint", "Int", 1)
	}
}

// readPort finds the Port of webhook.Options, or of the manager's Options in older projects.
func (p *program) readPort(value *ast.CompositeLit) {
	if t, ok := value.Type.(*ast.SelectorExpr); !ok || t.Sel.Name != "Options" || !webhookOwner.MatchString(fmt.Sprint(t.X)) {
		return
	}
	for _, element := range value.Elts {
		if field, ok := element.(*ast.KeyValueExpr); ok && fmt.Sprint(field.Key) == "Port" {
			p.webhookPort, _ = strconv.Atoi(literal(field.Value, token.INT))
		}
	}
}

var webhookOwner = regexp.MustCompile(`(?i)webhook|ctrl|manager|controllerruntime`)

func literal(e ast.Expr, kind token.Token) string {
	if l, ok := e.(*ast.BasicLit); ok && l.Kind == kind {
		return strings.Trim(l.Value, "\"`")
	}
	return ""
}
