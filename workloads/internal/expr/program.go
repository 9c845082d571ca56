package expr

import (
	"errors"
	"fmt"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"

	"github.com/reconbench/reconbench/internal/yamlfile"
)

// ErrTooCostly marks an evaluation that was stopped at maxCost.
var ErrTooCostly = errors.New("the expression costs more than the limit")

var errTooLarge = fmt.Errorf("the value is over the limit of %d MiB", maxValueBytes>>20)

// Scope holds the values of the variables, and adds up what evaluations with it have cost.
type Scope struct {
	Values map[string]any
	Cost   uint64
	// Bytes is about the size of the values that they gave.
	Bytes int
}

// Program is an expression in a file. An [Env] compiles it.
type Program struct {
	yamlfile.Named
	Source string
	// Withheld is set if a history lacks the source. Its results are in the events.
	Withheld bool

	program cel.Program
	output  *cel.Type
}

// Holds evaluates a condition. A nil one holds.
func (p *Program) Holds(s *Scope) (bool, error) {
	if p == nil {
		return true, nil
	}
	value, err := p.Eval(s)
	holds, ok := value.(bool)
	if err == nil && !ok {
		err = p.Node.Errorf("the expression must give true or false, not %.80v", value)
	}
	return holds, err
}

// Eval returns the expression's value in the types of decoded JSON.
func (p *Program) Eval(s *Scope) (any, error) {
	result, details, err := p.program.Eval(s.Values)
	if details != nil && details.ActualCost() != nil {
		s.Cost += *details.ActualCost()
	}
	if errors.As(err, &interpreter.EvalCancelledError{}) {
		return nil, p.Node.Errorf("%w of %d steps", ErrTooCostly, maxCost)
	}
	var value any
	if err == nil {
		budget := maxValueBytes
		value, err = native(result, &budget)
		s.Bytes += maxValueBytes - budget
	}
	if err != nil {
		return nil, p.Node.Errorf("%w", err)
	}
	return value, nil
}

// native has a budget of bytes because a cheap expression can repeat one value many times over.
func native(value ref.Val, budget *int) (any, error) {
	if *budget -= bytesPerValue; *budget < 0 {
		return nil, errTooLarge
	}
	switch v := value.(type) {
	case types.Null:
		return nil, nil
	case types.String:
		*budget -= len(v)
		return string(v), nil
	case types.Bool, types.Int, types.Double:
		return v.Value(), nil
	case types.Duration:
		return v.String(), nil
	case traits.Mapper:
		return nativeMap(v, budget)
	case traits.Lister:
		list := []any{}
		for items := v.Iterator(); items.HasNext() == types.True; {
			item, err := native(items.Next(), budget)
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		return list, nil
	}
	return nil, fmt.Errorf("a value of type %s has no form in JSON: convert it with string() or int()", value.Type().TypeName())
}

func nativeMap(from traits.Mapper, budget *int) (any, error) {
	entries := map[string]any{}
	for keys := from.Iterator(); keys.HasNext() == types.True; {
		key := keys.Next()
		name, ok := key.(types.String)
		if !ok {
			return nil, errors.New("the keys of a map must be strings")
		}
		*budget -= len(name)
		value, err := native(from.Get(key), budget)
		if err != nil {
			return nil, err
		}
		entries[string(name)] = value
	}
	return entries, nil
}
