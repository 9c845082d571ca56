package spec

import (
	"cmp"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/yamlfile"
)

type childFile struct {
	APIVersion string         `yaml:"apiVersion"`
	Kind       string         `yaml:"kind"`
	Selector   selector       `yaml:"selector"`
	Labels     ParentLabels   `yaml:"labels"`
	Required   *yamlfile.Node `yaml:"required"`
	Allowed    *yamlfile.Node `yaml:"allowed"`
	Rules      entries        `yaml:"rules"`
}

// selector is a label selector as kubectl takes it.
type selector struct{ labels.Selector }

func (s *selector) UnmarshalText(text []byte) (err error) {
	s.Selector, err = labels.Parse(string(text))
	return err
}

func (l *loader) readRefs(set *Set, file setFile) error {
	for _, n := range file.Refs.sorted() {
		to, err := lookUp(n, "object", n.Key, l.sets)
		if err != nil {
			return err
		}
		names, err := l.envs[set].bare.Expression(n)
		if err != nil {
			return err
		}
		to.Referred = true
		set.Refs = append(set.Refs, Ref{Variable: "refs." + n.Key, To: to, Names: names})
	}
	return nil
}

func (l *loader) readChildren(set *Set, parent setFile) error {
	e := l.envs[set]
	for _, n := range parent.Children.sorted() {
		file := childFile{Selector: selector{labels.Everything()}}
		if err := l.Decode(n, &file); err != nil {
			return err
		}
		if given := n.Get("labels"); given != nil && file.Labels.Name == "" && file.Labels.UID == "" {
			return given.Errorf("labels must say which label holds the parent's name or uid")
		}
		child := &Child{Name: n.Key, Variable: "children." + n.Key, Selector: file.Selector.Selector, Labels: file.Labels}
		var errs [4]error
		child.Kind, errs[0] = l.readKind(n)
		child.Required, errs[1] = e.linked.Condition(file.Required)
		child.Allowed, errs[2] = e.child.Condition(file.Allowed)
		child.Rules, errs[3] = readRules(e.child, file.Rules)
		if err := cmp.Or(errs[:]...); err != nil {
			return err
		}
		set.Children = append(set.Children, child)
	}
	return nil
}

// The rule of a set that has none, in words and in CEL. The judge holds a subject to it only if that sets the field.
const (
	DefaultRule  = "status.observedGeneration has caught up"
	defaultCheck = "self.?status.?observedGeneration.orValue(0) >= self.metadata.generation"
)

func (l *loader) readSetRules(set *Set, file setFile) (err error) {
	env := l.envs[set].whole
	set.Learned = file.Rules == nil || len(file.Rules) > 0
	if file.Rules != nil || file.Children != nil {
		set.Rules, err = readRules(env, file.Rules)
		// A saved plan spells the default out.
		set.Defaulted = file.Children == nil && len(set.Rules) == 1 && set.Rules[0].Expected == DefaultRule && set.Rules[0].Check.Source == defaultCheck
		return err
	}
	set.Defaulted, set.fallback = true, &Rule{Expected: DefaultRule}
	set.fallback.Check, err = env.Condition(&yamlfile.Node{File: set.Node.File, Line: set.Node.Line, Kind: yamlfile.Scalar, Text: defaultCheck})
	return err
}

func readRules(env *expr.Env, file entries) ([]Rule, error) {
	var rules []Rule
	for _, n := range file.sorted() {
		check, err := env.Condition(n)
		if err != nil {
			return nil, err
		}
		rules = append(rules, Rule{Expected: n.Key, Check: check})
	}
	return rules, nil
}

func (s *Set) child(n *yamlfile.Node, name string) (*Child, error) {
	byName := map[string]*Child{}
	for _, child := range s.Children {
		byName[child.Name] = child
	}
	return lookUp(n, "child", name, byName)
}
