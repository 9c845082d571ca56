// Package expr compiles and evaluates a workload's CEL: bare expressions, and ${...} inside YAML values.
package expr

import (
	"cmp"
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

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// Env is the set of names that an expression may use. A name such as vars.type is declared whole, so that a misspelt
// one fails to compile.
type Env struct {
	cel      *cel.Env
	names    []string
	compiled *compiled
	err      error // of making cel, which the first expression reports
}

// NewEnv returns an Env that holds the parameters as constants.
func NewEnv(params map[string]any) *Env {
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
	e.cel, e.err = cel.NewEnv(options...)
	return e
}

func sum(list ref.Val) ref.Val {
	var total ref.Val = types.IntZero
	for items := list.(traits.Lister).Iterator(); items.HasNext() == types.True && !types.IsError(total); {
		total = total.(traits.Adder).Add(items.Next())
	}
	return total
}

// With returns an Env that has further variables.
func (e *Env) With(names ...string) *Env {
	if e.err != nil {
		return e
	}
	options := lists.Map(names, func(name string) cel.EnvOption { return cel.Variable(name, cel.DynType) })
	extended, err := e.cel.Extend(options...)
	return &Env{cel: extended, names: slices.Concat(e.names, names), compiled: e.compiled, err: err}
}

// Expression compiles a bare expression. An absent or withheld one needs nothing.
func (e *Env) Expression(p *Program) error {
	switch {
	case p == nil || p.Withheld:
		return nil
	case p.Node.Kind != yamlfile.Scalar:
		return p.Node.Errorf("expected a CEL expression: put one that starts with [ or {, or holds a colon, in quotes")
	case strings.HasPrefix(p.Node.Text, "${"):
		return p.Node.Errorf("%s is a CEL expression already: leave out the ${ and }", p.Name)
	}
	return e.compile(p, p.Node.Text)
}

// Conditions compiles bare expressions that give true or false.
func (e *Env) Conditions(programs ...*Program) error {
	for _, p := range programs {
		if err := e.Expression(p); err != nil {
			return err
		}
		if p != nil && p.output != nil && p.output.Kind() != types.BoolKind && p.output.Kind() != types.DynKind {
			return p.Node.Errorf("the expression must give true or false, not a value of type %s", p.output)
		}
	}
	return nil
}

func (e *Env) compile(p *Program, source string) error {
	if err := cmp.Or(e.err, e.compiled.add(p.Node, source)); err != nil {
		return err
	}
	ast, issues := e.cel.Compile(source)
	if issues.Err() != nil {
		return p.Node.Errorf("in %.120q: %w", strings.TrimSpace(source), e.explain(source, issues.Errors()[0].Message))
	}
	if cost, err := e.cel.EstimateCost(ast, costs{}); err != nil || cost.Max > maxCost {
		return p.Node.Errorf("the expression may cost more than the limit of %d steps", maxCost)
	}
	program, err := e.cel.Program(ast, cel.CostLimit(maxCost), cel.CostTracking(costs{}), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return p.Node.Errorf("in %.120q: %w", source, err)
	}
	p.Source, p.program, p.output = source, program, ast.OutputType()
	return nil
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
