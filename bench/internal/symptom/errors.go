package symptom

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/internal/wording"
)

// longestQuote is how much of a log's line is quoted.
const longestQuote = 300

var (
	// errorField matches the error of a line as zap, klog and slog write it.
	errorField = regexp.MustCompile(`(?:"err(?:or)?": ?|\berr(?:or)?=)("(?:[^"\\]|\\.)*")`)
	particular = regexp.MustCompile(`"[^"]*"|\S*\d\S*`)
)

// ErrorKind returns the error that a line of a log has, without its names and numbers. It is empty if there is none.
func ErrorKind(line []byte) string {
	match := errorField.FindSubmatch(line)
	if match == nil {
		return ""
	}
	text, _ := strconv.Unquote(string(match[1]))
	return particular.ReplaceAllString(text, "*")
}

// CommonErrors returns the first error of each of a log's commonest kinds. After the first, it leaves out a kind that
// came once, or under a fifth as often.
func CommonErrors(log []byte, most int) []string {
	var kinds []string
	counts, first := map[string]int{}, map[string]string{}
	for _, match := range errorField.FindAllSubmatch(log, -1) {
		text, err := strconv.Unquote(string(match[1]))
		if err != nil || text == "" {
			continue
		}
		kind := ErrorKind(match[0])
		if counts[kind]++; counts[kind] == 1 {
			kinds, first[kind] = append(kinds, kind), text
		}
	}
	slices.SortStableFunc(kinds, func(a, b string) int { return counts[b] - counts[a] })
	var quotes []string
	for _, kind := range kinds[:min(most, len(kinds))] {
		if quotes == nil || counts[kind] > 1 && 5*counts[kind] >= counts[kinds[0]] {
			quotes = append(quotes, quote(first[kind]))
		}
	}
	return quotes
}

func quote(text string) string {
	return wording.Clip(strings.Join(strings.Fields(text), " "), longestQuote)
}
