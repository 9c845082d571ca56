package reach

import (
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/internal/lists"
)

// Guards is what the code around a statement reads.
type Guards struct {
	// Fields weighs chains of selectors by their JSON names in lower case, such as "spec.tls.secretname".
	Fields map[string]float64
	// Constants are the strings and whole numbers that decide a condition, nearest first.
	Constants []any
	// Place is the statement's file and function, which may say what kind of object it is for.
	Place string
}

// The weights of what a statement reads itself, of the conditions around it, and of those that return before it.
const (
	ownWeight, outerWeight, earlierWeight = 3.0, 4.0, 1.0
	// nearWeight is the least at which a condition's constants are likely to be values for the guarding fields.
	nearWeight = 2.0
	// leastWeight ends the way through callers, helpers and variables, each of which halves a weight.
	leastWeight = 0.4
	// mostAlike is how many functions of one name, or callers of one, are followed. More tell nothing.
	mostAlike = 4
	// longestHelper is the most statements of a function that a condition calls for its answer.
	longestHelper = 25
)

// Guards follows variables to their values, calls into small functions, and the function to its callers.
func (p *Program) Guards(s *Statement) Guards {
	g := &guardReader{Program: p, Guards: Guards{Fields: map[string]float64{}, Place: s.File.Shown + " " + s.function.name}, seen: map[ast.Node]float64{}}
	g.around(s, 1)
	return g.Guards
}

type guardReader struct {
	*Program
	Guards
	seen map[ast.Node]float64
}

func (g *guardReader) around(s *Statement, share float64) {
	if share*outerWeight < leastWeight {
		return
	}
	g.read(s.node, s.function, share*ownWeight)
	for outer := s.outer; outer != nil; outer = outer.outer {
		g.read(outer.node, s.function, share*outerWeight)
	}
	for level := s; level != nil; level = level.outer {
		for earlier := level.earlier; earlier != nil; earlier = earlier.earlier {
			if leaves(earlier.node) {
				g.read(earlier.node, s.function, share*earlierWeight)
			}
		}
	}
	if callers := g.callers[s.function.name[strings.LastIndex(s.function.name, ".")+1:]]; len(callers) <= 2*mostAlike {
		for _, caller := range lists.First(callers, mostAlike) {
			g.around(caller, share/2)
		}
	}
}

// leaves reports whether a statement is an if that ends in a return or a branch.
func leaves(node ast.Stmt) bool {
	condition, ok := node.(*ast.IfStmt)
	if !ok || len(condition.Body.List) == 0 {
		return false
	}
	switch condition.Body.List[len(condition.Body.List)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	}
	return false
}

func (g *guardReader) read(root ast.Node, in *function, weight float64) {
	if weight < leastWeight || g.seen[root] >= weight {
		return
	}
	g.seen[root] = weight
	// Of a.b.c, only the whole is read.
	inner := map[ast.Node]bool{}
	decidesUntil := token.NoPos
	inspectHead(root, func(node ast.Node) bool {
		if decides(root, node) && weight >= nearWeight {
			decidesUntil = max(decidesUntil, node.End())
		}
		switch n := node.(type) {
		case *ast.KeyValueExpr:
			return weight >= ownWeight // A variable's whole literal says little of the one field that is read.
		case *ast.BasicLit:
			g.constant(n, n.Pos() < decidesUntil)
		case *ast.SelectorExpr:
			inner[n.X] = true
			for _, chain := range g.chains(n, in, 0) {
				if !inner[n] {
					g.Fields[chain] = max(g.Fields[chain], weight)
				}
			}
			if g.jsonNames[n.Sel.Name] == nil && !inner[n] {
				g.written(n.Sel.Name, weight)
			}
		case *ast.Ident:
			g.follow(n.Name, in, weight, n.Pos() < decidesUntil)
		}
		return true
	})
}

// decides reports whether a part of a statement is a condition, a case or a comparison.
func decides(statement, part ast.Node) bool {
	if condition, ok := statement.(*ast.IfStmt); ok && part == condition.Cond {
		return true
	}
	comparison, ok := part.(*ast.BinaryExpr)
	_, isCase := part.(*ast.CaseClause)
	return isCase || ok && comparison.Op.Precedence() == token.EQL.Precedence()
}

// written reads the few places that write a field or a key, since that is how a value gets from a spec into a child.
func (g *guardReader) written(name string, weight float64) {
	if setters := g.setters[name]; len(setters) <= mostAlike {
		for _, setter := range setters {
			g.around(setter, weight/outerWeight*2/3)
		}
	}
}

// follow reads what a name stands for. An error has been given by every call, and so leads nowhere.
func (g *guardReader) follow(name string, in *function, weight float64, decides bool) {
	if name == "err" || name == "ctx" || name == "_" {
		return
	}
	for _, value := range in.valuesOf(name) {
		g.read(value, in, weight*3/4)
	}
	for _, value := range g.values[name] {
		if text, ok := value.(*ast.BasicLit); ok {
			g.constant(text, decides)
			g.written(name, weight)
		}
	}
	if helpers := g.named[name]; len(helpers) <= mostAlike {
		for _, helper := range helpers {
			if len(helper.statements) <= longestHelper {
				for _, s := range helper.statements {
					g.read(s.node, helper, weight/2)
				}
			}
		}
	}
}

// constant passes over what decides nothing, unless it may be the key of a label or an annotation.
func (g *guardReader) constant(literal *ast.BasicLit, decides bool) {
	if value := constantOf(literal); value != nil && (decides || strings.Contains(literal.Value, "/")) {
		g.Constants = lists.AppendNew(g.Constants, value)
	}
}

// constantOf leaves out sentences and formats, which no field is compared with.
func constantOf(literal *ast.BasicLit) any {
	if number, err := strconv.ParseInt(literal.Value, 0, 32); err == nil && literal.Kind == token.INT {
		return number
	}
	if text, err := strconv.Unquote(literal.Value); err == nil && text != "" && len(text) < 100 && !strings.ContainsAny(text, " %\n") {
		return text
	}
	return nil
}

// Texts returns the strings of the program's constants and statements.
func (p *Program) Texts() []string {
	texts := map[string]bool{}
	note := func(node ast.Node) bool {
		if literal, ok := node.(*ast.BasicLit); ok {
			if text, ok := constantOf(literal).(string); ok {
				texts[text] = true
			}
		}
		return true
	}
	for _, s := range p.statements {
		inspectHead(s.node, note)
	}
	for _, value := range slices.Concat(slices.Collect(maps.Values(p.values))...) {
		inspectHead(value, note)
	}
	return slices.Sorted(maps.Keys(texts))
}

// chains gives the ways to spell an expression as JSON keys, from as far up as the function's variables show.
func (g *guardReader) chains(e ast.Expr, in *function, depth int) (found []string) {
	const deepest = 3
	switch e := e.(type) {
	case *ast.SelectorExpr:
		if name, ok := e.X.(*ast.Ident); ok && g.imports[name.Name] && len(in.valuesOf(name.Name)) == 0 {
			return nil
		}
		keys := g.jsonNames[e.Sel.Name]
		if len(keys) == 0 {
			keys = []string{strings.TrimPrefix(e.Sel.Name, "Get")}
		}
		above := g.chains(e.X, in, depth)
		for _, key := range keys {
			if len(above) == 0 {
				found = append(found, strings.ToLower(key))
			}
			for _, chain := range above {
				found = append(found, chain+"."+strings.ToLower(key))
			}
		}
	case *ast.Ident:
		if values := in.valuesOf(e.Name); len(values) > 0 && depth < deepest {
			return g.chains(values[0], in, depth+1)
		}
	case *ast.IndexExpr:
		return g.chains(e.X, in, depth)
	case *ast.StarExpr:
		return g.chains(e.X, in, depth)
	case *ast.UnaryExpr:
		return g.chains(e.X, in, depth)
	case *ast.ParenExpr:
		return g.chains(e.X, in, depth)
	}
	return found
}

// valuesOf returns the first expressions that the function assigns to a variable, or ranges it over.
func (f *function) valuesOf(name string) (values []ast.Expr) {
	isIt := func(e ast.Expr) bool { variable, ok := e.(*ast.Ident); return ok && variable.Name == name }
	for _, s := range f.statements {
		node := s.node
		if condition, ok := node.(*ast.IfStmt); ok {
			node = condition.Init
		}
		switch n := node.(type) {
		case *ast.AssignStmt:
			if i := slices.IndexFunc(n.Lhs, isIt); i >= 0 {
				values = append(values, n.Rhs[min(i, len(n.Rhs)-1)])
			}
		case *ast.RangeStmt:
			if isIt(n.Key) || isIt(n.Value) {
				values = append(values, n.X)
			}
		}
	}
	return lists.First(values, mostAlike)
}
