package evidence

import (
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// maxCost limits one evaluation, in CEL's units, which are about one step each.
const maxCost = 100_000

// costLimit also replaces cel-go's own costs of distinct, sort and sortBy, which panic on a list that is unknown.
func costLimit() []cel.ProgramOption {
	trackers := []interpreter.CostTrackerOption{interpreter.OverloadCostTracker("list_distinct", everyPair)}
	for _, kind := range []*cel.Type{
		cel.IntType, cel.UintType, cel.DoubleType, cel.BoolType, cel.DurationType, cel.TimestampType, cel.StringType, cel.BytesType,
	} {
		for _, function := range []string{"sort", "sortByAssociatedKeys"} {
			trackers = append(trackers, interpreter.OverloadCostTracker("list_"+kind.TypeName()+"_"+function, everyPair))
		}
	}
	return []cel.ProgramOption{cel.CostLimit(maxCost), cel.CostTrackerOptions(trackers...)}
}

// everyPair is the cost of comparing each item of a list with each.
func everyPair(args []ref.Val, _ ref.Val) *uint64 {
	var size uint64
	if list, ok := args[0].(traits.Lister); ok {
		size = uint64(list.Size().(types.Int))
	}
	return new(1 + size*size)
}
