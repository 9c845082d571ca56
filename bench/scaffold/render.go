package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// File belongs in the project's folder [Dir].
type File struct {
	Data []byte
	// Notes say what was left out or guessed. Data has them too, as comments.
	Notes []string
}

type notes []string

func (n *notes) add(format string, args ...any) {
	*n = append(*n, oneLine(fmt.Sprintf(format, args...)))
}

// guessed says what was taken, what else could have been, and the flag that chooses.
func (n *notes) guessed(what, taken string, others []string, flag string) {
	if len(others) > 0 {
		n.add("Took %s for %s. Other candidates: %s. Choose with %s.", taken, what, list(others), flag)
	}
}

func list(items []string) string {
	const most = 6
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// oneLine keeps a project's text inside the comment that quotes it.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// render fills a file's template, after the lines that all files start with.
func render(kind, text string, data any, notes notes) (File, error) {
	var out bytes.Buffer
	fmt.Fprintf(&out, "# yaml-language-server: $schema=schemas/%s.schema.json\n", kind)
	for _, note := range notes {
		fmt.Fprintf(&out, "# Note: %s\n", note)
	}
	t, err := template.New(kind).Funcs(template.FuncMap{"list": yamlList, "map": yamlMap}).Parse(text)
	if err == nil {
		err = t.Execute(&out, data)
	}
	return File{Data: out.Bytes(), Notes: notes}, err
}

func yamlList(items []string) (string, error) {
	node := &yaml.Node{Kind: yaml.SequenceNode}
	for _, item := range items {
		node.Content = append(node.Content, scalar(item))
	}
	return indented(node)
}

func yamlMap(values map[string]string) (string, error) {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		node.Content = append(node.Content, scalar(key), scalar(values[key]))
	}
	return indented(node)
}

// needsQuotes matches text that the library would write in a form that does not read back the same, and YAML 1.1's booleans.
var needsQuotes = regexp.MustCompile(`^\s|[\x{85}\x{2028}\x{2029}]|^(?i:y|n|yes|no|on|off)$`)

func scalar(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if needsQuotes.MatchString(text) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// indented returns the value of a key at the top of a file, as a block that starts on a new line.
func indented(node *yaml.Node) (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(node), encoder.Close())
	return strings.ReplaceAll("\n"+strings.TrimSuffix(out.String(), "\n"), "\n", "\n  "), err
}
