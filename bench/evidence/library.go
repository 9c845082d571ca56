package evidence

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
)

var (
	runType  = cel.OpaqueType("Run")
	sideType = cel.OpaqueType("Side")
	pairType = cel.OpaqueType("Pair")
	huntType = cel.OpaqueType("Hunt")
)

// library declares all that an expression may call.
func library(m *mistakes) []cel.EnvOption {
	numbers, texts := cel.ListType(cel.DoubleType), cel.ListType(cel.StringType)
	onRun, onSide, onPair := methods[*run]{runType, m}, methods[*side]{sideType, m}, methods[pair]{pairType, m}
	onHunt := methods[hunted]{huntType, m}
	return []cel.EnvOption{
		cel.CrossTypeNumericComparisons(true), ext.Strings(), ext.Math(), ext.Lists(),
		cel.Function("percent", cel.Overload("percent", []*cel.Type{cel.DoubleType}, cel.StringType,
			cel.UnaryBinding(func(share ref.Val) ref.Val {
				return types.String(quantity.Prose.Percent(float64(share.(types.Double))))
			}))),

		method0(onRun, "steps", cel.ListType(pairType), (*run).steps),
		method1(onRun, "side", sideType, (*run).side),
		method2(onRun, "pair", pairType, (*run).pair),

		method0(onSide, "name", cel.StringType, func(s *side) (string, error) { return s.name, nil }),
		method1(onSide, "violations", texts, (*side).violations),
		method2(onSide, "median", cel.DoubleType, (*side).median),
		method2(onSide, "show", cel.StringType, (*side).show),

		method0(onPair, "before", sideType, func(p pair) (*side, error) { return p.before, nil }),
		method0(onPair, "after", sideType, func(p pair) (*side, error) { return p.after, nil }),
		method0(onPair, "regressions", texts, pair.regressions),
		method1(onPair, "changes", texts, pair.changes),
		method1(onPair, "headlines", texts, pair.headlines),
		method2(onPair, "medians", numbers, pair.medians),
		method2(onPair, "change", cel.DoubleType, pair.change),
		method2(onPair, "interval", numbers, pair.interval),
		method2(onPair, "verdict", cel.StringType, pair.verdict),
		method2(onPair, "show", cel.StringType, pair.show),
		method2(onPair, "showChange", cel.StringType, pair.showChange),
		method0(onHunt, "findings", texts, hunted.findings),
		method1(onHunt, "points", cel.DoubleType, counting(func(t result.Tally) int { return t.Points })),
		method1(onHunt, "tried", cel.DoubleType, counting(func(t result.Tally) int { return t.Tried })),
		method1(onHunt, "survived", cel.DoubleType, counting(func(t result.Tally) int { return t.Survived })),
		method1(onHunt, "broke", cel.DoubleType, counting(func(t result.Tally) int { return t.Broke })),
	}
}

// methods binds Go methods of R, which all take strings, to a CEL type.
type methods[R any] struct {
	receiver *cel.Type
	mistakes *mistakes
}

func method0[R, V any](on methods[R], name string, kind *cel.Type, f func(R) (V, error)) cel.EnvOption {
	return on.bind(name, 0, kind, func(r R, _ []string) (any, error) { return f(r) })
}

func method1[R, V any](on methods[R], name string, kind *cel.Type, f func(R, string) (V, error)) cel.EnvOption {
	return on.bind(name, 1, kind, func(r R, args []string) (any, error) { return f(r, args[0]) })
}

func method2[R, V any](on methods[R], name string, kind *cel.Type, f func(R, string, string) (V, error)) cel.EnvOption {
	return on.bind(name, 2, kind, func(r R, args []string) (any, error) { return f(r, args[0], args[1]) })
}

func (on methods[R]) bind(name string, arity int, kind *cel.Type, call func(R, []string) (any, error)) cel.EnvOption {
	params := append([]*cel.Type{on.receiver}, slices.Repeat([]*cel.Type{cel.StringType}, arity)...)
	return cel.Function(name, cel.MemberOverload(on.receiver.TypeName()+"_"+name, params, kind, cel.FunctionBinding(func(values ...ref.Val) ref.Val {
		args := lists.Map(values[1:], func(v ref.Val) string { return string(v.(types.String)) })
		value, err := call(values[0].(handle[R]).value, args)
		if err == nil {
			return adapt(value)
		}
		// A mistake is noted here, because && and || drop an error when their other operand decides.
		if !errors.As(err, new(gapError)) {
			on.mistakes.add(on.mistakes.at.Errorf("%w", err))
		}
		return types.WrapErr(err)
	})))
}

func adapt(value any) ref.Val {
	switch v := value.(type) {
	case *side:
		return handle[*side]{v, sideType}
	case pair:
		return handle[pair]{v, pairType}
	case []pair:
		return types.NewRefValList(types.DefaultTypeAdapter, lists.Map(v, func(p pair) ref.Val { return adapt(p) }))
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

// handle carries a Go value through CEL, which can only call methods on it.
type handle[T any] struct {
	value T
	kind  *cel.Type
}

func (h handle[T]) Type() ref.Type              { return h.kind }
func (h handle[T]) Value() any                  { return h.value }
func (h handle[T]) Equal(other ref.Val) ref.Val { return types.Bool(ref.Val(h) == other) }

func (h handle[T]) ConvertToType(ref.Type) ref.Val {
	return types.NewErr("a %s cannot be converted", h.kind)
}

func (h handle[T]) ConvertToNative(reflect.Type) (any, error) {
	return nil, fmt.Errorf("a %s cannot be converted", h.kind)
}
