package expr

import (
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/reconbench/reconbench/internal/yamlfile"
)

const (
	// maxCost limits one evaluation, in CEL's units, which are about one step each.
	maxCost = 200_000
	// assumedSize stands for the length of lists and strings that are not known until a run.
	assumedSize = 10
	// maxValueBytes limits what one expression or template gives, with bytesPerValue added for each value in it.
	maxValueBytes = 4 << 20
	bytesPerValue = 16
	// Compiling is slow, and aliases can repeat an expression many times over.
	maxExpressions = 5_000
	maxSourceBytes = 128 << 10
)

// compiled counts a workload's expressions, across all its Envs.
type compiled struct{ expressions, bytes int }

func (c *compiled) add(n *yamlfile.Node, source string) error {
	c.expressions, c.bytes = c.expressions+1, c.bytes+len(source)
	if c.expressions > maxExpressions || c.bytes > maxSourceBytes {
		return n.Errorf("with its aliases and routines expanded, the workload is over the limit of %d expressions or %d KiB of them", maxExpressions, maxSourceBytes>>10)
	}
	return nil
}

// costs adds to CEL's own accounting, before and during an evaluation.
type costs struct{}

func (costs) EstimateSize(checker.AstNode) *checker.SizeEstimate {
	return &checker.SizeEstimate{Max: assumedSize}
}

func (costs) EstimateCallCost(string, string, *checker.AstNode, []checker.AstNode) *checker.CallEstimate {
	return nil
}

// CallCost charges +, sum and repeat by size. At CEL's one step each, a value could be doubled 40 times for next to nothing.
func (costs) CallCost(function, _ string, args []ref.Val, result ref.Val) *uint64 {
	if function != operators.Add && function != "sum" && function != "repeat" {
		return nil
	}
	if text, ok := result.(types.String); ok {
		return new(1 + uint64(len(text))/10)
	}
	if last, ok := args[len(args)-1].(traits.Sizer); ok {
		return new(max(1, uint64(last.Size().(types.Int))))
	}
	return nil
}

// boundedStrings defines anew the functions whose value can be the product of their arguments' sizes, because CEL
// charges for a call only once it has returned.
func boundedStrings() []cel.EnvOption {
	text, list := cel.StringType, cel.ListType(cel.StringType)
	return []cel.EnvOption{
		cel.Function("replace",
			cel.MemberOverload("string_replace_string_string", []*cel.Type{text, text, text}, text, cel.FunctionBinding(replace)),
			cel.MemberOverload("string_replace_string_string_int", []*cel.Type{text, text, text, cel.IntType}, text, cel.FunctionBinding(replace))),
		cel.Function("repeat", cel.MemberOverload("string_repeat_int", []*cel.Type{text, cel.IntType}, text, cel.BinaryBinding(repeat))),
		cel.Function("join",
			cel.MemberOverload("list_join", []*cel.Type{list}, text, cel.FunctionBinding(join)),
			cel.MemberOverload("list_join_string", []*cel.Type{list, text}, text, cel.FunctionBinding(join))),
	}
}

func replace(args ...ref.Val) ref.Val {
	text, from, to := string(args[0].(types.String)), string(args[1].(types.String)), string(args[2].(types.String))
	count := strings.Count(text, from)
	if len(args) > 3 && args[3].(types.Int) >= 0 {
		count = min(count, int(args[3].(types.Int)))
	}
	if len(text)+count*(len(to)-len(from)) > maxValueBytes {
		return types.WrapErr(errTooLarge)
	}
	return types.String(strings.Replace(text, from, to, count))
}

func repeat(value, times ref.Val) ref.Val {
	text, count := string(value.(types.String)), int64(times.(types.Int))
	if count < 0 {
		return types.NewErr("repeat takes a count of at least 0, not %d", count)
	}
	if count > int64(maxValueBytes/max(1, len(text))) {
		return types.WrapErr(errTooLarge)
	}
	return types.String(strings.Repeat(text, int(count)))
}

func join(args ...ref.Val) ref.Val {
	var separator types.String
	if len(args) > 1 {
		separator = args[1].(types.String)
	}
	var parts []string
	size := 0
	for items := args[0].(traits.Lister).Iterator(); items.HasNext() == types.True; {
		item := items.Next()
		part, ok := item.(types.String)
		if !ok {
			return types.NewErr("join takes a list of strings, and this one holds a value of type %s", item.Type().TypeName())
		}
		if size += len(part) + len(separator); size > maxValueBytes {
			return types.WrapErr(errTooLarge)
		}
		parts = append(parts, string(part))
	}
	return types.String(strings.Join(parts, string(separator)))
}
