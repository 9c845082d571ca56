// Package yamlfile reads hand-written YAML strictly, and reports each mistake with its file and line.
//
// [Read] turns a file into a tree of [Node] values with aliases and merge keys resolved, and [Node.Decode] fills a
// struct from one. A byte order mark, UTF-16, CRLF, comments, anchors, quoted numbers and a leading --- make no
// difference. Unknown keys, duplicate keys and second documents are errors.
package yamlfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/reconbench/reconbench/internal/lists"
)

// Kind is the shape of a [Node].
type Kind int

// The shapes.
const (
	Null Kind = iota
	Scalar
	List
	Mapping
)

// Node is a value and the place where it was written. A nil Node reads as an absent value.
type Node struct {
	File string
	Line int
	Kind Kind
	// Key is the node's key, if it is an entry of a mapping.
	Key string
	// Text is a scalar as written, without its quotes.
	Text string
	// Value is a scalar as YAML types it: a string, bool, int64 or float64.
	Value any
	// Tagged is set if a scalar is written with its type, as in !!str 2.
	Tagged bool
	// Items are the items of a list or the entries of a mapping, in the file's order.
	Items []*Node

	// start is the line of the value, where Line may be that of its key.
	source source
	start  int
}

// Get returns the entry of a mapping under a key, or nil if it is absent or null.
func (n *Node) Get(key string) *Node {
	if n == nil || n.Kind != Mapping {
		return nil
	}
	found, _ := lists.Find(n.Items, func(entry *Node) bool { return entry.Key == key && entry.Kind != Null })
	return found
}

// Plain returns the value in the types of decoded JSON.
func (n *Node) Plain() any {
	switch {
	case n == nil:
		return nil
	case n.Kind == Mapping:
		entries := map[string]any{}
		for _, item := range n.Items {
			entries[item.Key] = item.Plain()
		}
		return entries
	case n.Kind == List:
		return lists.Map(n.Items, (*Node).Plain)
	}
	return n.Value
}

// Errorf returns an error that starts with the node's file and line.
func (n *Node) Errorf(format string, args ...any) error {
	if n.Line == 0 {
		return fmt.Errorf("%s: %w", n.File, fmt.Errorf(format, args...))
	}
	return fmt.Errorf("%s:%d: %w%s", n.File, n.Line, fmt.Errorf(format, args...), n.source.hint(n.Line, n.start))
}

// Unknown returns the error for a name that is not among the valid ones. It lists them, and suggests the nearest.
func Unknown(what, name string, valid []string) error {
	const longest = 80
	name = fmt.Sprintf("%.*s", longest, name)
	if len(valid) == 0 {
		return fmt.Errorf("unknown %s %q: there are none", what, name)
	}
	valid = slices.Sorted(slices.Values(valid))
	var hint string
	if meant := closest(name, valid, len(name)/3+1); meant != "" {
		hint = fmt.Sprintf(" (did you mean %q?)", meant)
	}
	return fmt.Errorf("unknown %s %q%s: use one of %s", what, name, hint, strings.Join(valid, ", "))
}

// nearest returns the valid name that a name is, or is a typo of, or "".
func nearest(name string, valid []string) string { return closest(name, valid, 2) }

func closest(name string, valid []string, mostEdits int) (found string) {
	for _, candidate := range slices.Sorted(slices.Values(valid)) {
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); d <= mostEdits {
			found, mostEdits = candidate, d-1
		}
	}
	return found
}

func (n *Node) mismatch(want string) error {
	found := map[Kind]string{Null: "nothing", Scalar: fmt.Sprintf("%.80q", n.Text), List: "a list", Mapping: "a mapping"}[n.Kind]
	if n.Key == "" {
		return n.Errorf("expected %s, not %s", want, found)
	}
	return n.Errorf("%s must be %s, not %s", n.Key, want, found)
}
