package doc

import (
	"html"
	"regexp"
	"strings"

	"github.com/reconbench/reconbench/reports/internal/plain"
)

// Markdown writes blocks as GitHub Flavored Markdown.
func Markdown(blocks []Block) string {
	m := markdown{
		linkable:   regexp.MustCompile(`(?i)@|://|www\.|#\d|:[\w-]*[a-z+][\w+-]*:`),
		blockStart: regexp.MustCompile(`^(\d+)([.)](?: |$))|^([-+=])`),
	}
	return m.blocks(blocks) + "\n"
}

type markdown struct {
	// linkable matches what GitHub turns into a link, a mention or an emoji even when it is escaped.
	linkable *regexp.Regexp
	// blockStart matches what would open a list or a rule at the start of a line.
	blockStart *regexp.Regexp
}

func (m markdown) blocks(blocks []Block) string {
	var parts []string
	for _, b := range blocks {
		if part := m.block(b); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "\n\n")
}

func (m markdown) block(block Block) string {
	switch b := block.(type) {
	case Heading:
		return strings.Repeat("#", b.Level) + " " + m.inline(b.Text, false)
	case Paragraph:
		return m.line(Text(b))
	case List:
		items := make([]string, len(b))
		for i, item := range b {
			items[i] = "- " + m.line(item)
		}
		return strings.Join(items, "\n")
	case Command:
		command := plain.Clean(string(b))
		fence := fenceFor(command, 3)
		return fence + "sh\n" + command + "\n" + fence
	case YAML:
		var text strings.Builder
		for _, line := range b {
			text.WriteString(plain.Clean(line) + "\n")
		}
		fence := fenceFor(text.String(), 3)
		return fence + "yaml\n" + text.String() + fence
	case Image:
		return "![" + escape(plain.Clean(b.Description)) + "](" + b.Path + ")"
	case Details:
		return "<details>\n<summary>" + html.EscapeString(plain.Clean(b.Summary)) + "</summary>\n\n" + m.blocks(b.Blocks) + "\n\n</details>"
	case Filter:
		return m.blocks(b.Blocks)
	case Table:
		return m.table(b)
	}
	return ""
}

func (m markdown) table(t Table) string {
	columns, cells := t.cells()
	if len(columns) == 0 {
		return ""
	}
	var out strings.Builder
	for r, row := range cells {
		for _, cell := range row {
			out.WriteString("| " + m.inline(cell, true) + " ")
		}
		out.WriteString("|\n")
		if r > 0 {
			continue
		}
		for _, column := range columns {
			if column.Numeric {
				out.WriteString("|--:")
			} else {
				out.WriteString("|---")
			}
		}
		out.WriteString("|\n")
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func (m markdown) line(t Text) string {
	return m.blockStart.ReplaceAllString(m.inline(t, false), `$1\$2$3`)
}

func (m markdown) inline(t Text, inTable bool) string {
	var out strings.Builder
	for _, s := range t {
		var piece string
		switch text := plain.Clean(s.text); s.style {
		case lineBreak:
			piece = "<br/>"
		case link:
		case Code:
			piece = codeSpan(text, inTable)
		case Strong, Good, Bad:
			piece = "**" + escape(text) + "**"
		default:
			piece = m.prose(text, inTable)
		}
		// Touching backticks would merge into one longer fence.
		if strings.HasPrefix(piece, "`") && strings.HasSuffix(out.String(), "`") {
			out.WriteByte(' ')
		}
		out.WriteString(piece)
	}
	return strings.TrimSpace(out.String())
}

func (m markdown) prose(text string, inTable bool) string {
	words := strings.Split(text, " ")
	for i, word := range words {
		if strings.ContainsAny(word, "@:wW#") && m.linkable.MatchString(word) {
			words[i] = codeSpan(word, inTable)
		} else {
			words[i] = escape(word)
		}
	}
	return strings.Join(words, " ")
}

func escape(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune("\\`*_[]<>|&~#$", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

func codeSpan(text string, inTable bool) string {
	if inTable {
		text = strings.ReplaceAll(text, "|", `\|`)
	}
	if strings.Trim(text, "` ") != text {
		text = " " + text + " "
	}
	fence := fenceFor(text, 1)
	return fence + text + fence
}

// fenceFor returns a run of backticks that is longer than any in text.
func fenceFor(text string, least int) string {
	fence := strings.Repeat("`", least)
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}
