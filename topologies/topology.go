// Package topologies is a model of Fission's executor and triggers, and the files that wire it.
//
// [Parse] turns a side such as "rfc0004,workers=1" or "lean.yaml" into a [Topology], and [Serve] runs one of its
// processes against an apiserver. All topologies share the same reconcilers and backends, so a difference between two
// of them comes from their processes, caches, controllers, watches and workers.
package topologies

import (
	"cmp"
	"embed"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/reconbench/reconbench/internal/disk"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/config"
)

//go:embed builtin
var builtin embed.FS

// Names lists the built-in topologies. The first seven follow Fission's own commits, one change at a time.
func Names() []string {
	return strings.Fields("baseline env-merged fn-merged one-cache finalizer self-heal rfc0004 rfc0004-design fn-shared triggers-apart triggers-merged")
}

// Topology is one wiring of the model, with its knobs set. Get one from [Parse].
type Topology struct {
	// Name is that in its file, followed by the side's settings.
	Name string
	// File is a topology file with the same wiring. It extends none, and leaves its CRDs to whoever runs it.
	File []byte
	// CRDs are those that it needs.
	CRDs   []*apiextensionsv1.CustomResourceDefinition
	config config.Config
	// crdPaths are those that its file names, made absolute.
	crdPaths []string
}

// WholeFile is File with the paths of the CRDs, so that it can be saved anywhere and run as a side.
func (t Topology) WholeFile() []byte {
	if len(t.crdPaths) == 0 {
		return t.File
	}
	crds, _ := yaml.Marshal(map[string][]string{"crds": t.crdPaths}) // It holds only text.
	return slices.Concat(t.File, crds)
}

// Description is a built-in topology as it is with no knob given.
type Description struct {
	Name, Summary string
	Controllers   int
	// Knobs holds its value of each knob that applies to it.
	Knobs map[string]string
}

// List describes every built-in topology.
func List() []Description {
	return lists.Map(Names(), func(name string) Description {
		t, _ := Parse(name) // The tests load each.
		return Description{Name: name, Summary: t.config.Summary, Controllers: len(t.config.Controllers), Knobs: knobValues(t.config)}
	})
}

// Source returns the name or the path in a side, without its settings.
func Source(side string) string {
	if disk.Exists(side) {
		return side
	}
	source, _, _ := strings.Cut(side, ",")
	return source
}

// IsFile reports whether a side starts with the path of a topology file.
func IsFile(side string) bool {
	root, _ := yamlfile.Read(Source(side))
	// Only a topology takes settings, so they tell also of a file that does not parse.
	return Source(side) != side && disk.Exists(Source(side)) || cmp.Or(root.Get("topology"), root.Get("extends"), root.Get("controllers")) != nil
}

// topologyFile adds the keys that leave nothing of their own in the configuration.
type topologyFile struct {
	config.Config
	Format  int               `yaml:"format"`
	Extends string            `yaml:"extends"`
	Knobs   map[string]string `yaml:"knobs"`
	CRDs    []*yamlfile.Node  `yaml:"crds"`
}

// Parse reads a topology's name or the path of its file, followed by any number of ",KEY=VALUE". A key is a knob, or a
// key of the file such as caches.Secret.metadataOnly. Its errors list what would have been valid.
func Parse(side string) (Topology, error) {
	source := Source(side)
	read := func(name string) ([]byte, error) { return builtin.ReadFile("builtin/" + name + ".yaml") }
	root, err := yamlfile.Library{What: "topology", Names: Names(), Read: read}.Load(strings.TrimSpace(source))
	if err != nil {
		return Topology{}, err
	}
	if name := root.Get("topology"); name == nil || name.File != root.File || name.Text == "" {
		return Topology{}, root.Errorf("a topology file needs a name of its own, as in `topology: lean`")
	}
	if root, err = override(root, side, strings.Split(side[len(source):], ",")[1:]); err != nil {
		return Topology{}, err
	}
	passTerminating(root)
	file := topologyFile{Config: config.Default()}
	if err := root.Decode(&file); err != nil {
		return Topology{}, err
	}
	t := Topology{Name: file.Name + side[len(source):], config: file.Config}
	if err := cmp.Or(t.addCRDs(file.CRDs), complete(root, &t.config, file.Knobs)); err != nil {
		return Topology{}, err
	}
	plain := root.Without("extends", "crds").Plain().(map[string]any)
	if len(t.config.Kinds) > 0 {
		plain["kinds"] = t.config.Kinds
	}
	t.File, err = yaml.Marshal(plain)
	return t, err
}

// override lays a side's settings over its file.
func override(root *yamlfile.Node, side string, settings []string) (*yamlfile.Node, error) {
	given := map[string]bool{}
	for _, setting := range settings {
		key, value, ok := strings.Cut(setting, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		path, n := strings.Split(key, "."), &yamlfile.Node{File: side, Kind: yamlfile.Scalar, Text: value, Value: value}
		switch {
		case given[key]:
			return nil, fmt.Errorf("%s is given twice in %q", key, side)
		case !ok:
			return nil, fmt.Errorf("%q has no value in %q: write KEY=VALUE", key, side)
		case len(path) == 1:
			path = []string{"knobs", key}
		case value == "null":
			n = &yamlfile.Node{File: side}
		case path[len(path)-1] == "namespaces":
			n = &yamlfile.Node{File: side, Kind: yamlfile.List, Items: []*yamlfile.Node{n}}
		}
		for _, part := range slices.Backward(path) {
			n.Key = part
			n = &yamlfile.Node{File: side, Kind: yamlfile.Mapping, Items: []*yamlfile.Node{n}}
		}
		root, given[key] = yamlfile.Merge(root, n), true
	}
	return root, nil
}

// addCRDs gathers the model's CRDs and the file's. Fission's other kinds come only with a topology that watches one.
func (t *Topology) addCRDs(paths []*yamlfile.Node) (err error) {
	custom, customErr := v1.SchemalessCRDs()
	if t.CRDs, err = v1.CRDs(); err != nil || customErr != nil {
		return cmp.Or(err, customErr)
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(t.config.Controllers)), func(c *config.Controller) bool {
		return slices.ContainsFunc(custom, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
			_, ok := c.Watches[crd.Spec.Names.Kind]
			return ok
		})
	}) {
		custom = nil
	}
	for _, n := range paths {
		path, absErr := filepath.Abs(disk.From(filepath.Dir(n.File), n.Text))
		own, err := yamlfile.ReadCRDs(path)
		if err := cmp.Or(absErr, err); err != nil {
			return n.Errorf("%w", err)
		}
		custom, t.crdPaths = append(custom, own...), append(t.crdPaths, path)
	}
	kinds := map[string]string{}
	for _, crd := range custom {
		stored, _ := lists.Find(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage })
		kinds[crd.Spec.Names.Kind] = crd.Spec.Group + "/" + stored.Name
		t.CRDs = append(slices.DeleteFunc(t.CRDs, func(old *apiextensionsv1.CustomResourceDefinition) bool { return old.Name == crd.Name }), crd)
	}
	maps.Copy(kinds, t.config.Kinds)
	t.config.Kinds = kinds
	return nil
}

// Processes has the number of replicas of each process by its name. It is empty for a topology that names none.
func (t Topology) Processes() map[string]int {
	replicas := map[string]int{}
	for name, p := range t.config.Processes {
		replicas[name] = p.Replicas
	}
	return replicas
}

// Namespaces returns the namespaces that must be created before the topology starts.
func (t Topology) Namespaces() []string {
	return slices.DeleteFunc(t.config.WatchedNamespaces(), func(ns string) bool { return ns == t.config.ResourceNamespace() })
}
