package source

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
)

// called returns the receiver or package and the name of a call such as x.F().
func called(node ast.Node) (x ast.Expr, name string) {
	if call, ok := node.(*ast.CallExpr); ok {
		if function, ok := call.Fun.(*ast.SelectorExpr); ok {
			return function.X, function.Sel.Name
		}
	}
	return nil, ""
}

// field returns the value of a constant field of a struct's literal, or nothing.
func (t *Tree) field(literal *ast.CompositeLit, name string) string {
	for _, element := range literal.Elts {
		if field, ok := element.(*ast.KeyValueExpr); ok && types.ExprString(field.Key) == name {
			return t.constant(field.Value)
		}
	}
	return ""
}

// constant returns the value of a constant expression, or nothing.
func (t *Tree) constant(e ast.Expr) string {
	value := t.info.Types[e].Value
	if value == nil {
		return ""
	}
	return fmt.Sprint(constant.Val(value))
}

// object returns what a name stands for, or nil.
func (t *Tree) object(e ast.Node) types.Object {
	if selector, ok := e.(*ast.SelectorExpr); ok {
		e = selector.Sel
	}
	name, _ := e.(*ast.Ident)
	return t.info.ObjectOf(name)
}

// qualified returns the import path and the name of an expression such as ctrl.Options.
func (t *Tree) qualified(e ast.Node) (importPath, name string) {
	selector, ok := e.(*ast.SelectorExpr)
	if !ok {
		return "", ""
	}
	if imported, ok := t.object(selector.X).(*types.PkgName); ok {
		importPath = imported.Imported().Path()
	}
	return importPath, selector.Sel.Name
}

// reach returns the declarations that roots name, directly or not, without entering those to avoid.
func (t *Tree) reach(roots []ast.Node, avoid map[ast.Node]bool) (all []ast.Node) {
	seen := map[ast.Node]bool{}
	for next := slices.Clone(roots); len(next) > 0; next = next[1:] {
		if d := next[0]; !seen[d] && !avoid[d] {
			seen[d], all = true, append(all, d)
			for node := range ast.Preorder(d) {
				if name, ok := node.(*ast.Ident); ok && t.decls[t.info.Uses[name]] != nil {
					next = append(next, t.decls[t.info.Uses[name]])
				}
			}
		}
	}
	return all
}
