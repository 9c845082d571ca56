package doc

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/reports/internal/plain"
)

var (
	// linkable matches what GitHub turns into a link, a mention or an emoji even when it is escaped.
	linkable = regexp.MustCompile(`(?i)@|://|www\.|#\d|:[\w-]*[a-z+][\w+-]*:`)
	// blockStart matches what would open a list or a rule at the start of a line.
	blockStart = regexp.MustCompile(`^(\d+)([.)](?: |$))|^([-+=])`)
	escaper    = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`,
		"<", `\<`, ">", `\>`, "|", `\|`, "&", `\&`, "~", `\~`, "#", `\#`, "$", `\$`)
)

// Markdown writes blocks as GitHub Flavored Markdown.
func Markdown(blocks []Block) string {
	parts := lists.Filter(lists.Map(Group(blocks...), markdownBlock), func(part string) bool { return part != "" })
	return strings.Join(parts, "\n\n") + "\n"
}

func markdownBlock(block Block) string {
	switch b := block.(type) {
	case Heading:
		return strings.Repeat("#", b.Level) + " " + inline(b.Text, false)
	case Text:
		return blockStart.ReplaceAllString(inline(b, false), `$1\$2$3`)
	case List:
		return strings.Join(lists.Map(b, func(item Text) string { return "- " + markdownBlock(item) }), "\n")
	case Command:
		return fenced("sh", string(b))
	case YAML:
		return fenced("yaml", b...)
	case Image:
		return "![" + escaper.Replace(plain.Clean(b.Description)) + "](" + b.Path + ")"
	case Details:
		return "<details>\n<summary>" + escapeHTML(b.Summary) + "</summary>\n\n" + Markdown(b.Blocks) + "\n</details>"
	case Filter:
		return strings.TrimSpace(Markdown(b))
	case Table:
		return markdownTable(b)
	}
	return ""
}

func fenced(language string, lines ...string) string {
	text := strings.Join(lists.Map(lines, plain.Clean), "\n")
	fence := fenceFor(text, 3)
	return fence + language + "\n" + text + "\n" + fence
}

func markdownTable(t Table) string {
	columns, cells := t.cells()
	rule := "|"
	for _, column := range columns {
		if column.Numeric {
			rule += "--:|"
		} else {
			rule += "---|"
		}
	}
	rows := lists.Map(cells, func(row []Text) string {
		return "| " + strings.Join(lists.Map(row, func(cell Text) string { return inline(cell, true) }), " | ") + " |"
	})
	return strings.Join(slices.Insert(rows, 1, rule), "\n")
}

func inline(t Text, inTable bool) string {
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
			piece = "**" + escaper.Replace(text) + "**"
		default:
			piece = prose(text, inTable)
		}
		// Touching backticks would merge into one longer fence.
		if strings.HasPrefix(piece, "`") && strings.HasSuffix(out.String(), "`") {
			out.WriteByte(' ')
		}
		out.WriteString(piece)
	}
	return strings.TrimSpace(out.String())
}

func prose(text string, inTable bool) string {
	words := strings.Split(text, " ")
	for i, word := range words {
		if strings.ContainsAny(word, "@:wW#") && linkable.MatchString(word) {
			words[i] = codeSpan(word, inTable)
		} else {
			words[i] = escaper.Replace(word)
		}
	}
	return strings.Join(words, " ")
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
