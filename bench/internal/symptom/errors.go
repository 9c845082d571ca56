package symptom

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// longestQuote is how much of a log's line is quoted.
const longestQuote = 300

var (
	// errorField matches the error of a line as zap, klog and slog write it.
	errorField = regexp.MustCompile(`(?:"err(?:or)?": ?|\berr(?:or)?=)("(?:[^"\\]|\\.)*")`)
	particular = regexp.MustCompile(`"[^"]*"|\S*\d\S*`)
)

// CommonestError returns the first of the errors in a log that are most often alike, or "".
func CommonestError(log []byte) string {
	counts, first, commonest := map[string]int{}, map[string]string{}, ""
	for _, match := range errorField.FindAllSubmatch(log, -1) {
		text, err := strconv.Unquote(string(match[1]))
		if err != nil || text == "" {
			continue
		}
		kind := particular.ReplaceAllString(text, "*")
		first[kind] = cmp.Or(first[kind], text)
		if counts[kind]++; counts[kind] > counts[commonest] {
			commonest = kind
		}
	}
	return quote(first[commonest])
}

func quote(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if runes := []rune(text); len(runes) > longestQuote {
		return string(runes[:longestQuote]) + "…"
	}
	return text
}
