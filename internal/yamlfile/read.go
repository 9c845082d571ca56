package yamlfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 512 << 10

// The limits on a file with its aliases expanded.
const (
	maxDepth         = 64
	maxNodes         = 100_000
	maxExpandedBytes = 4 << 20
)

// Read reads the one YAML document in a file.
func Read(path string) (*Node, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Format is the version of workload, subject, gate and claims files.
const Format = 1

// CheckFormat comes before any other check of a file's root, because a newer format may have keys that are unknown here.
func (n *Node) CheckFormat() error {
	format := Format
	err := n.Get("format").Decode(&format)
	if err == nil && format != Format {
		return n.Get("format").Errorf("this reconbench reads format %d, not %d: correct it, or use a newer reconbench", Format, format)
	}
	return err
}

// Load decodes the file at path, and returns its root for errors that name a line.
func Load(path string, into any) (*Node, error) {
	root, err := Read(path)
	if err != nil {
		return nil, err
	}
	return root, cmp.Or(root.CheckFormat(), root.Decode(into))
}

// ReadFile returns the content of a regular file that is within a limit of whole MiB.
func ReadFile(path string, limit int64) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > limit) {
		return nil, fmt.Errorf("%s must be a regular file of at most %d MiB", path, limit>>20)
	}
	return os.ReadFile(path)
}

// Parse reads the one YAML document in data. Errors give name as the file.
func Parse(name string, data []byte) (*Node, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s: the file is over the limit of %d KiB", name, MaxBytes>>10)
	}
	data = toUTF8(data)
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, syntaxError(name, sourceOf(data), err)
		}
		if document.Content[0].ShortTag() == "!!null" {
			continue
		}
		if root != nil {
			return nil, fmt.Errorf("%s:%d: a second document starts here, and the file may hold only one", name, document.Line)
		}
		root = document.Content[0]
	}
	if root == nil {
		return nil, fmt.Errorf("%s:1: the file is empty", name)
	}
	return (&expander{file: name, source: sourceOf(data)}).expand(root, 0)
}

// toUTF8 knows UTF-16 by its byte order mark. Lines end in LF.
func toUTF8(data []byte) []byte {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data)) // It replaces what it cannot decode.
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
}

var parserMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func syntaxError(name string, text source, err error) error {
	match := parserMessage.FindStringSubmatch(err.Error())
	if match[1] != "" {
		name += ":" + match[1]
	}
	if strings.Contains(match[2], "cannot start any token") {
		match[2] += " (indent with spaces, not tabs, and quote a value that starts with @, % or `)"
	}
	return fmt.Errorf("%s: not valid YAML: %s%s", name, match[2], text.syntaxHint(match[1]))
}

// expander copies the parser's graph into a tree, within the limits.
type expander struct {
	file         string
	source       source
	nodes, bytes int
	// manifest allows a larger file, any tag, and repeated keys, which are then all in the tree.
	manifest bool
}

func (x *expander) expand(from *yaml.Node, depth int) (*Node, error) {
	n := &Node{File: x.file, Line: from.Line, source: x.source, start: from.Line}
	if from.Kind == yaml.AliasNode {
		from = from.Alias
	}
	x.nodes, x.bytes = x.nodes+1, x.bytes+len(from.Value)
	scale := 1
	if x.manifest {
		scale = 8
	}
	switch {
	case depth > scale*maxDepth:
		return nil, n.Errorf("nesting is over the limit of %d levels", scale*maxDepth)
	case x.nodes > scale*maxNodes || x.bytes > scale*maxExpandedBytes:
		return nil, n.Errorf("with its aliases expanded, the file is over the limit of %d values or %d MiB", scale*maxNodes, scale*maxExpandedBytes>>20)
	case from.Kind == yaml.MappingNode:
		return n, x.fillMapping(n, from, depth)
	case from.Kind == yaml.ScalarNode && x.manifest:
		_ = fillScalar(n, from) // Its text is set all the same.
		return n, nil
	case from.Kind == yaml.ScalarNode:
		return n, fillScalar(n, from)
	}
	n.Kind = List
	for _, item := range from.Content {
		child, err := x.expand(item, depth+1)
		if err != nil {
			return nil, err
		}
		n.Items = append(n.Items, child)
	}
	return n, nil
}

func fillScalar(n *Node, from *yaml.Node) error {
	n.Kind, n.Text, n.Value, n.Tagged = Scalar, from.Value, from.Value, from.Style&yaml.TaggedStyle != 0
	switch tag := from.ShortTag(); tag {
	case "!!null":
		n.Kind, n.Text, n.Value = Null, "", nil
	case "!!bool", "!!int", "!!float":
		var value any
		if from.Decode(&value) != nil {
			return n.Errorf("%.80q is not a valid %s", from.Value, tag[2:])
		}
		switch n.Value = value; value := value.(type) {
		case int:
			n.Value = int64(value)
		case uint64: // YAML reads a number over 64 bits as a float. One of just 64, such as a seed, reads the same.
			n.Value = float64(value)
		}
	case "!!str", "!!timestamp", "!!merge":
	default:
		return n.Errorf("the tag %s is not supported: put a value that starts with ! in quotes", tag)
	}
	return nil
}

func (x *expander) fillMapping(n *Node, from *yaml.Node, depth int) error {
	n.Kind = Mapping
	lines := map[string]int{}
	var merged []*Node
	for i := 0; i < len(from.Content); i += 2 {
		key, err := x.expand(from.Content[i], depth+1)
		if err != nil {
			return err
		}
		entry, err := x.expand(from.Content[i+1], depth+1)
		if err != nil {
			return err
		}
		switch line, repeated := lines[key.Text]; {
		case key.Kind != Scalar && !x.manifest:
			return key.mismatch("a key (put a value that starts with { in quotes)")
		case repeated && !x.manifest:
			return key.Errorf("the key %.80q is already set on line %d", key.Text, line)
		case from.Content[i].ShortTag() != "!!merge":
			entry.Key, entry.Line = key.Text, key.Line
			n.Items, lines[key.Text] = append(n.Items, entry), key.Line
		case entry.Kind == List:
			merged = append(merged, entry.Items...)
		default:
			merged = append(merged, entry)
		}
	}
	for _, source := range merged {
		if source.Kind != Mapping {
			return source.mismatch("a mapping to merge")
		}
		for _, entry := range source.Items {
			if _, set := lines[entry.Key]; !set {
				n.Items, lines[entry.Key] = append(n.Items, entry), entry.Line
			}
		}
	}
	return nil
}
