package source

import (
	"fmt"
	"go/ast"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const controllerRuntime = "sigs.k8s.io/controller-runtime"

// Style says how a program runs its controllers. A higher one is likelier to be the operator.
type Style int

// The styles.
const (
	NoController Style = iota
	Informers          // client-go's informers and work queues
	Manager            // controller-runtime
)

// Program is a main package, with what it imports from its repository.
type Program struct {
	// Dir is its folder, and ModuleDir that of its module, whose path is Module.
	Dir, ModuleDir, Module string
	// ModuleDirs has every module of the repository that it uses.
	ModuleDirs map[string]bool
	Style      Style

	// Texts has its string literals, Names the names after a dot, such as AddReadyzCheck, and Imports the import paths.
	Texts, Names, Imports map[string]bool
	// Variables has the environment variables that it reads by a constant name.
	Variables map[string]bool
	// Kinds has the API types that the repository declares for it.
	Kinds map[string]bool
	// Watched gives the import path of each kind that it watches. Informers has the resources, in lower case, whose
	// generated informers it uses.
	Watched   map[string]string
	Informers map[string]bool

	// These are set if the source fixes them.
	WebhookPort   int
	SecureMetrics bool

	roots    []*decl
	commands []*command
}

// Program reads the main package in a folder.
func (t *Tree) Program(dir string) (*Program, error) {
	main := t.load(dir)
	if main.name != "main" {
		return nil, fmt.Errorf("%s holds no Go main package", dir)
	}
	if main.err != nil {
		return nil, main.err
	}
	p := &Program{
		Dir: dir, ModuleDir: t.moduleOf(dir), Module: t.modules[t.moduleOf(dir)], ModuleDirs: map[string]bool{},
		Texts: map[string]bool{}, Names: map[string]bool{}, Imports: map[string]bool{}, Kinds: map[string]bool{},
		Watched: map[string]string{}, Informers: map[string]bool{}, Variables: map[string]bool{},
		roots: slices.Clone(main.decls["main"]),
	}
	for _, imported := range main.withImports() {
		p.ModuleDirs[t.moduleOf(imported.dir)] = true
		p.roots = append(p.roots, imported.initializers()...)
		for _, f := range imported.files {
			p.readFile(f)
		}
	}
	reached := reach(p.roots, nil)
	p.Style, p.commands = styleOf(reached), commandsOf(reached)
	for _, d := range reached {
		p.readOptions(d)
	}
	return p, nil
}

// initializers returns what runs when the package is imported.
func (p *pkg) initializers() []*decl {
	all := slices.Clone(p.decls["init"])
	for _, name := range slices.Sorted(maps.Keys(p.decls)) {
		for _, d := range p.decls[name] {
			if _, isCall := d.node.(*ast.CallExpr); isCall {
				all = append(all, d)
			}
		}
	}
	return all
}

var (
	watches    = regexp.MustCompile(`^(For|Owns|Watch|Watches|WatchesMetadata|WatchesRawSource|IndexField)$`)
	apiVersion = regexp.MustCompile(`^V\d+((alpha|beta)\d+)?$`)
)

func (p *Program) readFile(f *file) {
	for _, importPath := range f.imports {
		p.Imports[importPath] = true
	}
	for node := range ast.Preorder(f.syntax) {
		switch n := node.(type) {
		case *ast.BasicLit:
			p.Texts[literal(n)] = true
		case *ast.SelectorExpr:
			p.Names[n.Sel.Name] = true
		case *ast.TypeSpec:
			if isAPIType(f, n) {
				p.Kinds[n.Name.Name] = true
			}
		case *ast.CallExpr:
			x, name := called(n)
			if _, before := called(x); apiVersion.MatchString(before) {
				p.Informers[strings.ToLower(name)] = true
			} else if watches.MatchString(name) {
				p.readWatch(f, n)
			} else if (name == "Getenv" || name == "LookupEnv") && len(n.Args) == 1 {
				p.Variables[f.constant(n.Args[0])] = true
			}
		}
	}
}

func isAPIType(f *file, t *ast.TypeSpec) bool {
	s, ok := t.Type.(*ast.StructType)
	return ok && slices.ContainsFunc(s.Fields.List, func(field *ast.Field) bool {
		_, name := f.qualified(field.Type)
		return name == "ObjectMeta" && len(field.Names) == 0
	})
}

// readWatch takes the first empty object among the arguments, as in Owns(&appsv1.Deployment{}).
func (p *Program) readWatch(f *file, call *ast.CallExpr) {
	for _, arg := range call.Args {
		for node := range ast.Preorder(arg) {
			value, ok := node.(*ast.CompositeLit)
			if !ok || len(value.Elts) > 0 {
				continue
			}
			if importPath, kind := f.qualified(value.Type); importPath != "" && !strings.HasPrefix(importPath, controllerRuntime) {
				p.Watched[strings.TrimSuffix(kind, "List")] = importPath
			}
			return
		}
	}
}

func styleOf(decls []*decl) Style {
	style := NoController
	for _, d := range decls {
		for node := range ast.Preorder(d.node) {
			switch importPath, name := d.file.qualified(node); {
			case importPath == controllerRuntime && name == "NewManager", importPath == controllerRuntime+"/pkg/manager" && name == "New":
				return Manager
			case importPath == "k8s.io/client-go/util/workqueue", importPath != "" && strings.HasPrefix(name, "New") && strings.Contains(name, "Informer"):
				style = Informers
			}
		}
	}
	return style
}

// readOptions finds what the options of the manager and of its servers fix.
func (p *Program) readOptions(d *decl) {
	for node := range ast.Preorder(d.node) {
		value, ok := node.(*ast.CompositeLit)
		if !ok {
			continue
		}
		if importPath, name := d.file.qualified(value.Type); name != "Options" || !strings.HasPrefix(importPath, controllerRuntime) {
			continue
		}
		for name, field := range fields(value) {
			switch fixed := d.file.constant(field); name {
			case "Port":
				p.WebhookPort, _ = strconv.Atoi(fixed)
			case "SecureServing":
				p.SecureMetrics = fixed == "true"
			}
		}
	}
}

// Uses reports whether the program imports a package whose path holds the text.
func (p *Program) Uses(text string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(p.Imports)), func(path string) bool { return strings.Contains(path, text) })
}

// TextsLike returns the string literals that match, in order.
func (p *Program) TextsLike(pattern *regexp.Regexp) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Texts)), func(text string) bool { return !pattern.MatchString(text) })
}
