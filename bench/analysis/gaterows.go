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
)

// gatedRows returns the rows under a budget that the reference measured, each one's budget, and the patterns that
// matched none. Where the base's budgets differ, the stricter one applies.
func (a *analyzer) gatedRows(gate *result.Gate) (set []judge.Pair, allowed []float64, unmatched []string) {
	set, allowed, unmatched = a.rowsUnder(gate.Budgets)
	rows, before, _ := a.rowsUnder(gate.BaseBudgets)
	for i, row := range rows {
		if own := slices.Index(set, row); own >= 0 {
			allowed[own] = min(allowed[own], before[i])
		} else {
			set, allowed = append(set, row), append(allowed, before[i])
		}
	}
	return set, allowed, unmatched
}

func (a *analyzer) rowsUnder(budgets []result.Budget) (set []judge.Pair, allowed []float64, unmatched []string) {
	for _, budget := range budgets {
		matched := false
		for _, m := range a.summary.Metrics {
			pair := judge.Pair{Metric: m.Name, Phase: m.Phase}
			if m.Values[0].Median == nil || !judge.Pattern(budget.Metric).Matches(m.Name) || !a.inPhase(pair, budget.Phase) {
				continue
			}
			if matched = true; !slices.Contains(set, pair) {
				set, allowed = append(set, pair), append(allowed, budget.Max)
			}
		}
		if !matched {
			unmatched = append(unmatched, budget.Metric)
		}
	}
	return set, allowed, unmatched
}

// inPhase picks few rows when a budget names no phase, since each added row makes the correction stricter.
func (a *analyzer) inPhase(pair judge.Pair, pattern string) bool {
	switch {
	case pattern != "":
		return judge.Pattern(pattern).Matches(pair.Phase)
	case slices.ContainsFunc(a.headlines, func(h judge.Pair) bool { return h.Metric == pair.Metric }):
		return slices.Contains(a.headlines, pair)
	case measure.FamilyOf(pair.Metric).Kind == measure.Level:
		loaded, _ := judge.LevelPhases(a.sides[0].trials[0].Record)
		return pair.Phase == loaded
	}
	return pair.Phase == result.AllPhases
}

// unmatchedBudgets tells a misspelt metric from one that is right, and that this run has no figure for.
func (a *analyzer) unmatchedBudgets(patterns []string) []result.Caveat {
	var names []string
	for _, m := range a.summary.Metrics {
		if !slices.Contains(names, m.Name) {
			names = append(names, m.Name)
		}
	}
	var caveats []result.Caveat
	idle, unmeasured := result.Caveat{Kind: result.CaveatNotGated}, result.Caveat{Kind: result.CaveatUnmeasured}
	for _, pattern := range patterns {
		switch {
		case len(a.sides[0].trials) == 0 || a.couldOccur(pattern):
			idle.Patterns = append(idle.Patterns, pattern)
			continue
		case slices.ContainsFunc(names, judge.Pattern(pattern).Matches):
			unmeasured.Patterns = append(unmeasured.Patterns, pattern)
			continue
		}
		distance := func(name string) int {
			return levenshtein.ComputeDistance(strings.ToLower(pattern), strings.ToLower(name))
		}
		nearest := slices.SortedStableFunc(slices.Values(names), func(x, y string) int { return cmp.Compare(distance(x), distance(y)) })
		caveats = append(caveats, result.Caveat{Kind: result.CaveatMisspelt, Metric: pattern, Patterns: nearest[:min(3, len(nearest))]})
	}
	return slices.DeleteFunc(append(caveats, unmeasured, idle), func(c result.Caveat) bool { return len(c.Patterns) == 0 })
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
	resource := judge.Pattern(parts[2])
	for kind := range scheme.Scheme.AllKnownTypes() {
		if plural, _ := meta.UnsafeGuessKindToResource(kind); resource.Matches(plural.Resource) {
			return true
		}
	}
	return slices.ContainsFunc(a.trials(), func(t *measure.Trial) bool { return t.Inventory.Watched[parts[2]] })
}
