package judge

import (
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// Candidates lists the metrics that a pattern could match. A * in one of them stands for what only a run
// can tell, such as a controller's name.
func Candidates(pattern string) []string {
	before, _, open := strings.Cut(pattern, "*")
	after := pattern[strings.LastIndex(pattern, "*")+1:]
	return slices.DeleteFunc(measure.Examples(), func(name string) bool {
		start, end, varies := strings.Cut(name, "*")
		if !open || !varies {
			return !result.Matches(pattern, name) && !result.Matches(name, pattern)
		}
		// Two patterns share a name if their beginnings agree, and their ends.
		return !strings.HasPrefix(start, before) && !strings.HasPrefix(before, start) || !strings.HasSuffix(end, after) && !strings.HasSuffix(after, end)
	})
}
