package doc

import (
	"slices"
	"strconv"
)

// table marks the columns that the page's script can sort: words by their text, and numbers by their rank.
func (p *page) table(t Table) {
	columns, cells := t.cells()
	if len(columns) == 0 {
		return
	}
	rows := cells[1:]
	p.write("<div class=\"scroll\"><table>\n<thead><tr>")
	for c, column := range columns {
		p.write(`<th scope="col"`, column.class())
		switch {
		case len(rows) < 2:
		case slices.ContainsFunc(rows, func(row []Text) bool { return row[c].rank() != nil }):
			p.write(` data-sort="rank"`)
		case !column.Numeric:
			p.write(` data-sort="text"`)
		}
		p.write(">", markup(column.Title), "</th>")
	}
	p.write("</tr></thead>\n<tbody>\n")
	for r, row := range rows {
		p.write("<tr>")
		for c, column := range columns {
			if column.Ditto && len(row[c]) == 0 && r > 0 {
				row[c] = rows[r-1][c]
			}
			p.write("<td", column.class())
			if rank := row[c].rank(); rank != nil {
				p.write(` data-rank="`, strconv.FormatFloat(*rank, 'g', 9, 64), `"`)
			}
			p.write(">", markup(row[c]), "</td>")
		}
		p.write("</tr>\n")
	}
	p.write("</tbody></table></div>\n")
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
