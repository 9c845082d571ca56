package yamlfile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/internal/invisible"
)

// source is the lines of a file, in which an error's cause may be plain to no reader.
type source []string

func sourceOf(data []byte) source { return strings.Split(string(data), "\n") }

// comment stops at a control character, which YAML forbids even there.
var comment = regexp.MustCompile(`(^| )#[^\x00-\x08\x0b-\x1f\x7f]*`)

// hint returns what to add to an error if one of some lines has an invisible character outside its comment.
func (s source) hint(first, last int) string {
	for line := max(first, 1); line <= min(last, len(s)); line++ {
		if found := invisible.First(comment.ReplaceAllString(s[line-1], "")); found != "" {
			return fmt.Sprintf(" (line %d has the invisible character %s: remove it, or type a space)", line, found)
		}
	}
	return ""
}

// syntaxHint looks around the line that the parser names, which is where it gave up and not always where the mistake is.
func (s source) syntaxHint(line string) string {
	if at, err := strconv.Atoi(line); err == nil {
		return s.hint(at-2, at+1)
	}
	return s.hint(1, len(s))
}

var helmAction = regexp.MustCompile(`\{\{[^}]*(\.(Values|Release|Chart|Capabilities|Files)\b|(include|template|define) ")`)

func errHelmTemplate(name string) error {
	return fmt.Errorf("%s is a Helm template: render it first with `helm template`, and name what that prints", name)
}

// hiddenInKeys returns a key that has an invisible character. It would be taken for an unknown field, and dropped.
func hiddenInKeys(value any) (key string) {
	var children []any
	switch value := value.(type) {
	case []any:
		children = value
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if invisible.First(key) != "" {
				return key
			}
			children = append(children, value[key])
		}
	}
	for _, child := range children {
		if key := hiddenInKeys(child); key != "" {
			return key
		}
	}
	return ""
}
