package doc

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/reconbench/reconbench/reports/internal/plain"
)

// glyph is one character on a terminal.
type glyph struct {
	r     rune
	style Style
	width int
}

type line []glyph

// Columns returns how many columns of a terminal s takes.
func Columns(s string) int { return newLine(Plain, s).width() }

func newLine(style Style, s string) line {
	// The package's default condition follows the locale, and a report must not.
	widths := runewidth.Condition{StrictEmojiNeutral: true}
	var l line
	for _, r := range plain.Clean(s) {
		l = append(l, glyph{r, style, widths.RuneWidth(r)})
	}
	return l
}

func (l line) width() int {
	total := 0
	for _, g := range l {
		total += g.width
	}
	return total
}

func (l line) trimmed() line {
	for len(l) > 0 && l[len(l)-1].r == ' ' {
		l = l[:len(l)-1]
	}
	return l
}

func (l line) restyle(style Style) {
	for i := range l {
		l[i].style = style
	}
}

// fitting returns how many glyphs fit in width columns, and at least one.
func (l line) fitting(width int) int {
	for i, g := range l {
		if width -= g.width; width < 0 {
			return max(i, 1)
		}
	}
	return len(l)
}

func (l line) render(color bool) string {
	var out strings.Builder
	current := ""
	for _, g := range l {
		if next := g.style.escape(); color && next != current {
			if current != "" {
				out.WriteString(reset)
			}
			out.WriteString(next)
			current = next
		}
		out.WriteRune(g.r)
	}
	if current != "" {
		out.WriteString(reset)
	}
	return out.String()
}

const reset = "\x1b[0m"

func (s Style) escape() string {
	switch s {
	case Strong:
		return "\x1b[1m"
	case Faint:
		return "\x1b[2m"
	case Good:
		return "\x1b[32m"
	case Bad:
		return "\x1b[31m"
	default:
		return ""
	}
}

func wrap(t Text, width int) []line {
	var lines []line
	var rest line
	for _, s := range t {
		if s.style == lineBreak {
			lines, rest = append(lines, rest.wrap(width)...), nil
		}
		if s.style != link {
			rest = append(rest, newLine(s.style, s.text)...)
		}
	}
	return append(lines, rest.wrap(width)...)
}

func (l line) wrap(width int) []line {
	var lines []line
	for len(l) > 0 {
		if l[0].r == ' ' {
			l = l[1:]
			continue
		}
		end := l.breakAt(l.fitting(width))
		lines, l = append(lines, l[:end].trimmed()), l[end:]
	}
	return lines
}

// breakAt finds the end of a line at or before limit: a space, or else punctuation in a name, or else limit.
func (l line) breakAt(limit int) int {
	if limit == len(l) {
		return limit
	}
	for i := limit; i > 0; i-- {
		if l[i].r == ' ' {
			return i
		}
	}
	for i := limit; i > 1; i-- {
		if l[i-1].style == Code && strings.ContainsRune("/,-.", l[i-1].r) {
			return i
		}
	}
	return limit
}

// wrapCommand breaks a command with backslashes, so that a shell reads the lines as the one command.
func wrapCommand(command string) []line {
	var lines []line
	indent, rest := newLine(Plain, "  "), newLine(Plain, command)
	for len(rest) > 0 && indent.width()+rest.width() > Width {
		end, quote, between := rest.shellBreak(rest.fitting(Width - indent.width() - len(`'\`)))
		lines = append(lines, slices.Concat(indent, rest[:end], newLine(Plain, quote+`\`)))
		rest = append(newLine(Plain, quote), rest[end:]...)
		// Inside a word, an indent would become part of the command.
		if indent = nil; between {
			indent = newLine(Plain, "    ")
		}
	}
	return append(lines, append(indent, rest...))
}

// shellBreak finds the last place up to limit that is between words, or else the last inside one, with the
// quote that is open there.
func (l line) shellBreak(limit int) (end int, quote string, between bool) {
	open, escaped := "", false
	for i, g := range l[:limit] {
		gap := false
		switch char := string(g.r); {
		case escaped:
			escaped = false
		case char == `\` && open != "'":
			escaped = true
		case char == open:
			open = ""
		case open == "" && (char == "'" || char == `"`):
			open = char
		case open == "":
			gap = char == " "
		}
		if gap || !between && !escaped {
			end, quote, between = i+1, open, gap
		}
	}
	return end, quote, between
}
