package source

import (
	"cmp"
	"fmt"
	"go/ast"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/internal/lists"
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

	// Texts has its string literals but for imports, Names the names after a dot, such as AddReadyzCheck, and Imports the import paths.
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

	tree     *Tree
	roots    []ast.Node
	commands []*command
}

// Program reads the main package in a folder.
func (t *Tree) Program(dir string) (*Program, error) {
	main := t.load(dir)
	if !t.IsMain(dir) {
		return nil, fmt.Errorf("%s holds no Go main package", dir)
	}
	if main.err != nil {
		return nil, main.err
	}
	p := &Program{
		Dir: dir, ModuleDir: t.moduleOf(dir), Module: t.modules[t.moduleOf(dir)], ModuleDirs: map[string]bool{},
		Texts: map[string]bool{}, Names: map[string]bool{}, Imports: map[string]bool{}, Kinds: map[string]bool{},
		Watched: map[string]string{}, Informers: map[string]bool{}, Variables: map[string]bool{},
		tree: t,
	}
	for used, i := []*pkg{main}, 0; i < len(used); i++ {
		for _, imported := range used[i].imports {
			used = lists.AppendNew(used, imported)
		}
		p.ModuleDirs[t.moduleOf(used[i].dir)], p.roots = true, append(p.roots, used[i].initializers...)
		for _, f := range used[i].files {
			ast.Inspect(f, p.read)
		}
	}
	reached := t.reach(p.roots, nil)
	for _, d := range reached {
		ast.Inspect(d, p.readReached)
	}
	p.findCommands(reached)
	return p, nil
}

var (
	watches    = regexp.MustCompile(`^(For|Owns|Watch|Watches|WatchesMetadata|WatchesRawSource|IndexField)$`)
	apiVersion = regexp.MustCompile(`^V\d+((alpha|beta)\d+)?$`)
)

// read takes each node of the packages that the program is built of.
func (p *Program) read(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.ImportSpec:
		p.Imports[strings.Trim(n.Path.Value, `"`)] = true
		return false
	case *ast.BasicLit:
		text, _ := strconv.Unquote(n.Value) // A number has none.
		p.Texts[text] = true
	case *ast.SelectorExpr:
		p.Names[n.Sel.Name] = true
	case *ast.TypeSpec:
		if s, ok := n.Type.(*ast.StructType); ok && slices.ContainsFunc(s.Fields.List, p.embedsObjectMeta) {
			p.Kinds[n.Name.Name] = true
		}
	case *ast.CallExpr:
		x, name := called(n)
		if _, before := called(x); apiVersion.MatchString(before) {
			p.Informers[strings.ToLower(name)] = true
		} else if watches.MatchString(name) {
			p.readWatch(n)
		} else if (name == "Getenv" || name == "LookupEnv") && len(n.Args) == 1 {
			p.Variables[p.tree.constant(n.Args[0])] = true
		}
	}
	return true
}

func (p *Program) embedsObjectMeta(field *ast.Field) bool {
	_, name := p.tree.qualified(field.Type)
	return name == "ObjectMeta" && len(field.Names) == 0
}

// readWatch takes the first empty object among the arguments, as in Owns(&appsv1.Deployment{}).
func (p *Program) readWatch(call *ast.CallExpr) {
	for _, arg := range call.Args {
		for node := range ast.Preorder(arg) {
			value, ok := node.(*ast.CompositeLit)
			if !ok || len(value.Elts) > 0 {
				continue
			}
			if importPath, kind := p.tree.qualified(value.Type); importPath != "" && !strings.HasPrefix(importPath, controllerRuntime) {
				p.Watched[strings.TrimSuffix(kind, "List")] = importPath
			}
			return
		}
	}
}

// readReached takes each node that main leads to. It finds the style, and what the options of the manager and of its servers fix.
func (p *Program) readReached(node ast.Node) bool {
	switch importPath, name := p.tree.qualified(node); {
	case importPath == controllerRuntime && name == "NewManager", importPath == controllerRuntime+"/pkg/manager" && name == "New":
		p.Style = Manager
	case importPath == "k8s.io/client-go/util/workqueue", importPath != "" && strings.HasPrefix(name, "New") && strings.Contains(name, "Informer"):
		p.Style = max(p.Style, Informers)
	}
	if value, ok := node.(*ast.CompositeLit); ok {
		if importPath, name := p.tree.qualified(value.Type); name == "Options" && strings.HasPrefix(importPath, controllerRuntime) {
			port, _ := strconv.Atoi(p.tree.field(value, "Port"))
			p.WebhookPort, p.SecureMetrics = cmp.Or(port, p.WebhookPort), p.SecureMetrics || p.tree.field(value, "SecureServing") == "true"
		}
	}
	return true
}

// Uses reports whether the program imports a package whose path holds the text.
func (p *Program) Uses(text string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(p.Imports)), func(path string) bool { return strings.Contains(path, text) })
}

// TextsLike returns the string literals that match, in order.
func (p *Program) TextsLike(pattern *regexp.Regexp) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Texts)), func(text string) bool { return !pattern.MatchString(text) })
}
