package source

import (
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strconv"

	"github.com/reconbench/reconbench/internal/lists"
)

// literal returns the text of a string or a number, or nothing.
func literal(e ast.Expr) string {
	l, ok := e.(*ast.BasicLit)
	if !ok {
		return ""
	}
	if l.Kind != token.STRING {
		return l.Value
	}
	text, _ := strconv.Unquote(l.Value)
	return text
}

// firstName returns the leftmost identifier, as cmd in cmd.Flags().
func firstName(e ast.Node) string {
	for node := range ast.Preorder(e) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}

// called returns the receiver or package and the name of a call such as x.F().
func called(node ast.Node) (x ast.Expr, name string) {
	if call, ok := node.(*ast.CallExpr); ok {
		if function, ok := call.Fun.(*ast.SelectorExpr); ok {
			return function.X, function.Sel.Name
		}
	}
	return nil, ""
}

// fields returns the named fields of a struct's literal.
func fields(value *ast.CompositeLit) map[string]ast.Expr {
	named := map[string]ast.Expr{}
	for _, element := range value.Elts {
		if field, ok := element.(*ast.KeyValueExpr); ok {
			named[firstName(field.Key)] = field.Value
		}
	}
	return named
}

// qualified returns the import path and the name of an expression such as ctrl.Options.
func (f *file) qualified(e ast.Node) (importPath, name string) {
	if selector, ok := e.(*ast.SelectorExpr); ok {
		if x, ok := selector.X.(*ast.Ident); ok {
			return f.imports[x.Name], selector.Sel.Name
		}
	}
	return "", ""
}

// resolve returns the declarations in the repository that a name refers to. It does not see local variables.
func (f *file) resolve(e ast.Node) []*decl {
	switch e := e.(type) {
	case *ast.Ident:
		return f.pkg.decls[e.Name]
	case *ast.StarExpr:
		return f.resolve(e.X)
	case *ast.SelectorExpr:
		if x, ok := e.X.(*ast.Ident); ok && f.local[x.Name] != nil {
			return f.local[x.Name].decls[e.Sel.Name]
		}
	}
	return nil
}

// maxDepth ends a walk through declarations that refer to each other.
const maxDepth = 8

// constant returns the value of a literal or of a name for one, or nothing.
func (f *file) constant(e ast.Node) string {
	for range maxDepth {
		if l, ok := e.(*ast.BasicLit); ok {
			return literal(l)
		}
		if name, ok := e.(*ast.Ident); ok && (name.Name == "true" || name.Name == "false") {
			return name.Name
		}
		found := f.resolve(e)
		if len(found) == 0 {
			break
		}
		f, e = found[0].file, found[0].node
	}
	return ""
}

// withImports returns the package, and all of the repository that it imports, directly or not.
func (p *pkg) withImports() []*pkg {
	all := []*pkg{p}
	for i := 0; i < len(all); i++ {
		for _, f := range all[i].files {
			for _, name := range slices.Sorted(maps.Keys(f.local)) {
				all = lists.AppendNew(all, f.local[name])
			}
		}
	}
	return all
}

// reach returns the declarations that roots refer to, directly or not, without entering those to avoid. A method
// counts once its type is reached and its name is used.
func reach(roots []*decl, avoid map[*decl]bool) []*decl {
	var all []*decl
	seen, used, waiting := map[*decl]bool{}, map[string]bool{}, map[string][]*decl{}
	add := func(decls ...*decl) {
		for _, d := range decls {
			if !seen[d] && !avoid[d] {
				seen[d], all = true, append(all, d)
			}
		}
	}
	add(roots...)
	for i := 0; i < len(all); i++ {
		d := all[i]
		if _, isType := d.node.(*ast.TypeSpec); isType {
			for _, method := range d.file.pkg.decls[d.name+"."] {
				if waiting[method.name] = append(waiting[method.name], method); used[method.name] {
					add(method)
				}
			}
		}
		notNames := map[ast.Node]bool{}
		for node := range ast.Preorder(d.node) {
			switch n := node.(type) {
			case *ast.SelectorExpr:
				notNames[n.Sel], used[n.Sel.Name] = true, true
				add(waiting[n.Sel.Name]...)
			case *ast.KeyValueExpr:
				notNames[n.Key] = true
			case *ast.FuncDecl:
				notNames[n.Name] = true
			}
			if !notNames[node] {
				add(d.file.resolve(node)...)
			}
		}
	}
	return all
}
