package doc

import (
	"slices"
	"strings"
)

// Width is the most columns that a line of terminal output takes.
const Width = 100

const columnGap = 2

// Terminal writes blocks as lines of at most [Width] columns, with escape sequences only if color is set.
func Terminal(blocks []Block, color bool) string {
	var out strings.Builder
	var previous Block
	for _, block := range blocks {
		lines := terminalLines(block)
		if len(lines) == 0 {
			continue
		}
		if previous != nil && !touches(previous, block) {
			out.WriteByte('\n')
		}
		for _, l := range lines {
			out.WriteString(l.trimmed().render(color) + "\n")
		}
		previous = block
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

func terminalLines(block Block) []line {
	switch b := block.(type) {
	case Heading:
		lines := wrap(b.Text, Width)
		for _, l := range lines {
			l.restyle(Strong)
		}
		return lines
	case Paragraph:
		return wrap(Text(b), Width)
	case List:
		var lines []line
		for _, item := range b {
			bullet := "- "
			for _, l := range wrap(item, Width-len(bullet)) {
				lines = append(lines, append(newLine(Plain, bullet), l...))
				bullet = "  "
			}
		}
		return lines
	case Command:
		return wrapCommand(string(b))
	case YAML:
		var lines []line
		for _, text := range b {
			lines = append(lines, newLine(Plain, text))
		}
		return lines
	case Table:
		return tableLines(b)
	}
	return nil
}

func tableLines(t Table) []line {
	columns, cells := t.cells()
	if len(columns) == 0 {
		return nil
	}
	widths := columnWidths(columns, cells)
	var lines []line
	for r, row := range cells {
		lines = append(lines, rowLines(row, columns, widths)...)
		if r == 0 {
			rules := make([]string, len(widths))
			for c, width := range widths {
				rules[c] = strings.Repeat("-", width)
			}
			lines = append(lines, newLine(Faint, strings.Join(rules, strings.Repeat(" ", columnGap))))
		}
	}
	return lines
}

// columnWidths narrows the widest columns until the table fits. A column of words keeps twice the room of
// a column of numbers.
func columnWidths(columns []Column, cells [][]Text) []int {
	widths := make([]int, len(columns))
	total := columnGap * (len(columns) - 1)
	for c := range columns {
		for _, row := range cells {
			for _, l := range wrap(row[c], Width) {
				widths[c] = max(widths[c], l.width())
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
		}
		widths[slices.Index(claims, slices.Max(claims))]--
	}
	return widths
}

func rowLines(row []Text, columns []Column, widths []int) []line {
	var lines []line
	start := 0
	for c, cell := range row {
		for i, l := range wrap(cell, widths[c]) {
			if i == len(lines) {
				lines = append(lines, nil)
			}
			pad := start - lines[i].width()
			if columns[c].Numeric {
				pad += widths[c] - l.width()
			}
			lines[i] = slices.Concat(lines[i], newLine(Plain, strings.Repeat(" ", max(pad, 0))), l)
		}
		start += widths[c] + columnGap
	}
	return lines
}
