package evidence

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// text fills in each ${...} of a template. It writes "unknown" for what the runs cannot tell, and says why.
func (s *scope) text(n *yamlfile.Node) (string, *result.Gap) {
	if n.Kind != yamlfile.Scalar {
		s.mistakes.add(n.Errorf("expected a text: put one that starts with [ or {, or holds a colon, in quotes"))
	}
	var gap *result.Gap
	var out strings.Builder
	for rest := n.Text; ; {
		before, after, found := strings.Cut(rest, "${")
		out.WriteString(before)
		if !found {
			return oneLine(out.String()), gap
		}
		end := s.endOfExpression(after)
		if end < 0 {
			s.mistakes.add(n.Errorf("this ${ has no closing }: write ${'${'} for the characters themselves"))
			return "", nil
		}
		value, kind := s.eval(n, after[:end])
		if !printable(kind) {
			s.mistakes.add(n.Errorf("${%.120s} gives a %s, and a text takes strings, numbers and lists of them", after[:end], kind))
		}
		out.WriteString(format(value))
		gap, rest = cmp.Or(gap, gapIn(value)), after[end+1:]
	}
}

// endOfExpression finds the first brace that closes a whole expression, or failing that the first at all.
func (s *scope) endOfExpression(text string) int {
	const mostBraces = 32
	for end, tried := 0, 0; end < len(text) && tried < mostBraces; end++ {
		if text[end] != '}' {
			continue
		}
		if _, issues := s.env.Parse(text[:end]); issues.Err() == nil {
			return end
		}
		tried++
	}
	return strings.IndexByte(text, '}')
}

func printable(kind *cel.Type) bool {
	if kind.Kind() == types.ListKind {
		return printable(kind.Parameters()[0])
	}
	return kind.Kind() != types.OpaqueKind && kind.Kind() != types.MapKind
}

func format(value ref.Val) string {
	switch v := value.(type) {
	case *types.Err:
		return "unknown"
	case types.Double:
		return quantity.Prose.Number(float64(v))
	case types.String, types.Int, types.Uint, types.Bool:
		return fmt.Sprint(v.Value())
	case traits.Lister:
		return cmp.Or(wording.List(lists.Map(itemsOf(v), format)), "none")
	}
	return value.Type().TypeName()
}
