package source

import (
	"cmp"
	"go/ast"
	"regexp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/lists"
)

// command is one of cobra's.
type command struct {
	name     string
	variable string // that it is assigned to
	literal  *ast.CompositeLit
	run      ast.Expr
	decl     *decl
	parent   *command
}

func commandsOf(decls []*decl) []*command {
	var all []*command
	for _, d := range decls {
		ast.PreorderStack(d.node, nil, func(node ast.Node, above []ast.Node) bool {
			if value, ok := node.(*ast.CompositeLit); ok {
				if importPath, name := d.file.qualified(value.Type); importPath == "github.com/spf13/cobra" && name == "Command" {
					all = append(all, newCommand(d, value, above))
				}
			}
			return true
		})
	}
	for _, d := range decls {
		for node := range ast.Preorder(d.node) {
			x, name := called(node)
			if name != "AddCommand" {
				continue
			}
			for _, arg := range node.(*ast.CallExpr).Args {
				if child := commandAt(all, d, arg); child != nil {
					// A parent that is passed in as an argument is taken for the root.
					if child.parent = commandAt(all, d, x); child.parent == nil {
						child.parent = &command{}
					}
				}
			}
		}
	}
	return all
}

func newCommand(d *decl, value *ast.CompositeLit, above []ast.Node) *command {
	given := fields(value)
	c := &command{literal: value, decl: d, run: cmp.Or(given["RunE"], given["Run"])}
	c.name, _, _ = strings.Cut(d.file.constant(given["Use"]), " ")
	if len(above) >= 2 {
		switch statement := above[len(above)-2].(type) {
		case *ast.AssignStmt:
			c.variable = firstName(statement.Lhs[0])
		case *ast.ValueSpec:
			c.variable = statement.Names[0].Name
		}
	}
	return c
}

// commandAt returns the command that an expression in d stands for: a literal, a variable, or a call that makes one.
func commandAt(all []*command, d *decl, e ast.Expr) *command {
	switch outer := e.(type) {
	case *ast.UnaryExpr:
		e = outer.X
	case *ast.CallExpr:
		e = outer.Fun
	}
	name, _ := e.(*ast.Ident)
	found, ok := lists.Find(all, func(c *command) bool { return c.literal == e || c.decl == d && name != nil && c.variable == name.Name })
	if !ok {
		found, _ = lists.Find(all, func(c *command) bool { return slices.Contains(d.file.resolve(e), c.decl) })
	}
	return found
}

// lineage returns the command and those above it, from the root down.
func (c *command) lineage() []*command {
	var all []*command
	for ; c != nil && !slices.Contains(all, c); c = c.parent {
		all = slices.Insert(all, 0, c)
	}
	return all
}

func (c *command) words() []string {
	return lists.Map(c.lineage()[1:], func(above *command) string { return above.name })
}

// foreignTo returns the declarations that hold only commands which have no part in running c.
func (p *Program) foreignTo(c *command) map[*decl]bool {
	foreign := map[*decl]bool{}
	for _, other := range p.commands {
		foreign[other.decl] = other.parent != nil
	}
	for _, own := range c.lineage() {
		delete(foreign, own.decl)
	}
	return foreign
}

// Subcommand returns the words that choose the command which runs the controllers, if it is not the root.
func (p *Program) Subcommand() []string {
	var best *command
	style := NoController
	for _, c := range p.commands {
		if c.run == nil {
			continue
		}
		// The whole function also makes the options whose methods run, but may hold other commands too.
		start := c.decl
		if slices.ContainsFunc(p.commands, func(other *command) bool { return other != c && other.decl == c.decl }) {
			start = &decl{file: c.decl.file, node: c.run}
		}
		if s := styleOf(reach([]*decl{start}, p.foreignTo(c))); s > style || s == style && s != NoController && slices.Contains(best.words(), "webhook") {
			best, style = c, s
		}
	}
	if best == nil {
		return nil
	}
	return best.words()
}

// IsSubcommand reports whether the program has a subcommand of this name.
func (p *Program) IsSubcommand(word string) bool {
	return slices.ContainsFunc(p.commands, func(c *command) bool { return c.parent != nil && c.name == word })
}

// commandFor returns the deepest command that the arguments name, or nil in a program that has none.
func (p *Program) commandFor(args []string) (found *command) {
	for _, c := range p.commands {
		named := !slices.ContainsFunc(c.words(), func(word string) bool { return !slices.Contains(args, word) })
		if named && (found == nil || len(c.words()) > len(found.words())) {
			found = c
		}
	}
	return found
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
	running := p.commandFor(args)
	flags := map[string]Flag{}
	for _, d := range reach(p.roots, p.foreignTo(running)) {
		for node := range ast.Preorder(d.node) {
			set, function := called(node)
			match := definesFlag.FindStringSubmatch(function)
			if match == nil || !p.serves(d, set, running) {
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
			if name := d.file.constant(args[0]); name != "" {
				flags[name] = Flag{Type: Type(strings.Replace(match[1], "Uint", "Int", 1)), Default: d.file.constant(args[len(args)-2])}
			}
		}
	}
	return flags
}

// serves reports whether a flag set can be that of the running command.
func (p *Program) serves(d *decl, set ast.Expr, running *command) bool {
	x, method := called(set)
	if x == nil {
		return true
	}
	owner := commandAt(p.commands, d, x)
	return owner == nil || owner == running || method == "PersistentFlags" && slices.Contains(running.lineage(), owner)
}
