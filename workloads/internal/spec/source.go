package spec

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/disk"
	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/workloads/internal/builtin"
)

const (
	maxExtends = 8
	// builtinPrefix marks an embedded file in errors, and tells its paths from those on disk.
	builtinPrefix = "built-in "
)

// read returns a workload merged over all that it extends. A name among builtins wins over a file of that name.
func read(name, dir string, builtins []string, depth int) (*yamlfile.Node, error) {
	root, err := open(name, dir, builtins)
	if err != nil {
		return nil, err
	}
	if root.Get("format") == nil {
		return nil, root.Errorf("a workload is a mapping that holds `format: %d`", yamlfile.Format)
	}
	if err := root.CheckFormat(); err != nil {
		return nil, err
	}
	extends := root.Get("extends")
	if extends == nil {
		return root, nil
	}
	var baseName string
	if err := extends.Decode(&baseName); err != nil {
		return nil, err
	}
	if depth == maxExtends {
		return nil, extends.Errorf("extends goes in a circle, or past the limit of %d files", maxExtends)
	}
	base, err := read(baseName, filepath.Dir(root.File), slices.Concat(builtin.Workloads(), builtin.Bases()), depth+1)
	if err != nil {
		return nil, extends.Errorf("%w", err)
	}
	return merge(base, root), nil
}

func open(name, dir string, builtins []string) (*yamlfile.Node, error) {
	if slices.Contains(builtins, name) {
		data, err := builtin.Read(name)
		if err != nil {
			return nil, err
		}
		return yamlfile.Parse(builtinPrefix+name+".yaml", data)
	}
	path := disk.From(dir, name)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w, or the path of a file that exists", yamlfile.Unknown("workload", name, builtins))
	}
	return yamlfile.Read(path)
}

func isBuiltin(n *yamlfile.Node) bool {
	name, marked := strings.CutPrefix(strings.TrimSuffix(n.File, ".yaml"), builtinPrefix)
	return marked && slices.Contains(slices.Concat(builtin.Workloads(), builtin.Bases()), name)
}

// IsBuiltin reports whether the set is as a built-in workload has it.
func (s *Set) IsBuiltin() bool { return isBuiltin(s.Node) }

// merge lays over on base. Mappings merge by key, a null removes a key of the base, and anything else replaces.
func merge(base, over *yamlfile.Node) *yamlfile.Node {
	if base.Kind != yamlfile.Mapping || over.Kind != yamlfile.Mapping {
		return over
	}
	merged := *over
	merged.Items = slices.Clone(base.Items)
	for _, own := range over.Items {
		switch i := slices.IndexFunc(merged.Items, func(entry *yamlfile.Node) bool { return entry.Key == own.Key }); {
		case i < 0:
			merged.Items = append(merged.Items, own)
		case own.Kind == yamlfile.Null:
			merged.Items = slices.Delete(merged.Items, i, i+1)
		default:
			merged.Items[i] = merge(merged.Items[i], own)
		}
	}
	return &merged
}
