package judge

import (
	"regexp"
	"strings"
)

// Pattern is a name in which * stands for any text, slashes included.
type Pattern string

// Matches reports whether the whole name fits.
func (p Pattern) Matches(name string) bool {
	if !strings.Contains(string(p), "*") {
		return string(p) == name
	}
	matched, _ := regexp.MatchString("(?s)^"+strings.ReplaceAll(regexp.QuoteMeta(string(p)), `\*`, ".*")+"$", name)
	return matched
}
