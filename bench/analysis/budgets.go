package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// applyBudgets gates the rows under a budget that the reference measured. Of one list the first budget that matches
// applies, and of the gate's and the base's the stricter.
func (a *analyzer) applyBudgets(gate *result.Gate) {
	for _, budgets := range [][]result.Budget{gate.Budgets, gate.BaseBudgets} {
		applied := map[result.Row]bool{}
		for _, budget := range budgets {
			for _, row := range a.rowsUnder(budget) {
				if i := slices.Index(a.gated, row); i < 0 {
					a.gated, a.budgets = append(a.gated, row), append(a.budgets, budget.Max)
				} else if !applied[row] {
					a.budgets[i] = min(a.budgets[i], budget.Max)
				}
				applied[row] = true
			}
		}
	}
	a.noteUnmatched(lists.Filter(gate.Budgets, func(b result.Budget) bool { return len(a.rowsUnder(b)) == 0 }))
}

func (a *analyzer) rowsUnder(budget result.Budget) (rows []result.Row) {
	for _, m := range a.summary.Metrics {
		pair := result.Row{Metric: m.Name, Phase: m.Phase}
		if m.Values[0].Median != nil && result.Matches(budget.Metric, m.Name) && a.inPhase(pair, budget.Phase) {
			rows = append(rows, pair)
		}
	}
	return rows
}

// inPhase picks few rows when a budget names no phase, since each added row makes the correction stricter.
func (a *analyzer) inPhase(pair result.Row, pattern string) bool {
	switch {
	case pattern != "":
		return result.Matches(pattern, pair.Phase)
	case slices.ContainsFunc(a.headlines, func(h result.Row) bool { return h.Metric == pair.Metric }):
		return slices.Contains(a.headlines, pair)
	case measure.FamilyOf(pair.Metric).Kind == measure.Level:
		loaded, _ := judge.LevelPhases(a.reference.records[0])
		return pair.Phase == loaded
	}
	return pair.Phase == result.AllPhases
}

// noteUnmatched tells a misspelt metric from one that is right, and that this run has no figure for.
func (a *analyzer) noteUnmatched(budgets []result.Budget) {
	names := measure.Names(a.trials())
	var idle, unmeasured []string
	for _, b := range budgets {
		switch {
		case len(a.reference.trials) == 0 || a.couldOccur(b.Metric):
			idle = append(idle, b.Metric)
		case slices.ContainsFunc(names, func(name string) bool { return result.Matches(b.Metric, name) }):
			unmeasured = append(unmeasured, b.Metric)
		default:
			distance := func(name string) int {
				return levenshtein.ComputeDistance(strings.ToLower(b.Metric), strings.ToLower(name))
			}
			nearest := slices.SortedStableFunc(slices.Values(names), func(x, y string) int { return cmp.Compare(distance(x), distance(y)) })
			a.summary.Gate.Caveats = append(a.summary.Gate.Caveats, result.Caveat{Kind: result.CaveatMisspelt, Metric: b.Metric, Patterns: nearest[:3]})
		}
	}
	a.noteIf(len(unmeasured) > 0, result.Caveat{Kind: result.CaveatUnmeasured, Patterns: unmeasured})
	a.noteIf(len(idle) > 0, result.Caveat{Kind: result.CaveatNotGated, Patterns: idle})
}

// couldOccur is true of a budget that guards against requests which no side makes yet.
func (a *analyzer) couldOccur(pattern string) bool {
	parts := strings.Split(pattern, "/")
	if parts[0] == "api-status" && len(parts) == 2 {
		return len(parts[1]) <= len("404") && strings.Trim(parts[1], "0123456789*") == ""
	}
	if parts[0] != "api" || len(parts) < 3 || len(parts) > 3 && !slices.Contains([]string{"status", "scale", "finalizers", "eviction", "*"}, parts[3]) {
		return false
	}
	for kind := range scheme.Scheme.AllKnownTypes() {
		if plural, _ := meta.UnsafeGuessKindToResource(kind); result.Matches(parts[2], plural.Resource) {
			return true
		}
	}
	return slices.ContainsFunc(a.trials(), func(t *measure.Trial) bool { return t.Inventory.Watched.Has(parts[2]) })
}
