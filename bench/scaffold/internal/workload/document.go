package workload

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"go.yaml.in/yaml/v3"
)

//go:embed workload.yaml.tmpl
var documentTemplate string

// document is a workload file, ready to be written.
type document struct {
	Notes                 notes
	Question              string
	CRDs, Namespaces      []string
	Timeout, QuietTimeout time.Duration
	NoLinger              bool
	Params                []param
	Sets                  []set
	Foreign               []string // a line for each set
	Phases                []phase
}

type param struct{ Name, Value, Comment string }

type set struct {
	Name, Comment                        string
	Template                             any
	Mutations                            []mutation
	Children                             []child
	Rule                                 rule
	NoRules, NoDefaultRule, MayBeRefused bool
}

// mutation counts up the variable of its name, which a field of the template follows, unless it has a Pick.
type mutation struct {
	Name, Pick string
	NoEffect   bool
}

type child struct {
	childKind
	// Label holds the parent's name, for a child that has no owner.
	Label    string
	Required bool
}

type phase struct {
	Name, Comment string
	Timeout       time.Duration
	Steps         steps
}

func newDocument(in Input) *document {
	doc := &document{Namespaces: []string{cmp.Or(in.Namespace, "default")}}
	for _, path := range in.CRDPaths {
		doc.CRDs = append(doc.CRDs, escape(path))
	}
	return doc
}

func (d *document) add(from *sample, s set) {
	d.Sets = append(d.Sets, s)
	for _, namespace := range append([]string{from.namespace}, from.namespaces...) {
		if namespace != "" && !slices.Contains(d.Namespaces, namespace) {
			d.Namespaces = append(d.Namespaces, namespace)
		}
	}
}

// freeName returns a name for a set of a kind.
func (d *document) freeName(kind string) string {
	name := identifier(kind)
	for n := 2; slices.ContainsFunc(d.Sets, func(s set) bool { return s.Name == name }); n++ {
		name = identifier(kind) + strconv.Itoa(n)
	}
	return name
}

func mutationsOf(changes []change, noEffect bool) (all []mutation) {
	for _, c := range changes {
		all = append(all, mutation{c.name, c.pick, noEffect})
	}
	return all
}

// Vars returns the set's variables with their first values.
func (s set) Vars() string {
	var vars []string
	for _, m := range s.Mutations {
		if m.Pick == "" {
			vars = append(vars, m.Name+": 0")
		}
	}
	return strings.Join(vars, ", ")
}

// Edits returns the mutations of the set's children, as lines.
func (s set) Edits() (lines []string) {
	for _, c := range s.Children {
		if c.edit != "" {
			lines = append(lines, fmt.Sprintf("edit-%s: {child: %[1]s, patch: %s, effect: false}", c.name(), c.edit))
		}
	}
	return lines
}

func (c child) String() string {
	apiVersion, kind := c.kind.ToAPIVersionAndKind()
	line := fmt.Sprintf("%s: {apiVersion: %s, kind: %s", c.name(), apiVersion, kind)
	if c.Label != "" {
		line += fmt.Sprintf(", labels: {name: %q}", c.Label)
	}
	if !c.Required {
		line += ", required: false"
	}
	return line + "}"
}

func (k foreignKind) set(mayBeRefused bool) string {
	rest := "rules: {}"
	if mayBeRefused {
		rest += ", mayBeRefused: true"
	}
	return fmt.Sprintf("%s: {%s, template: {apiVersion: %s, kind: %s, metadata: *foreign, %s}}", k.setName(), rest, k.apiVersion, k.kind, k.body)
}

func (d *document) render() (Output, error) {
	var out bytes.Buffer
	t, err := template.New("workload").Funcs(template.FuncMap{"yaml": indented, "line": oneLine}).Parse(documentTemplate)
	if err == nil {
		err = t.Execute(&out, d)
	}
	return Output{out.Bytes(), d.Notes}, err
}

type notes []string

func (n *notes) add(format string, args ...any) {
	if note := oneLine(fmt.Sprintf(format, args...)); !slices.Contains(*n, note) {
		*n = append(*n, note)
	}
}

// oneLine keeps a project's text inside the comment that quotes it.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !strconv.IsPrint(r) }), " ")
}

// indented returns a value as a YAML block that starts on a new line.
func indented(spaces int, value any) (string, error) {
	var node yaml.Node
	if err := node.Encode(value); err != nil {
		return "", err
	}
	for _, item := range node.Content {
		fold(item)
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&node), encoder.Close())
	return strings.ReplaceAll("\n"+strings.TrimSuffix(out.String(), "\n"), "\n", "\n"+strings.Repeat(" ", spaces)), err
}

// foldedWidth is about the longest that a mapping or a list gets on one line.
const foldedWidth = 70

// fold puts short mappings and lists on one line, and returns about how wide the node would be so.
func fold(n *yaml.Node) (width int) {
	if strings.Contains(n.Value, "\n") {
		return foldedWidth
	}
	width = len(n.Value) + 2
	for _, item := range n.Content {
		width += fold(item)
	}
	if n.Kind != yaml.ScalarNode && width < foldedWidth {
		n.Style = yaml.FlowStyle
	}
	return width
}
