package yamlfile

import (
	"fmt"
	"regexp"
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

// checkCharacters finds a key that has an invisible character. It would be taken for an unknown field, and dropped.
func checkCharacters(n *Node) error {
	if found := invisible.First(n.Key); found != "" {
		at := Node{File: n.File, Line: n.Line} // with no source, so that no hint repeats this
		return at.Errorf("the key %.80q has the invisible character %s: remove it, or type a space", n.Key, found)
	}
	for _, item := range n.Items {
		if err := checkCharacters(item); err != nil {
			return err
		}
	}
	return nil
}
