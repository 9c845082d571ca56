package reach

import (
	"cmp"
	"go/ast"
	"go/types"
	"maps"
	"slices"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// Target is a statement, with the program that has it.
type Target struct {
	*Statement
	In *Program
}

// Change is a statement that only one of two programs has.
type Change struct {
	Target
	// Removed is set for one of the base's, and Replaced if the head has another in its place.
	Removed, Replaced bool
	// near is where the head has it, or had.
	near *Statement
}

// Ran reports whether it has, on the side that has it.
func (c Change) Ran() bool { return c.In.Ran(c.Statement) }

// Changes leaves out a function that is gone whole: its callers have changed, or it had none.
func Changes(base, head *Program) []Change {
	var changes []Change
	for _, key := range slices.Sorted(maps.Keys(head.functions)) {
		now, before := head.functions[key].statements, cmp.Or(base.functions[key], &function{}).statements
		for _, op := range difflib.NewMatcherWithJunk(tokensOf(before), tokensOf(now), false, nil).GetOpCodes() {
			if op.Tag == 'e' {
				continue
			}
			for i, s := range before[op.I1:op.I2] {
				c := Change{Target: Target{s, base}, Removed: true, Replaced: i < op.J2-op.J1, near: s}
				if len(now) > 0 {
					c.near = now[min(op.J1, len(now)-1)]
				}
				changes = append(changes, c)
			}
			for _, s := range now[op.J1:op.J2] {
				changes = append(changes, Change{Target: Target{s, head}, near: s})
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.near.File.Shown, b.near.File.Shown), a.near.Line-b.near.Line)
	})
	return changes
}

func tokensOf(statements []*Statement) []string {
	return lists.Map(statements, func(s *Statement) string { return s.tokens })
}

// Affected returns the head's statements that read a constant or a variable whose value has changed.
func Affected(base, head *Program) []Target {
	changed := map[string]bool{}
	for name, values := range head.values {
		changed[name] = !slices.EqualFunc(values, base.values[name], func(a, b ast.Expr) bool { return types.ExprString(a) == types.ExprString(b) })
	}
	return head.targets(lists.Filter(head.statements, func(s *Statement) bool {
		reads := false
		inspectHead(s.node, func(node ast.Node) bool {
			name, ok := node.(*ast.Ident)
			reads = reads || ok && changed[name.Name]
			return !reads
		})
		return reads
	}))
}

func (p *Program) targets(statements []*Statement) []Target {
	return lists.Map(statements, func(s *Statement) Target { return Target{s, p} })
}

// Count says how many of the changes ran. One that was replaced is listed, and its successor counts for it.
func Count(changes []Change) *result.ChangedReach {
	r := &result.ChangedReach{Missed: []string{}}
	for _, c := range changes {
		r.Lines = append(r.Lines, result.ChangedLine{File: c.File.Shown, Line: c.Line, Text: c.Text, Removed: c.Removed, Ran: c.Ran()})
		if c.Replaced {
			continue
		}
		if r.Statements++; c.Ran() {
			r.Reached++
		} else if !slices.Contains(r.Missed, c.near.Place()) {
			r.Missed = append(r.Missed, c.near.Place())
		}
	}
	return r
}
