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

	"github.com/reconbench/reconbench/internal/lists"
)

//go:embed workload.yaml.tmpl
var documentTemplate string

// document is a workload file, ready to be written.
type document struct {
	Notes                 notes
	Question              string
	CRDs                  []string
	Timeout, QuietTimeout time.Duration
	// IsTrial is set if any object may be refused, and nothing is expected.
	IsTrial bool
	Params  []param
	Sets    []*set
	Foreign []*resource
	Phases  []phase
	// Steps is by the phase's name.
	Steps map[string][]string

	namespace string
}

type param struct {
	Name    string
	Value   any
	Comment string
}

type phase struct {
	Name, Comment string
	Timeout       time.Duration
}

func (d *Draft) newDocument(question string) *document {
	return &document{Question: question, CRDs: lists.Map(d.CRDPaths, escape), Steps: map[string][]string{}, namespace: cmp.Or(d.Namespace, "default")}
}

// add gives a set its template, and adds it with its companions. The suffix tells the names of copies apart.
func (d *document) add(s *set, suffix string) {
	s.Template, d.Sets = s.written(suffix, s.changes), append(d.Sets, s)
	for _, c := range s.companions {
		companions := s.companionSet(d.freeName(s.Name+c.kind), c, suffix)
		s.companionSets, d.Sets = append(s.companionSets, companions.Name), append(d.Sets, companions)
	}
}

func (d *document) step(phase, format string, args ...any) {
	d.Steps[phase] = append(d.Steps[phase], fmt.Sprintf(format, args...))
}

// settle adds that step, if there is anything to wait for.
func (d *document) settle(phase string) {
	if len(d.Steps[phase]) > 0 {
		d.step(phase, "{settle: true}")
	}
}

// deleteNeeds ends the drain, once all that needs them is gone.
func (d *document) deleteNeeds(needs []*set) {
	if len(needs) > 0 {
		d.settle(drain)
	}
	for _, need := range slices.Backward(needs) {
		if !need.undeletable {
			d.step(drain, "{delete: %s}", need.Name)
		}
	}
}

// Namespaces returns those that the sets use, or nil if that is only the default one.
func (d *document) Namespaces() []string {
	all := []string{d.namespace}
	for _, s := range d.Sets {
		for _, namespace := range append([]string{s.namespace}, s.namespaces...) {
			if namespace != "" && !slices.Contains(all, namespace) {
				all = append(all, namespace)
			}
		}
	}
	if slices.Equal(all, []string{"default"}) {
		return nil
	}
	return all
}

// freeName returns a name for a set of a kind.
func (d *document) freeName(kind string) string {
	name := identifier(kind)
	for n := 2; slices.ContainsFunc(d.Sets, func(s *set) bool { return s.Name == name }); n++ {
		name = identifier(kind) + strconv.Itoa(n)
	}
	return name
}

// ForeignSets returns a line for each.
func (d *document) ForeignSets() []string {
	options := "rules: {}"
	if d.IsTrial {
		options += ", mayBeRefused: true"
	}
	return lists.Map(d.Foreign, func(r *resource) string {
		return fmt.Sprintf("%s: {%s, template: {apiVersion: %s, kind: %s, metadata: *foreign, %s}}", r.foreignSet(), options, r.kind.GroupVersion(), r.kind.Kind, r.foreign)
	})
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
	*n = lists.AppendNew(*n, oneLine(fmt.Sprintf(format, args...)))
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
