// Package doc holds a report as blocks of styled text, and writes them as Markdown, as HTML or for a terminal.
//
// Blocks carry raw text and no markup. Only the writers escape, so no section of a report can forget to. They leave out
// a block with nothing in it, so no section has to check.
package doc

import (
	"slices"
	"strings"
)

// Style says what a piece of text is. Each writer chooses how that looks.
type Style int

// The styles. Only Plain and Code may hold text that others wrote.
const (
	Plain Style = iota
	Code
	Strong
	Faint
	Good
	Bad
	lineBreak
	link
)

type span struct {
	style Style
	text  string
	// rank is where a cell that starts with this span sorts.
	rank *float64
	// target is the [Anchor] that it links to on a page.
	target Anchor
}

// Text is a run of styled text, and as a [Block] a paragraph. Its methods return a longer copy.
type Text []span

// Say starts a text with plain words.
func Say(s string) Text { return Text{}.Say(s) }

// Name starts a text with a name.
func Name(s string) Text { return Text{}.Name(s) }

// Styled starts a text in any style.
func Styled(style Style, s string) Text { return Text{}.Styled(style, s) }

// Say adds plain words.
func (t Text) Say(s string) Text { return t.Styled(Plain, s) }

// Name adds a name.
func (t Text) Name(s string) Text { return t.Styled(Code, s) }

// Styled adds text in any style.
func (t Text) Styled(style Style, s string) Text {
	if s == "" {
		return t
	}
	return t.Then(Text{{style: style, text: s}})
}

// Then adds another text.
func (t Text) Then(next Text) Text { return slices.Concat(t, next) }

// Below adds another text, if it is not empty, on a new line.
func (t Text) Below(next Text) Text {
	if len(next) == 0 {
		return t
	}
	return slices.Concat(t, Text{{style: lineBreak}}, next)
}

// Ranked gives a table's cell the number by which a page sorts it.
func (t Text) Ranked(rank float64) Text {
	t = slices.Clone(t)
	if len(t) > 0 {
		t[0].rank = &rank
	}
	return t
}

// Link adds plain words that lead to an anchor. Only a page has them.
func (t Text) Link(s string, to Anchor) Text { return t.Then(Text{{style: link, text: s, target: to}}) }

// Join puts plain words between the texts that are not empty.
func Join(separator string, texts ...Text) Text {
	var joined Text
	for _, t := range texts {
		if len(joined) > 0 && len(t) > 0 {
			joined = append(joined, span{text: separator})
		}
		joined = append(joined, t...)
	}
	return joined
}

// Words is the text without its styles.
func (t Text) Words() string {
	var out strings.Builder
	for _, s := range t {
		out.WriteString(s.text)
	}
	return out.String()
}

// Block is a [Text], or one of the types below.
type Block interface{ empty() bool }

// Blocks is one block after another.
type Blocks []Block

// Group flattens blocks, and leaves out those that are nil or have nothing in them.
func Group(blocks ...Block) Blocks {
	var flat Blocks
	for _, block := range blocks {
		if nested, ok := block.(Blocks); ok {
			flat = append(flat, Group(nested...)...)
		} else if block != nil && !block.empty() {
			flat = append(flat, block)
		}
	}
	return flat
}

// Heading opens a section. Level 1 is the title.
type Heading struct {
	Level int
	Text  Text
}

// List is a bulleted list.
type List []Text

// Anchor marks a place in a page for [Text.Link]. The other writers leave it out.
type Anchor string

// Command is a shell command to copy. It is never wrapped.
type Command string

// YAML is lines to be copied into a file. They are never wrapped.
type YAML []string

// Image shows a chart, from an SVG file beside the report. A terminal leaves it out.
type Image struct{ Path, Description string }

// Details is folded away until the reader opens it. A terminal leaves it out.
type Details struct {
	Summary string
	Blocks  []Block
	// Name is what a [Filter] offers it as.
	Name string
}

// Filter gives a page a box that filters the tables of these folds, and a list to choose one of them, by its phase, from. A terminal
// leaves it out.
type Filter []Block

// Table has a cell in each row for each column. A column with no text in any row is left out.
type Table struct {
	Columns []Column
	Rows    [][]Text
}

// Column heads a column of a [Table]. Numbers align to the right.
type Column struct {
	Title   Text
	Numeric bool
	// Ditto says that an empty cell stands for the one above. A page sorts and filters such rows as one.
	Ditto bool
}

func (t Text) empty() bool    { return len(t) == 0 }
func (b Blocks) empty() bool  { return len(Group(b...)) == 0 }
func (l List) empty() bool    { return len(l) == 0 }
func (c Command) empty() bool { return c == "" }
func (y YAML) empty() bool    { return len(y) == 0 }
func (d Details) empty() bool { return Blocks(d.Blocks).empty() }
func (f Filter) empty() bool  { return Blocks(f).empty() }
func (t Table) empty() bool   { return len(t.Rows) == 0 }
func (Heading) empty() bool   { return false }
func (Anchor) empty() bool    { return false }
func (Image) empty() bool     { return false }
func (Flames) empty() bool    { return false }

// Add appends a row.
func (t *Table) Add(cells ...Text) { t.Rows = append(t.Rows, cells) }

// cells returns the columns in use, and their cells with the titles as the first row.
func (t Table) cells() ([]Column, [][]Text) {
	var columns []Column
	cells := make([][]Text, len(t.Rows)+1)
	for c, column := range t.Columns {
		if !slices.ContainsFunc(t.Rows, func(row []Text) bool { return len(row[c]) > 0 }) {
			continue
		}
		columns = append(columns, column)
		cells[0] = append(cells[0], column.Title)
		for r, row := range t.Rows {
			cells[r+1] = append(cells[r+1], row[c])
		}
	}
	return columns, cells
}
