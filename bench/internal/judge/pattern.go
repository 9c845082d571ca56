package judge

import (
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// Pattern is a name in which * stands for any text, slashes included.
type Pattern string

// Matches reports whether the whole name fits.
func (p Pattern) Matches(name string) bool { return result.Matches(string(p), name) }

// Candidates lists the metrics that the pattern could match. A * in one of them stands for what only a run
// can tell, such as a controller's name.
func (p Pattern) Candidates() []string {
	pattern := string(p)
	before, _, open := strings.Cut(pattern, "*")
	after := pattern[strings.LastIndex(pattern, "*")+1:]
	return slices.DeleteFunc(measure.Examples(), func(name string) bool {
		start, end, varies := strings.Cut(name, "*")
		if !open || !varies {
			return !p.Matches(name) && !Pattern(name).Matches(pattern)
		}
		// Two patterns share a name if their beginnings agree, and their ends.
		return !strings.HasPrefix(start, before) && !strings.HasPrefix(before, start) || !strings.HasSuffix(end, after) && !strings.HasSuffix(after, end)
	})
}
