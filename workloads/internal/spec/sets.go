package spec

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/workloads/internal/expr"
)

// kindFile holds the keys that name a kind.
type kindFile struct {
	APIVersion string `yaml:"apiVersion"`
	KindName   string `yaml:"kind"`
}

func (l *loader) readKind(n *yamlfile.Node, file kindFile) schema.GroupVersionKind {
	kind := schema.FromAPIVersionAndKind(file.APIVersion, file.KindName)
	if kind.Version == "" || kind.Kind == "" {
		l.failf(n, "%s needs an apiVersion, such as apps/v1, and a kind", n.Key)
	}
	return kind
}

func (l *loader) readSet(set *Set) {
	l.checkIdentifier(&set.Named)
	l.readTemplate(set)
	for _, child := range set.Children {
		child.Kind, child.Selector = l.readKind(child.Node, child.kindFile), cmp.Or(child.Selector, labels.Everything())
		if given := child.Node.Get("labels"); given != nil && child.Labels.Name == "" && child.Labels.UID == "" {
			l.failf(given, "labels must say which label holds the parent's name or uid")
		}
	}
	l.compileRules(set)
	set.Learned = set.Rules == nil || len(set.Rules) > 0
	// A saved plan spells the default out.
	set.Defaulted = set.Children == nil && (set.Rules == nil || len(set.Rules) == 1 && set.Rules[0].Name == DefaultRule && set.Rules[0].Source == defaultCheck)

	for _, m := range set.Mutations {
		l.readMutation(set, m)
	}
	byName := func(m *Mutation, name string) int { return strings.Compare(m.Name, name) }
	if at, defined := slices.BinarySearchFunc(set.Mutations, string(Update), byName); !defined {
		set.Mutations = slices.Insert(set.Mutations, at, &Mutation{Named: yamlfile.Named{Name: string(Update)}, Kind: set.Kind})
	}
}

// variables returns the names by which expressions know some entries.
func variables[T yamlfile.Entry](l *loader, prefix string, entries []T) (names []string) {
	for _, entry := range entries {
		l.checkIdentifier(entry.Origin())
		names = append(names, prefix+entry.Origin().Name)
	}
	return names
}

func (l *loader) readTemplate(set *Set) {
	template := set.Template.Node
	metadata := template.Get("metadata")
	if metadata != nil && metadata.Kind != yamlfile.Mapping {
		l.failf(metadata, "metadata must be a mapping")
	}
	var kind kindFile
	l.decode(template.Get("apiVersion"), &kind.APIVersion)
	l.decode(template.Get("kind"), &kind.KindName)
	set.Kind = l.readKind(template, kind)

	set.unborn = l.env.With("index")
	unnamed := set.unborn.With(variables(l, "vars.", set.Vars)...)
	set.planned = unnamed.With("name", "ns", "revision")
	set.ObjectName, set.Namespace = expr.NewTemplate(metadata.Get("name")), expr.NewTemplate(metadata.Get("namespace"))
	l.compileVars(set, set.unborn, set.Vars)
	l.check(unnamed.Template(set.ObjectName))
	l.check(unnamed.Template(set.Namespace))
	l.check(set.planned.Template(set.Template))
	l.check(set.planned.Conditions(set.Effect))
}

// compileVars takes values for some of a set's variables.
func (l *loader) compileVars(set *Set, env *expr.Env, values []*expr.Template) {
	for _, value := range values {
		value.Node = unquoted(value.Node)
		find(l, value.Node, "variable", value.Name, set.Vars)
		if !l.check(env.Template(value)) {
			return
		}
	}
}

// compileRules takes all that the judge evaluates, whether it comes from a workload or from a history.
func (l *loader) compileRules(set *Set) {
	bare := l.env.With("self")
	set.linked = bare.With(variables(l, "refs.", set.Refs)...)
	set.child = set.linked.With("child")
	for _, ref := range set.Refs {
		if ref.To = find(l, ref.Node, "object", ref.Name, l.Sets); !l.check(bare.Expression(&ref.Program)) {
			return
		}
		ref.To.Referred = true
	}
	for _, child := range set.Children {
		l.check(set.linked.Conditions(child.Required))
		l.check(set.child.Conditions(child.Allowed))
		l.check(set.child.Conditions(child.Rules...))
	}
	l.check(set.linked.With(variables(l, "children.", set.Children)...).Conditions(set.Rules...))
}

func (l *loader) readMutation(set *Set, m *Mutation) {
	l.checkLabel(m.Node, m.Name)
	m.Kind = set.Kind
	switch patch := m.Node.Get("patch"); {
	case slices.Contains([]Verb{Create, Delete, Recreate}, Verb(m.Name)):
		l.failf(m.Node, "a mutation cannot be named %s, which is an operation of its own", m.Name)
	case patch == nil && (m.ChildName != "" || m.Pick != nil || m.Subresource != ""):
		l.failf(m.Node, "a mutation with child, pick or subresource needs a patch")
	case patch != nil && m.Set != nil, m.ChildName != "" && m.Pick != nil:
		l.failf(m.Node, "a mutation takes set or patch, and child or pick, but not both")
	case patch != nil && patch.Kind == yamlfile.Scalar:
		l.failf(patch, "patch must be a mapping (a merge patch) or a list (a JSON patch)")
	case patch.Get(expr.ConditionKey) != nil:
		l.failf(patch, "$if cannot leave out a whole patch: choose the objects with the step's where")
	case m.ChildName != "":
		if m.Child = find(l, m.Node.Get("child"), "child", m.ChildName, set.Children); m.Child != nil {
			m.Kind = m.Child.Kind
		}
	case m.Pick != nil:
		m.Kind = l.readKind(m.Node.Get("pick"), m.Pick.kindFile)
		l.readPick(set, m.Node.Get("pick"), m.Pick)
	}
	env := set.planned
	if m.Live() {
		env = set.child
	}
	l.compileVars(set, set.planned, m.Set)
	l.check(env.Template(m.Patch))
}

func (l *loader) readPick(set *Set, n *yamlfile.Node, pick *Pick) {
	within(l, n, "count", pick.Count, 1, MaxObjects)
	if labels := pick.Labels.Node; labels.Kind != yamlfile.Mapping || len(labels.Items) == 0 {
		l.failf(labels, "labels must be a mapping with at least one label")
	}
	pick.Count = cmp.Or(pick.Count, 1)
	l.check(set.linked.Template(pick.Labels))
	l.check(set.child.Conditions(pick.Where))
}
