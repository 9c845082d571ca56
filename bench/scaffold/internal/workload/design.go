package workload

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/reconbench/reconbench/internal/lists"
)

//go:embed workload.yaml.tmpl
var documentTemplate string

// design is a workload file in the making: the trial's, or the final one.
type design struct {
	Notes                 Notes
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
	// driven are the sets whose objects are created, updated and deleted. All of those share the needs.
	driven, needs       []*set
	restart, neverQuiet bool
	// pace is how long the operator takes for each new object, if that is known.
	pace time.Duration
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

func (d *Draft) newDesign(question string) *design {
	return &design{
		Notes: slices.Clone(d.notes), Question: question, CRDs: lists.Map(d.CRDPaths, escape), Steps: map[string][]string{},
		namespace: cmp.Or(d.Namespace, "default"), restart: true,
	}
}

// add gives a set its template, and adds it with its companions. The suffix tells the names of copies apart.
func (p *design) add(s *set, suffix string) {
	s.Template, p.Sets = s.written(suffix, s.changes), append(p.Sets, s)
	for _, c := range s.companions {
		companions := s.companionSet(p.freeName(s.Name+c.kind), c, suffix)
		s.companionSets, p.Sets = append(s.companionSets, companions.Name), append(p.Sets, companions)
	}
}

func (p *design) step(phase, format string, args ...any) {
	p.Steps[phase] = append(p.Steps[phase], fmt.Sprintf(format, args...))
}

// settle adds that step, if there is anything to wait for.
func (p *design) settle(phase string) {
	if len(p.Steps[phase]) > 0 {
		p.step(phase, "{settle: true}")
	}
}

func (p *design) addNeeds() {
	for _, need := range p.needs {
		need.Name, need.Comment = p.freeName(need.kind.Kind), "From "+need.source+". The sets above need it."
		p.Sets = append(p.Sets, need)
	}
}

// Namespaces returns those that the sets use, or nil if that is only the default one.
func (p *design) Namespaces() []string {
	all := []string{p.namespace}
	for _, s := range p.Sets {
		for _, namespace := range append([]string{s.namespace}, s.namespaces...) {
			all = lists.AppendNew(all, cmp.Or(namespace, p.namespace))
		}
	}
	if slices.Equal(all, []string{"default"}) {
		return nil
	}
	return all
}

// freeName returns a name for a set of a kind.
func (p *design) freeName(kind string) string {
	name := identifier(kind)
	for n := 2; slices.ContainsFunc(p.Sets, func(s *set) bool { return s.Name == name }); n++ {
		name = identifier(kind) + strconv.Itoa(n)
	}
	return name
}

// ForeignSets returns a line for each.
func (p *design) ForeignSets() []string {
	options := "rules: {}"
	if p.IsTrial {
		options += ", mayBeRefused: true"
	}
	return lists.Map(p.Foreign, func(r *resource) string {
		return fmt.Sprintf("%s: {%s, template: {apiVersion: %s, kind: %s, metadata: *foreign, %s}}", r.foreignSet(), options, r.kind.GroupVersion(), r.kind.Kind, r.foreign)
	})
}

func (p *design) render() (Output, error) {
	var out bytes.Buffer
	err := template.Must(template.New("workload").Funcs(template.FuncMap{"yaml": indented, "line": oneLine}).Parse(documentTemplate)).Execute(&out, p)
	return Output{out.Bytes(), p.Notes}, err
}

// Notes say what was left out or guessed.
type Notes []string

// Add makes a note of one line, unless it is there already.
func (n *Notes) Add(format string, args ...any) {
	*n = lists.AppendNew(*n, oneLine(fmt.Sprintf(format, args...)))
}

// oneLine keeps a project's text inside the comment that quotes it.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool { return r == ' ' || !strconv.IsPrint(r) }), " ")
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
	out, err := yaml.MarshalWithOptions(&node, &yaml.EncoderOptions{SeqIndent: yaml.WideSequenceStyle})
	return strings.ReplaceAll("\n"+strings.TrimSuffix(string(out), "\n"), "\n", "\n"+strings.Repeat(" ", spaces)), err
}

// foldedWidth is about the longest that a mapping or a list gets on one line.
const foldedWidth = 70

// fold puts short mappings and lists on one line, and returns about how wide the node would be so.
func fold(n *yaml.Node) (width int) {
	if strings.Contains(n.Value, "\n") {
		return foldedWidth
	}
	width = len(n.Value) + 2 + lists.Sum(n.Content, fold)
	if n.Kind != yaml.ScalarNode && width < foldedWidth {
		n.Style = yaml.FlowStyle
	}
	return width
}
