package doc

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/reports/internal/plain"
)

// Width is the most columns that a line of terminal output takes.
const Width = 100

const columnGap = "  "

var (
	colorCodes = map[Style]string{Strong: "\x1b[1m", Faint: "\x1b[2m", Good: "\x1b[32m", Bad: "\x1b[31m"}
	colorCode  = regexp.MustCompile("\x1b\\[\\d+m")
)

// Terminal writes blocks as lines of at most [Width] columns, with escape sequences only if color is set.
// What is to be copied is never wrapped.
func Terminal(blocks []Block, color bool) string {
	var out strings.Builder
	var previous Block
	for _, block := range Group(blocks...) {
		lines := terminalLines(block)
		if len(lines) == 0 {
			continue
		}
		if previous != nil && !touches(previous, block) {
			out.WriteByte('\n')
		}
		out.WriteString(strings.Join(lines, "\n") + "\n")
		previous = block
	}
	if !color {
		return colorCode.ReplaceAllString(out.String(), "")
	}
	return out.String()
}

// touches says whether two blocks go without a blank line between them, as a screen is short.
func touches(above, below Block) bool {
	switch below.(type) {
	case Heading:
		return false
	case Table:
		_, afterTable := above.(Table)
		return !afterTable
	default:
		_, afterYAML := above.(YAML)
		return !afterYAML
	}
}

func terminalLines(block Block) []string {
	switch b := block.(type) {
	case Heading:
		return wrap(Styled(Strong, b.Text.Words()), Width)
	case Text:
		return wrap(b, Width)
	case List:
		return lists.Map(b, func(item Text) string { return "- " + strings.Join(wrap(item, Width-2), "\n  ") })
	case Command:
		return []string{"  " + plain.Clean(string(b))}
	case YAML:
		return lists.Map(b, plain.Clean)
	case Table:
		return tableLines(b)
	}
	return nil
}

func tableLines(t Table) []string {
	columns, cells := t.cells()
	widths := columnWidths(columns, cells)
	rule := strings.Join(lists.Map(widths, func(width int) string { return strings.Repeat("-", width) }), columnGap)
	lines := append(rowLines(cells[0], columns, widths), paint(Faint, rule))
	for _, row := range cells[1:] {
		lines = append(lines, rowLines(row, columns, widths)...)
	}
	return lines
}

// columnWidths narrows the widest columns until the table fits. A column of words keeps twice the room of
// a column of numbers. A word of a title is split only as a last resort.
func columnWidths(columns []Column, cells [][]Text) []int {
	widths := make([]int, len(columns))
	total := len(columnGap) * (len(columns) - 1)
	for c := range columns {
		for _, row := range cells {
			for _, line := range wrap(row[c], Width) {
				widths[c] = max(widths[c], Columns(line))
			}
		}
		total += widths[c]
	}
	for ; total > Width; total-- {
		claims := slices.Clone(widths)
		for c, column := range columns {
			if column.Numeric {
				claims[c] *= 2
			}
			if widths[c] > lists.Max(strings.Fields(cells[0][c].Words()), Columns) {
				claims[c] += 2 * Width
			}
		}
		widths[slices.Index(claims, slices.Max(claims))]--
	}
	return widths
}

func rowLines(row []Text, columns []Column, widths []int) []string {
	var lines []string
	start := 0
	for c, cell := range row {
		for i, line := range wrap(cell, widths[c]) {
			if i == len(lines) {
				lines = append(lines, "")
			}
			pad := start - Columns(lines[i])
			if columns[c].Numeric {
				pad += widths[c] - Columns(line)
			}
			lines[i] += strings.Repeat(" ", max(pad, 0)) + line
		}
		start += widths[c] + len(columnGap)
	}
	return lines
}

// Columns returns how many columns of a terminal s takes.
func Columns(s string) int {
	// The package's default condition follows the locale, and a report must not.
	widths, total := runewidth.Condition{StrictEmojiNeutral: true}, 0
	for _, r := range plain.Clean(colorCode.ReplaceAllString(s, "")) {
		total += widths.RuneWidth(r)
	}
	return total
}

func paint(style Style, s string) string {
	if s == "" || colorCodes[style] == "" {
		return s
	}
	return colorCodes[style] + s + "\x1b[0m"
}

// wrap returns lines in colour. No colour runs on into the next line, which may be in another cell.
func wrap(t Text, width int) []string {
	if i := slices.IndexFunc(t, func(s span) bool { return s.style == lineBreak }); i >= 0 {
		return append(wrap(t[:i], width), wrap(t[i+1:], width)...)
	}
	t = lists.Filter(t, func(s span) bool { return s.style != link })
	pieces := lists.Map(t, func(s span) []rune { return []rune(plain.Clean(s.text)) })
	var lines []string
	for start, end := range plain.Wrap(slices.Concat(pieces...), func(line string) bool { return Columns(line) <= width }) {
		line := ""
		for i, piece := range pieces {
			if from, to := max(start, 0), min(end, len(piece)); from < to {
				line += paint(t[i].style, string(piece[from:to]))
			}
			start, end = start-len(piece), end-len(piece)
		}
		lines = append(lines, line)
	}
	return lines
}
