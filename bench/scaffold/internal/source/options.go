package source

import (
	"go/ast"
	"regexp"
	"slices"
	"strings"
)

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
