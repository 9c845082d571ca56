package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// These functions turn a spec whose phases are entries back into what a file holds.

// Escape keeps text from being read as a template.
func Escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

func (s *Spec) node(crds []string) *yamlfile.Node {
	file := workloadFile{
		Format: yamlfile.Format, Name: Escape(s.Name), Seed: yamlfile.Encode("", s.Seed), Question: Escape(s.Question), Namespaces: s.Namespaces,
		QuietTimeout: s.QuietTimeout, Linger: s.Linger, FailOn: s.FailOn, CRDs: crds, Objects: s.Sets, Phases: lists.Map(s.Phases, phaseNode),
	}
	for _, name := range slices.Sorted(maps.Keys(s.Values)) {
		param := &yamlfile.Node{Kind: yamlfile.Scalar, Text: s.Params[name], Value: s.Values[name]}
		if _, isFloat := param.Value.(float64); isFloat && !strings.Contains(param.Text, ".") {
			param.Text += ".0"
		}
		param.Tagged = unquoted(param).Value != param.Value
		file.Params = append(file.Params, &yamlfile.Named{Name: name, Node: param})
	}
	return yamlfile.Encode("", file)
}

func phaseNode(p Phase) *yamlfile.Node {
	entries := &yamlfile.Node{Kind: yamlfile.List, Items: lists.Map(p.Entries, entryNode)}
	return yamlfile.Encode("", phaseFile{Name: p.Name, Timeout: p.Timeout, Entries: entries})
}

// entryNode gives all that is set, so that an entry that mixes two sorts is refused when it is read.
func entryNode(e Entry) *yamlfile.Node {
	first := []*yamlfile.Node{yamlfile.Encode("at", e.At)}
	rest := entryFile{Meanwhile: e.Meanwhile, Wait: e.Op == nil && e.Fault == nil && e.Expect == nil && !e.Settle}
	rest.Settle = e.Settle
	if e.Op != nil {
		first, rest.Op = append(first, yamlfile.Encode(e.Op.Verb, e.Op.Set)), *e.Op
	}
	if e.Fault != nil {
		first, rest.Resource, rest.Process, rest.When = append(first, actionNode(*e.Fault)), e.Fault.Resource, e.Fault.Process, e.Fault.When
	}
	if e.Expect != nil {
		first = append(first, expectNode(*e.Expect))
	}
	return &yamlfile.Node{Kind: yamlfile.Mapping, Items: append(first, yamlfile.Encode("", rest).Items...)}
}

func actionNode(f fault.Fault) *yamlfile.Node {
	switch f.Kind {
	case fault.SlowPods:
		if f.Pods.Selector != nil && f.Pods.Selector.Empty() {
			f.Pods.Selector = nil
		}
		return yamlfile.Encode("pods", f.Pods)
	case fault.DisturbAPI:
		return yamlfile.Encode("api", f.API)
	}
	action, key, _ := strings.Cut(string(f.Kind), "-")
	return yamlfile.Encode(key, action)
}

func expectNode(e history.Expectation) *yamlfile.Node {
	file := expectFile{Kind: e.Kind, Name: e.Name, Field: e.Field, Value: e.Value, Kept: e.Check == history.Kept}
	switch {
	case e.Check == history.AtMost:
		file.AtMost = &e.Count
	case e.Check == history.AtLeast && e.Count != 1:
		file.AtLeast = &e.Count
	case e.Check == history.Changed || e.Check == history.Unchanged:
		file.Changed = new(e.Check == history.Changed)
	}
	return yamlfile.Encode("expect", file)
}

// Rewritten reads the spec again, once edit has changed some texts in its file. If edit changes nothing, it returns nil.
func (s *Spec) Rewritten(edit func(file any) (edited any, changed bool)) (*Spec, error) {
	root := s.node(nil)
	edited, changed := edit(root.Plain())
	if !changed {
		return nil, nil
	}
	loaded, err := load(withTexts(root, edited), s.Name, nil)
	if err == nil {
		loaded.CRDs = s.CRDs
	}
	return loaded, err
}

// withTexts returns a copy of a node that has the texts of a value of its own shape.
func withTexts(n *yamlfile.Node, value any) *yamlfile.Node {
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
