package source

import (
	"cmp"
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/lists"
)

// command is one of cobra's.
type command struct {
	name     string
	literal  *ast.CompositeLit
	variable types.Object // that it is assigned to
	decl     ast.Node
	parent   *command
}

func (p *Program) findCommands(decls []ast.Node) {
	var additions []*ast.CallExpr
	for _, d := range decls {
		var variable types.Object
		for node := range ast.Preorder(d) {
			switch n := node.(type) {
			case *ast.AssignStmt:
				variable = p.tree.object(n.Lhs[0])
			case *ast.ValueSpec:
				variable = p.tree.object(n.Names[0])
			case ast.Stmt:
				variable = nil
			case *ast.CompositeLit:
				if importPath, name := p.tree.qualified(n.Type); importPath == "github.com/spf13/cobra" && name == "Command" {
					name, _, _ = strings.Cut(p.tree.field(n, "Use"), " ")
					p.commands = append(p.commands, &command{name: name, literal: n, variable: variable, decl: d})
				}
			case *ast.CallExpr:
				if _, name := called(n); name == "AddCommand" {
					additions = append(additions, n)
				}
			}
		}
	}
	for _, call := range additions {
		parent, _ := called(call)
		for _, arg := range call.Args {
			if child := p.commandAt(arg); child != nil {
				child.parent = cmp.Or(p.commandAt(parent), &command{}) // One that is passed in as an argument is taken for the root.
			}
		}
	}
}

// commandAt returns the command that an expression stands for: a literal, a variable, or a call that makes one.
func (p *Program) commandAt(e ast.Expr) *command {
	switch outer := e.(type) {
	case *ast.UnaryExpr:
		e = outer.X
	case *ast.CallExpr:
		e = outer.Fun
	}
	named := p.tree.object(e)
	found, _ := lists.Find(p.commands, func(c *command) bool {
		return c.literal == e || named != nil && (c.variable == named || c.decl == p.tree.decls[named])
	})
	return found
}

// isChosenBy reports whether some arguments name the command, after those above it. The root needs no name.
func (c *command) isChosenBy(args []string) bool {
	i := slices.Index(args, c.name)
	return c.parent == nil || i >= 0 && c.parent.isChosenBy(args[:i])
}

// IsSubcommand reports whether the program has a subcommand of this name.
func (p *Program) IsSubcommand(word string) bool {
	return slices.ContainsFunc(p.commands, func(c *command) bool { return c.parent != nil && c.name == word })
}

// Type is the type of a flag.
type Type string

// The types that matter here. Any other is empty.
const (
	String Type = "String"
	Bool   Type = "Bool"
	Int    Type = "Int"
)

// Flag is a flag of the packages flag or pflag.
type Flag struct {
	Type    Type
	Default string // if it is a constant
}

var definesFlag = regexp.MustCompile(`^(String|Bool|Int|Uint)(?:16|32|64)?(Var)?(P)?$`)

// Flags returns the flags that the repository's code defines for the command which these arguments run.
func (p *Program) Flags(args []string) map[string]Flag {
	chosen := lists.Filter(p.commands, func(c *command) bool { return c.isChosenBy(args) })
	// foreign has the declarations that hold only commands which have no part in that.
	foreign, flags := map[ast.Node]bool{}, map[string]Flag{}
	for _, c := range p.commands {
		foreign[c.decl] = !slices.ContainsFunc(chosen, func(own *command) bool { return own.decl == c.decl })
	}
	for _, d := range p.tree.reach(p.roots, foreign) {
		for node := range ast.Preorder(d) {
			set, function := called(node)
			match := definesFlag.FindStringSubmatch(function)
			if match == nil || !p.serves(set, chosen, args) {
				continue
			}
			args := node.(*ast.CallExpr).Args
			if match[2] != "" && len(args) > 0 {
				args = args[1:]
			}
			// The name, a shorthand, the default and the usage.
			if len(args) != 3+len(match[3]) {
				continue
			}
			if name := p.tree.constant(args[0]); name != "" {
				flags[name] = Flag{Type: Type(strings.Replace(match[1], "Uint", "Int", 1)), Default: p.tree.constant(args[len(args)-2])}
			}
		}
	}
	return flags
}

// serves reports whether a flag set can be that of the command which the arguments name last, or one that it inherits.
func (p *Program) serves(set ast.Expr, chosen []*command, args []string) bool {
	x, method := called(set)
	owner := p.commandAt(x)
	byPlace := func(a, b *command) int { return slices.Index(args, a.name) - slices.Index(args, b.name) }
	return owner == nil || slices.Contains(chosen, owner) && (method == "PersistentFlags" || owner == slices.MaxFunc(chosen, byPlace))
}
