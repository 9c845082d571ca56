package evidence

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// gapError carries a gap through CEL's evaluation. It is no mistake of the file's.
type gapError result.Gap

func (g gapError) Error() string { return wording.Gap(result.Gap(g)) }

// mistakes keeps the first mistake found in a file. Evaluation goes on after one, with values that do not matter.
type mistakes struct {
	first error
	// at is the expression under evaluation.
	at *yamlfile.Node
}

func (m *mistakes) add(err error) {
	m.first = cmp.Or(m.first, err)
}

// scope evaluates expressions with the names that are defined at one place in a file.
type scope struct {
	env    *cel.Env
	values map[string]any
	// sources has the runs behind each name, and used those behind all that was evaluated here.
	sources  map[string]sets.Set[string]
	used     sets.Set[string]
	mistakes *mistakes
}

func newScope(runs []result.EvidenceRun, hunts []result.EvidenceHunt) (*scope, error) {
	s := &scope{values: map[string]any{}, sources: map[string]sets.Set[string]{}, mistakes: &mistakes{}}
	options := library(s.mistakes)
	for _, record := range runs {
		r, err := newRun(record)
		if err != nil {
			return nil, err
		}
		options = append(options, cel.Variable(r.name, runType))
		s.values[r.name], s.sources[r.name] = handle[*run]{r, runType}, sets.New(r.name)
	}
	for _, h := range hunts {
		options = append(options, cel.Variable(h.Name, huntType))
		s.values[h.Name], s.sources[h.Name] = handle[hunted]{hunted(h), huntType}, sets.New(h.Name)
	}
	var err error
	s.env, err = cel.NewEnv(options...)
	return s, err
}

func (s *scope) inner() *scope {
	return &scope{env: s.env, values: maps.Clone(s.values), sources: maps.Clone(s.sources), used: sets.Set[string]{}, mistakes: s.mistakes}
}

var identifier = regexp.MustCompile(`^[a-zA-Z]\w*$`)

// let returns an inner scope with further names, each of which may use those above it.
func (s *scope) let(definitions *yamlfile.Node) *scope {
	s = s.inner()
	if definitions == nil {
		return s
	}
	if definitions.Kind != yamlfile.Mapping {
		s.mistakes.add(definitions.Errorf("let must map names to expressions"))
	}
	for _, n := range definitions.Items {
		value, kind := s.eval(n, n.Text)
		s.define(n, n.Key, value, kind)
		s.sources[n.Key], s.used = s.used, sets.Set[string]{}
	}
	return s
}

func (s *scope) define(n *yamlfile.Node, name string, value ref.Val, kind *cel.Type) {
	if _, taken := s.values[name]; taken || !identifier.MatchString(name) {
		s.mistakes.add(n.Errorf("%.80q cannot be defined here: a name is letters, digits and _, and is not in use", name))
		return
	}
	env, err := s.env.Extend(cel.Variable(name, kind))
	if err != nil {
		s.mistakes.add(n.Errorf("%w", err))
		return
	}
	s.env, s.values[name] = env, value
}

// each returns a scope for each item of a list, in which the item is called row. With no list, it is this scope alone.
func (s *scope) each(n *yamlfile.Node) ([]*scope, *result.Gap) {
	if n == nil {
		return []*scope{s}, nil
	}
	value, kind := s.eval(n, n.Text)
	if kind.Kind() != types.ListKind {
		s.mistakes.add(n.Errorf("each must give a list, not a value of type %s", kind))
		return nil, nil
	}
	// Where the list is unknown, so is its one row, which is enough to check the cells.
	rows := []ref.Val{value}
	if list, ok := value.(traits.Lister); ok {
		rows = itemsOf(list)
	}
	scopes := make([]*scope, len(rows))
	for i, row := range rows {
		scopes[i] = s.inner()
		scopes[i].define(n, "row", row, kind.Parameters()[0])
	}
	return scopes, gapIn(value)
}

func (s *scope) condition(n *yamlfile.Node, absent bool) (bool, *result.Gap) {
	if n == nil {
		return absent, nil
	}
	alone := s.inner()
	value, kind := alone.eval(n, n.Text)
	maps.Copy(s.used, alone.used)
	if kind.Kind() != types.BoolKind {
		s.mistakes.add(n.Errorf("%s must give true or false, not a value of type %s", n.Key, kind))
	}
	if len(alone.used) == 0 {
		s.mistakes.add(n.Errorf("%s uses no run, and a verdict must come from a measurement", n.Key))
	}
	return value == types.True, gapIn(value)
}

// eval gives an error value for what is unknown, and also after a mistake.
func (s *scope) eval(n *yamlfile.Node, source string) (ref.Val, *cel.Type) {
	fail := func(err error) (ref.Val, *cel.Type) {
		s.mistakes.add(n.Errorf("in %.120q: %w", oneLine(source), err))
		return types.WrapErr(gapError{Kind: result.GapUndecided}), cel.DynType
	}
	if n.Kind != yamlfile.Scalar {
		return fail(errors.New("expected a CEL expression: put one that starts with [ or {, or holds a colon, in quotes"))
	}
	ast, issues := s.env.Compile(source)
	if issues.Err() != nil {
		return fail(errors.New(strings.TrimSuffix(issues.Errors()[0].Message, " (in container '')")))
	}
	for _, reference := range ast.NativeRep().ReferenceMap() {
		maps.Copy(s.used, s.sources[reference.Name])
	}
	program, err := s.env.Program(ast, costLimit()...)
	if err != nil {
		return fail(err)
	}
	s.mistakes.at = n
	value, _, err := program.Eval(s.values)
	if err != nil && !errors.As(err, new(gapError)) {
		return fail(err)
	}
	return value, ast.OutputType()
}

func gapIn(value ref.Val) *result.Gap {
	var gap gapError
	if err, ok := value.(*types.Err); ok && errors.As(err, &gap) {
		return new(result.Gap(gap))
	}
	return nil
}

func itemsOf(list traits.Lister) []ref.Val {
	var items []ref.Val
	for iterator := list.Iterator(); iterator.HasNext() == types.True; {
		items = append(items, iterator.Next())
	}
	return items
}
