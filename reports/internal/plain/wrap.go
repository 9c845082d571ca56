package plain

import (
	"iter"
	"sort"
	"strings"
	"unicode"
)

// longestLine bounds the search for the end of a line.
const longestLine = 400

// Wrap yields the start and the end of each line of s. A line fits, unless it is one character, and has no space at either end.
func Wrap(s []rune, fits func(string) bool) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start := 0; start < len(s); start++ {
			if s[start] == ' ' {
				continue
			}
			rest := s[start:]
			limit := sort.Search(min(len(rest), longestLine), func(n int) bool { return !fits(string(rest[:n+1])) })
			end := start + breakAt(rest, max(limit, 1))
			for s[end-1] == ' ' {
				end--
			}
			if !yield(start, end) {
				return
			}
			start = end - 1
		}
	}
}

// breakAt finds the end of a line at or before limit: a space, or else punctuation or a capital within a name, or else limit.
func breakAt(s []rune, limit int) int {
	const shortest = 3 // A mark or a side's letter stays with its name.
	for _, between := range []func(before, after rune) bool{
		func(_, after rune) bool { return after == ' ' },
		func(before, _ rune) bool { return strings.ContainsRune("/,-_.", before) },
		func(before, after rune) bool { return unicode.IsLower(before) && unicode.IsUpper(after) },
	} {
		for i := limit; i >= shortest && limit < len(s); i-- {
			if between(s[i-1], s[i]) {
				return i
			}
		}
	}
	return limit
}
