package spec

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/workloads/internal/expr"
)

// StoredSets compiles the sets of a history's header, in its order. They have only what the judge needs.
func StoredSets(h *history.Header) ([]*Set, error) {
	params := map[string]any{}
	for name, param := range h.Params {
		params[name] = param.Value()
	}
	l := &loader{Spec: &Spec{}, env: expr.NewEnv(params)}
	for _, s := range h.Sets {
		at := &yamlfile.Node{File: "the set " + s.Name}
		set := &Set{
			Named: yamlfile.Named{Name: s.Name, Node: at}, Kind: schema.FromAPIVersionAndKind(s.APIVersion, s.Kind),
			Rules: storedPrograms(s.Rules), Learned: s.Learned, Defaulted: s.Defaulted,
		}
		set.Refs = lists.Map(storedPrograms(s.Refs), func(names *expr.Program) *Ref { return &Ref{Program: *names} })
		for _, c := range s.Children {
			selector, err := labels.Parse(c.Selector)
			l.check(err)
			set.Children = append(set.Children, &Child{
				Named: yamlfile.Named{Name: c.Name, Node: at}, Kind: schema.FromAPIVersionAndKind(c.APIVersion, c.Kind),
				Selector: selector, Labels: ParentLabels{Name: c.NameLabel, Namespace: c.NamespaceLabel, UID: c.UIDLabel},
				Required: storedProgram(c.Required), Allowed: storedProgram(c.Allowed), Rules: storedPrograms(c.Rules),
			})
		}
		l.Sets = append(l.Sets, set)
	}
	for _, set := range l.Sets {
		l.compileRules(set)
	}
	return l.Sets, l.err
}

func storedProgram(e *history.Expression) *expr.Program {
	if e == nil {
		return nil
	}
	n := &yamlfile.Node{File: e.File, Line: e.Line, Kind: yamlfile.Scalar, Text: e.Source}
	return &expr.Program{Named: yamlfile.Named{Name: e.Name, Node: n}, Withheld: e.Source == ""}
}

func storedPrograms(stored []history.Expression) []*expr.Program {
	return lists.Map(stored, func(e history.Expression) *expr.Program { return storedProgram(&e) })
}
