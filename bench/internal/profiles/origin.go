package profiles

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
)

// Package is the import path of the frame's function.
func (f *Frame) Package() string {
	name, _, _ := strings.Cut(f.Function, "[")
	slash := strings.LastIndex(name, "/") + 1
	if dot := strings.Index(name[slash:], "."); dot >= 0 {
		name = name[:slash+dot]
	}
	return strings.ReplaceAll(name, "%2e", ".")
}

var closure = regexp.MustCompile(`(\.func\d+(\.\d+)*)+$`)

// enclosing names the function that holds the frame's code. Closures are numbered, and any edit may renumber them.
func (f *Frame) enclosing() string {
	if !strings.Contains(f.Function, ".func") {
		return f.Function
	}
	return closure.ReplaceAllString(f.Function, "")
}

// InRuntime reports whether the frame is the Go runtime's.
func (f *Frame) InRuntime() bool {
	return within(f.Package(), "internal/runtime") || f.Package() == "runtime"
}

func (f *Frame) standard(module string) bool {
	pkg := f.Package()
	root, _, _ := strings.Cut(pkg, "/")
	return !strings.Contains(root, ".") && pkg != "main" && !within(pkg, module)
}

// own reports whether the frame is the program's code. With no known module, that is any frame outside a library.
func (f *Frame) own(module string) bool {
	pkg := f.Package()
	switch {
	case pkg == "main":
		return true
	case module != "":
		return within(pkg, module)
	}
	return !f.standard("") && !strings.Contains(f.File, "@v") && !strings.Contains(f.File, "vendor/") &&
		!within(pkg, "k8s.io", "sigs.k8s.io/controller-runtime", "golang.org/x")
}

func within(pkg string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		rest, ok := strings.CutPrefix(pkg, root)
		return ok && root != "" && (rest == "" || rest[0] == '/')
	})
}

var (
	goPath                = regexp.MustCompile(`\bgo[/@]?(1\.\d+(?:\.\d+)?)\b.*/src/`)
	controllerRuntimePath = regexp.MustCompile(`sigs\.k8s\.io/controller-runtime@(v[^/]+)/`)
	clientGoPath          = regexp.MustCompile(`k8s\.io/client-go@(v[^/]+)/`)
)

// Versions reads the versions of Go and of libraries from file paths. A replace directive or a vendor folder can
// hide the true ones.
func (p *Profile) Versions() (v result.Versions) {
	seen := map[string]bool{}
	for _, stack := range p.Stacks {
		for _, f := range stack.Frames {
			if seen[f.File] {
				continue
			}
			seen[f.File] = true
			if m := controllerRuntimePath.FindStringSubmatch(f.File); m != nil {
				v.ControllerRuntime = m[1]
			} else if m := clientGoPath.FindStringSubmatch(f.File); m != nil {
				v.ClientGo = m[1]
			} else if m := goPath.FindStringSubmatch(f.File); m != nil && f.standard("") {
				v.Go = "go" + m[1]
			}
		}
	}
	return v
}

// Queue names the work queue behind a goroutine profile's controllers: "priority", "classic", or "" if it shows none.
// A program with priority queues often has classic ones as well, for its own use.
func (p *Profile) Queue() string {
	switch {
	case p.calls("/priorityqueue."):
		return "priority"
	case p.calls(workqueuePackage):
		return "classic"
	}
	return ""
}
