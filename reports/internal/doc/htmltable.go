package doc

import (
	"slices"
	"strconv"
)

// mostOnPhone is how many columns fit side by side on a phone.
const mostOnPhone = 3

// table gives each group of rows its own body, which the page's script sorts and filters as a whole.
func (p *page) table(t Table) {
	columns, cells := t.cells()
	groups := groupRows(columns, cells[1:])
	// A phone shows each row of a wide table as a card, with a label on each cell. A filter has too many rows for that.
	cards := len(columns) > mostOnPhone && !p.filtered
	p.write(`<div class="scroll"><table`)
	if cards {
		p.write(` class="cards"`)
	}
	p.write(">\n<thead><tr>")
	for c, column := range columns {
		p.write(`<th scope="col"`, column.class(), attribute("data-sort", sortKind(column, c, groups)), ">", markup(column.Title), "</th>")
	}
	p.write("</tr></thead>\n")
	for _, group := range groups {
		p.write("<tbody>")
		for _, row := range group {
			p.row(columns, row, cards)
		}
		p.write("</tbody>\n")
	}
	p.write("</table></div>\n")
}

func (p *page) row(columns []Column, row []Text, labelled bool) {
	p.write("<tr>")
	for c, column := range columns {
		p.write("<td", column.class())
		if rank := row[c].rank(); rank != nil {
			p.write(` data-rank="`, strconv.FormatFloat(*rank, 'g', 9, 64), `"`)
		}
		if labelled {
			p.write(` data-label="`, escapeHTML(column.Title.Words()), `"`)
		}
		p.write(">", markup(row[c]), "</td>")
	}
	p.write("</tr>")
}

// groupRows joins a row to the one above if its ditto cell is empty.
func groupRows(columns []Column, rows [][]Text) [][][]Text {
	ditto := slices.IndexFunc(columns, func(c Column) bool { return c.Ditto })
	var groups [][][]Text
	for r, row := range rows {
		if r == 0 || ditto < 0 || len(row[ditto]) > 0 {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], row)
	}
	return groups
}

// sortKind says how the script sorts by a column: numbers by their rank, and words by their text. It is empty
// for a column that cannot set the groups in order, such as one that lists the same sides in each.
func sortKind(column Column, c int, groups [][][]Text) string {
	var differ, ranked bool
	for _, group := range groups {
		differ = differ || !slices.EqualFunc(group, groups[0], func(a, b []Text) bool { return a[c].Words() == b[c].Words() })
		ranked = ranked || slices.ContainsFunc(group, func(row []Text) bool { return row[c].rank() != nil })
	}
	switch {
	case differ && ranked:
		return "rank"
	case differ && !column.Numeric:
		return "text"
	}
	return ""
}

func (c Column) class() string {
	if c.Numeric {
		return ` class="n"`
	}
	return ""
}

func (t Text) rank() *float64 {
	if len(t) == 0 {
		return nil
	}
	return t[0].rank
}
