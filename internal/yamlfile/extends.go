package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/reconbench/reconbench/internal/disk"
)

const maxExtends = 8

// BuiltinPrefix marks an embedded file in errors, and tells its paths from those on disk.
const BuiltinPrefix = "built-in "

// Library is a sort of file that can extend another, which may be built in.
type Library struct {
	// What is the sort's name in errors.
	What string
	// Names are the built-in files that can be loaded, and Bases those that can only be extended.
	Names, Bases []string
	Read         func(name string) ([]byte, error)
}

// Load returns a file merged over all that it extends. A built-in name wins over a file of that name.
func (l Library) Load(name string) (*Node, error) { return l.load(name, "", 0) }

func (l Library) load(name, dir string, depth int) (*Node, error) {
	root, err := l.open(name, dir)
	if err != nil {
		return nil, err
	}
	if root.Get("format") == nil {
		return nil, root.Errorf("a %s is a mapping that holds `format: %d`", l.What, Format)
	}
	var baseName string
	extends := root.Get("extends")
	if err := cmp.Or(root.CheckFormat(), extends.Decode(&baseName)); err != nil || extends == nil {
		return root, err
	}
	if depth == maxExtends {
		return nil, extends.Errorf("extends goes in a circle, or past the limit of %d files", maxExtends)
	}
	// The built-in files do not count against the limit.
	if l.Names, l.Bases = slices.Concat(l.Names, l.Bases), nil; !slices.Contains(l.Names, baseName) {
		depth++
	}
	base, err := l.load(baseName, filepath.Dir(root.File), depth)
	if err != nil {
		return nil, extends.Errorf("%w", err)
	}
	return Merge(base, root), nil
}

func (l Library) open(name, dir string) (*Node, error) {
	if slices.Contains(l.Names, name) {
		data, err := l.Read(name)
		if err != nil {
			return nil, err
		}
		return Parse(BuiltinPrefix+name+".yaml", data)
	}
	path := disk.From(dir, name)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w, or the path of a file that exists", Unknown(l.What, name, l.Names))
	}
	return Read(path)
}

// Merge lays over on base. Mappings merge by key, a null removes a key of the base, and anything else replaces.
func Merge(base, over *Node) *Node {
	if base.Kind != Mapping || over.Kind != Mapping {
		return over
	}
	merged := *over
	merged.Items = slices.Clone(base.Items)
	for _, own := range over.Items {
		switch i := slices.IndexFunc(merged.Items, func(entry *Node) bool { return entry.Key == own.Key }); {
		case i < 0:
			merged.Items = append(merged.Items, own)
		case own.Kind == Null:
			merged.Items = slices.Delete(merged.Items, i, i+1)
		default:
			merged.Items[i] = Merge(merged.Items[i], own)
		}
	}
	return &merged
}

// Without returns a copy of a mapping that lacks some keys.
func (n *Node) Without(keys ...string) *Node {
	rest := *n
	rest.Items = slices.DeleteFunc(slices.Clone(n.Items), func(entry *Node) bool { return slices.Contains(keys, entry.Key) })
	return &rest
}
