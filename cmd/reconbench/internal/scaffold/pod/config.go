package pod

import (
	"encoding/json"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold/source"
)

// adaptFile adapts the settings in a config file. One that has none stays as it is.
func (c *converter) adaptFile(name, text string) string {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if slices.Contains([]string{".toml", ".ini", ".properties", ".env"}, path.Ext(name)) ||
		decoder.Decode(&document) != nil || len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return c.adaptLines(text)
	}
	if !errors.Is(decoder.Decode(&second), io.EOF) {
		return text // Several documents are manifests, and no settings.
	}
	root := document.Content[0]
	changed := c.adaptMapping(root, "")
	if added := c.addKeys(root); !changed && !added {
		return text
	}
	encode := encodeYAML
	if json.Valid([]byte(text)) {
		encode = encodeJSON
	}
	adapted, err := encode(&document)
	if err != nil {
		c.note("The addresses and paths in %s are still those of a Pod: %v.", name, err)
		return text
	}
	return adapted
}

// adaptMapping names a key by its whole path, as metrics.bindAddress.
func (c *converter) adaptMapping(mapping *yaml.Node, prefix string) (changed bool) {
	types := map[string]source.Type{"!!str": source.String, "!!bool": source.Bool, "!!int": source.Int}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		name, node := prefix+mapping.Content[i].Value, mapping.Content[i+1]
		if node.Kind == yaml.MappingNode {
			changed = c.adaptMapping(node, name+".") || changed
		} else if t, ok := types[node.ShortTag()]; ok && node.Kind == yaml.ScalarNode {
			if value := c.adapt(name, t, node.Value); value != node.Value {
				setScalar(node, t, value)
				changed = true
			}
		}
	}
	return changed
}

// addKeys adds the settings that the file's Go type has and the file leaves at their defaults.
func (c *converter) addKeys(root *yaml.Node) (added bool) {
	version, kind := child(root, "apiVersion"), child(root, "kind")
	if version == nil || kind == nil {
		return false
	}
	for _, key := range c.Program.ConfigKeys(version.Value, kind.Value) {
		i := slices.IndexFunc(rules, func(r rule) bool { return r.matches(strings.Join(key.Path, "."), key.Type) })
		if i < 0 || !c.wanted(rules[i]) {
			continue
		}
		node := root
		for _, name := range key.Path {
			if node.Kind != yaml.MappingNode {
				*node = yaml.Node{Kind: yaml.MappingNode}
			}
			if child(node, name) == nil {
				node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: name}, &yaml.Node{})
			}
			node = child(node, name)
		}
		if node.Value == "" {
			setScalar(node, key.Type, c.apply(rules[i]))
			added = true
		}
	}
	return added
}

func child(mapping *yaml.Node, name string) *yaml.Node {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i+1]
		}
	}
	return nil
}

// numberMark is a variable that must lose its quotes, because it stands for a number.
var numberMark = regexp.MustCompile(`"#(__reconbench_[A-Za-z]+__)"`)

func setScalar(node *yaml.Node, t source.Type, value string) {
	node.Kind, node.Tag, node.Style, node.Value = yaml.ScalarNode, "!!str", yaml.DoubleQuotedStyle, value
	switch t {
	case source.Bool:
		node.Tag, node.Style = "!!bool", 0
	case source.Int:
		node.Value = "#" + value
	}
}

func encodeYAML(document *yaml.Node) (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(document), encoder.Close())
	return numberMark.ReplaceAllString(out.String(), "$1"), err
}

func encodeJSON(document *yaml.Node) (string, error) {
	var content map[string]any
	if err := document.Decode(&content); err != nil {
		return "", err
	}
	data, err := json.MarshalIndent(content, "", "  ")
	return numberMark.ReplaceAllString(string(data), "$1") + "\n", err
}

var (
	section    = regexp.MustCompile(`^\s*\[([\w.-]+)\]`)
	assignment = regexp.MustCompile(`^(\s*([\w.-]+)\s*=\s*["']?)([^\s"'#]+)((?s).*)$`)
)

// adaptLines knows the lines `name = value` of TOML, INI and properties files.
func (c *converter) adaptLines(text string) string {
	var out strings.Builder
	var prefix string
	for line := range strings.Lines(text) {
		if match := section.FindStringSubmatch(line); match != nil {
			prefix = match[1] + "."
		} else if match := assignment.FindStringSubmatch(line); match != nil {
			line = match[1] + c.adapt(prefix+match[2], "", match[3]) + match[4]
		}
		out.WriteString(line)
	}
	return out.String()
}
