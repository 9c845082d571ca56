// Package plain makes text that others wrote safe to show.
package plain

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean returns s as one line of visible characters. White space becomes a space. Whatever could steer a
// terminal, reorder the line or hide in it is spelled out, as in \x1b.
func Clean(s string) string {
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, s[0])
		case unicode.IsSpace(r):
			out.WriteByte(' ')
		// A variation selector changes the width of its neighbour in some terminals and not in others.
		case !unicode.IsPrint(r) || unicode.Is(unicode.Variation_Selector, r):
			out.WriteString(Spell(r))
		default:
			out.WriteRune(r)
		}
		s = s[size:]
	}
	return out.String()
}

// Spell writes a character that is not printable ASCII as Go would.
func Spell(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }
