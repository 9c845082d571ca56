package main

import (
	"bytes"
	"fmt"
	"go/constant"
	"go/format"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// declarations returns a Go file that declares a package's exported names, and the unexported types that they lead to.
func declarations(pkg *types.Package) ([]byte, error) {
	p := &printer{pkg: pkg, imports: map[string]string{}}
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); object.Exported() {
			p.objects = append(p.objects, object)
		}
	}
	var body strings.Builder
	for i := 0; i < len(p.objects); i++ { // the list grows meanwhile
		body.WriteString("\n" + p.declaration(p.objects[i]) + "\n")
	}
	var file bytes.Buffer
	fmt.Fprintf(&file, "package %s\n\n", pkg.Name())
	for _, name := range slices.Sorted(maps.Keys(p.imports)) {
		fmt.Fprintf(&file, "import %s %q\n", name, p.imports[name])
	}
	file.WriteString(body.String())
	return format.Source(file.Bytes())
}

type printer struct {
	pkg     *types.Package
	imports map[string]string // paths by name
	objects []types.Object    // to declare
}

func (p *printer) declaration(object types.Object) string {
	switch object := object.(type) {
	case *types.Const:
		if basic, ok := object.Type().(*types.Basic); ok && basic.Info()&types.IsUntyped != 0 {
			return fmt.Sprintf("const %s = %s", object.Name(), literal(object))
		}
		return fmt.Sprintf("const %s %s = %s", object.Name(), p.typeString(object.Type()), literal(object))
	case *types.Func:
		if object.Signature().TypeParams().Len() > 0 {
			return "func " + p.signature(object) + " {}" // a generic function must have a body
		}
		return "func " + p.signature(object)
	case *types.TypeName:
		if alias, ok := object.Type().(*types.Alias); ok {
			return fmt.Sprintf("type %s = %s", p.typeString(alias), p.typeString(alias.Rhs()))
		}
		return p.definedType(object.Type().(*types.Named))
	default:
		return fmt.Sprintf("var %s %s", object.Name(), p.typeString(object.Type()))
	}
}

// literal keeps a constant's exact value and its kind.
func literal(c *types.Const) string {
	value := c.Val()
	switch {
	case c.Type() == types.Typ[types.UntypedRune]:
		code, _ := constant.Int64Val(value)
		return fmt.Sprintf("%q", rune(code))
	case value.Kind() == constant.Float:
		return fmt.Sprintf("%s.0 / %s", constant.Num(value).ExactString(), constant.Denom(value).ExactString())
	default:
		return value.ExactString()
	}
}

func (p *printer) definedType(t *types.Named) string {
	text := "type " + p.typeString(t) + " "
	if fields, ok := t.Underlying().(*types.Struct); ok {
		text += p.structType(fields)
	} else {
		text += p.typeString(t.Underlying())
	}
	for method := range t.Methods() {
		if method.Exported() {
			text += fmt.Sprintf("\nfunc (%s) %s", p.typeString(method.Signature().Recv().Type()), p.signature(method))
		}
	}
	return text
}

// structType leaves out private fields, except for what shows of them: whether the struct can be compared.
func (p *printer) structType(t *types.Struct) string {
	var lines []string
	canCompare := true
	for field := range t.Fields() {
		switch {
		case field.Embedded():
			lines = append(lines, p.typeString(field.Type()))
		case field.Exported():
			lines = append(lines, field.Name()+" "+p.typeString(field.Type()))
		case !types.Comparable(field.Type()):
			canCompare = false
		}
	}
	if !canCompare {
		lines = append(lines, "_ func() // not comparable")
	}
	return "struct {\n" + strings.Join(lines, "\n") + "\n}"
}

func (p *printer) signature(f *types.Func) string {
	return f.Name() + strings.TrimPrefix(p.typeString(f.Type()), "func")
}

// typeString also queues the package's unexported types that t names.
func (p *printer) typeString(t types.Type) string {
	const own = "\x00"
	parts := strings.Split(types.TypeString(t, func(pkg *types.Package) string {
		if pkg == p.pkg {
			return own
		}
		return p.importName(pkg)
	}), own+".")
	for _, part := range parts[1:] {
		if object := p.pkg.Scope().Lookup(identifier.FindString(part)); object != nil && !slices.Contains(p.objects, object) {
			p.objects = append(p.objects, object)
		}
	}
	return strings.Join(parts, "")
}

var identifier = regexp.MustCompile(`^[\pL\pN_]+`)

func (p *printer) importName(pkg *types.Package) string {
	name := pkg.Name()
	for p.pkg.Scope().Lookup(name) != nil || p.imports[name] != "" && p.imports[name] != pkg.Path() {
		name += "_"
	}
	p.imports[name] = pkg.Path()
	return name
}
