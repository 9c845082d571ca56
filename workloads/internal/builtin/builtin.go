// Package builtin holds the embedded workload files, and the CRDs that they name.
package builtin

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/reconbench/reconbench/internal/lists"
	fissionv1 "github.com/reconbench/reconbench/topologies/api/v1"
)

//go:embed bases workloads
var files embed.FS

// Workloads returns the names of the files that can be run.
func Workloads() []string { return list("workloads") }

// Bases returns the names of the files that can only be extended.
func Bases() []string { return list("bases") }

func list(dir string) []string {
	entries, _ := files.ReadDir(dir) // The compiler has checked that it is there.
	return lists.Map(entries, func(entry fs.DirEntry) string { return strings.TrimSuffix(entry.Name(), ".yaml") })
}

// Read returns a workload or a base.
func Read(name string) ([]byte, error) {
	if slices.Contains(Bases(), name) {
		return files.ReadFile("bases/" + name + ".yaml")
	}
	return files.ReadFile("workloads/" + name + ".yaml")
}

// CRDs returns what an entry of `crds` stands for in an embedded file.
func CRDs(name string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	if name != fissionv1.GroupVersion.Group {
		return nil, fmt.Errorf("no CRDs are built in for %q", name)
	}
	return fissionv1.CRDs()
}
