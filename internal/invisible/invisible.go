// Package invisible finds the characters that come along when text is pasted from a page or a chat, and that no
// editor shows.
package invisible

import (
	"fmt"
	"unicode"

	"golang.org/x/text/unicode/runenames"
)

// First names the first invisible character of a text, as in "U+00A0 NO-BREAK SPACE". It is empty if there is none.
func First(text string) string {
	for _, r := range text {
		switch {
		case r == ' ' || r == '\t' || r == '\n' || r == '\r':
		case unicode.IsControl(r):
			return fmt.Sprintf("%U, a control character", r)
		case unicode.In(r, unicode.Z, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point):
			return fmt.Sprintf("%U %s", r, runenames.Name(r))
		}
	}
	return ""
}
