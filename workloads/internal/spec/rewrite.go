package spec

import (
	"slices"

	"github.com/reconbench/reconbench/workloads/yamlfile"
)

// Plain returns a part of a file in the types of decoded JSON, with its expressions as they are written.
func Plain(n *yamlfile.Node) any {
	switch {
	case n == nil:
		return nil
	case n.Kind == yamlfile.Mapping:
		entries := map[string]any{}
		for _, item := range n.Items {
			entries[item.Key] = Plain(item)
		}
		return entries
	case n.Kind == yamlfile.List:
		var items []any
		for _, item := range n.Items {
			items = append(items, Plain(item))
		}
		return items
	}
	return n.Value
}

// withTexts returns a copy of a node that has the texts of a value of its own shape.
func withTexts(n *node, value any) *node {
	own := *n
	if text, isText := value.(string); isText && text != n.Value {
		own.Text, own.Value = text, text
	}
	own.Items = slices.Clone(n.Items)
	for i, item := range n.Items {
		if n.Kind == yamlfile.List {
			own.Items[i] = withTexts(item, value.([]any)[i])
		} else {
			own.Items[i] = withTexts(item, value.(map[string]any)[item.Key])
		}
	}
	return &own
}

// Rewritten reads a spec whose phases are entries again, once edit has changed some texts in its file. If edit changes
// nothing, it returns nil.
func (s *Spec) Rewritten(edit func(file any) (edited any, changed bool)) (*Spec, error) {
	root := s.node(nil)
	edited, changed := edit(Plain(root))
	if !changed {
		return nil, nil
	}
	loaded, err := load(withTexts(root, edited), s.Name, nil)
	if err == nil {
		loaded.CRDs = s.CRDs
	}
	return loaded, err
}

// IsBuiltin reports whether the set is as a built-in workload has it.
func (s *Set) IsBuiltin() bool { return isBuiltin(s.Node) }
