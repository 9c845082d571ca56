// Package expr compiles and evaluates a workload's CEL: bare expressions, and ${...} inside YAML values.
package expr

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/ext"

	"github.com/reconbench/reconbench/workloads/yamlfile"
)

// Env is the set of names that an expression may use. A name such as vars.type is declared whole, so that a misspelt
// one fails to compile.
type Env struct {
	cel      *cel.Env
	names    []string
	compiled *compiled
}

// NewEnv returns an Env that holds the parameters as constants.
func NewEnv(params map[string]any) (*Env, error) {
	options := []cel.EnvOption{
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.Strings(), ext.Bindings(),
		cel.Function("sum", cel.MemberOverload("list_sum", []*cel.Type{cel.ListType(cel.IntType)}, cel.IntType, cel.UnaryBinding(sum))),
	}
	options = append(options, boundedStrings()...)
	e := &Env{compiled: &compiled{}}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		value := types.DefaultTypeAdapter.NativeToValue(params[name])
		options = append(options, cel.Constant("params."+name, value.Type().(*types.Type), value))
		e.names = append(e.names, "params."+name)
	}
	var err error
	e.cel, err = cel.NewEnv(options...)
	return e, err
}

func sum(list ref.Val) ref.Val {
	var total ref.Val = types.IntZero
	for items := list.(traits.Lister).Iterator(); items.HasNext() == types.True && !types.IsError(total); {
		total = total.(traits.Adder).Add(items.Next())
	}
	return total
}

// With returns an Env that has further variables.
func (e *Env) With(names ...string) (*Env, error) {
	var options []cel.EnvOption
	for _, name := range names {
		options = append(options, cel.Variable(name, cel.DynType))
	}
	extended, err := e.cel.Extend(options...)
	return &Env{cel: extended, names: slices.Concat(e.names, names), compiled: e.compiled}, err
}

// Expression compiles a bare expression.
func (e *Env) Expression(n *yamlfile.Node) (*Program, error) {
	if n.Kind != yamlfile.Scalar {
		return nil, n.Errorf("expected a CEL expression: put one that starts with [ or {, or holds a colon, in quotes")
	}
	if strings.HasPrefix(n.Text, "${") {
		return nil, n.Errorf("%s is a CEL expression already: leave out the ${ and }", n.Key)
	}
	return e.compile(n, n.Text)
}

// Condition compiles a bare expression that gives true or false. An absent one gives nil, which always holds.
func (e *Env) Condition(n *yamlfile.Node) (*Program, error) {
	if n == nil {
		return nil, nil
	}
	p, err := e.Expression(n)
	if err == nil && p.output.Kind() != types.BoolKind && p.output.Kind() != types.DynKind {
		return nil, n.Errorf("the expression must give true or false, not a value of type %s", p.output)
	}
	return p, err
}

func (e *Env) compile(n *yamlfile.Node, source string) (*Program, error) {
	if err := e.compiled.add(n, source); err != nil {
		return nil, err
	}
	ast, issues := e.cel.Compile(source)
	if issues.Err() != nil {
		return nil, n.Errorf("in %.120q: %w", strings.TrimSpace(source), e.explain(source, issues.Errors()[0].Message))
	}
	if cost, err := e.cel.EstimateCost(ast, costs{}); err != nil || cost.Max > MaxCost {
		return nil, n.Errorf("the expression may cost more than the limit of %d steps", MaxCost)
	}
	program, err := e.cel.Program(ast, cel.CostLimit(MaxCost), cel.CostTracking(costs{}), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return nil, n.Errorf("in %.120q: %w", source, err)
	}
	return &Program{Source: source, Node: n, program: program, output: ast.OutputType()}, nil
}

var (
	undeclared = regexp.MustCompile(`^undeclared reference to '(\w+)'`)
	dottedName = regexp.MustCompile(`\b(params|vars|refs|children)\.\w+`)
)

// explain names the unknown variable in full, where CEL would name only its first part.
func (e *Env) explain(source, message string) error {
	match := undeclared.FindStringSubmatch(message)
	if match == nil {
		return errors.New(message)
	}
	if strings.Contains(source, match[1]+"(") {
		return errors.New("unknown function " + match[1])
	}
	for _, name := range dottedName.FindAllString(source, -1) {
		if !slices.Contains(e.names, name) {
			return yamlfile.Unknown("name", name, e.names)
		}
	}
	return yamlfile.Unknown("name", match[1], e.names)
}
