package source

import (
	"go/ast"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// Type is the type of a flag or of a key in a config file.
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

// Key is a field of a config file.
type Key struct {
	Path []string
	Type Type
}

// ConfigKeys returns the keys of a config file with this apiVersion and kind, if the repository declares its struct.
func (p *Program) ConfigKeys(apiVersion, kind string) []Key {
	for _, imported := range p.packages {
		if found := imported.decls[kind]; len(found) > 0 && path.Base(imported.dir) == path.Base(apiVersion) {
			return keysOf(found[0], nil, 0)
		}
	}
	return nil
}

func keysOf(d *decl, prefix []string, depth int) (keys []Key) {
	t, ok := d.node.(*ast.TypeSpec)
	if !ok || depth > maxDepth {
		return nil
	}
	s, ok := t.Type.(*ast.StructType)
	if !ok {
		return nil
	}
	for _, field := range s.Fields.List {
		var name string
		if field.Tag != nil {
			name, _, _ = strings.Cut(reflect.StructTag(literal(field.Tag)).Get("json"), ",")
		}
		keyPath := prefix
		if name == "-" || name == "" && len(field.Names) > 0 {
			continue
		} else if name != "" {
			keyPath = append(slices.Clone(prefix), name)
		}
		if inner := d.file.resolve(field.Type); len(inner) > 0 {
			keys = append(keys, keysOf(inner[0], keyPath, depth+1)...)
		} else if t := typeOf(field.Type); t != "" && name != "" {
			keys = append(keys, Key{Path: keyPath, Type: t})
		}
	}
	return keys
}

func typeOf(e ast.Expr) Type {
	if pointer, ok := e.(*ast.StarExpr); ok {
		e = pointer.X
	}
	if name, ok := e.(*ast.Ident); ok {
		return map[string]Type{"string": String, "bool": Bool, "int": Int, "int32": Int, "int64": Int}[name.Name]
	}
	return ""
}
