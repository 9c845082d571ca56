package reports

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/chart"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// unlimited is the limit of a list that shows everything.
const unlimited = math.MaxInt

// section puts a heading over blocks, if there is anything in them.
func section(title string, blocks ...doc.Block) doc.Block { return titled(doc.Say(title), blocks...) }

// titled is [section] for a heading that has names in it.
func titled(title doc.Text, blocks ...doc.Block) doc.Block {
	if len(doc.Group(blocks...)) == 0 {
		return nil
	}
	return doc.Blocks{doc.Heading{Level: 2, Text: title}, doc.Blocks(blocks)}
}

func folded(summary string, blocks ...doc.Block) doc.Block {
	return doc.Details{Summary: summary, Blocks: blocks}
}

func note(text string) doc.Text { return doc.Styled(doc.Faint, text) }

// list shows up to limit items, and says where the rest are.
func list(items []doc.Text, limit int) doc.Block {
	return doc.Blocks{doc.List(lists.First(items, limit)), moreNote(len(items) - limit)}
}

func moreNote(n int) doc.Text {
	if n <= 0 {
		return nil
	}
	return note(fmt.Sprintf("And %d more in report.md.", n))
}

func sentences(texts []string) doc.List { return lists.Map(texts, doc.Say) }

func names(all []string) doc.Text { return doc.Join(", ", lists.Map(all, doc.Name)...) }

func words(title string) doc.Column   { return doc.Column{Title: doc.Say(title)} }
func numbers(title string) doc.Column { return doc.Column{Title: doc.Say(title), Numeric: true} }

func newTable(columns ...doc.Column) doc.Table { return doc.Table{Columns: columns} }

func count(n int, noun string) string { return quantity.Tabular.Count(n, noun) }

func number(n int) doc.Text { return doc.Say(strconv.Itoa(n)) }

func amountText(amount *float64, unit result.Unit) doc.Text {
	text := doc.Say(quantity.Tabular.Optional(amount, unit))
	if amount == nil {
		return text
	}
	return text.Ranked(*amount)
}

func intervalText(i *result.Interval, unit result.Unit) doc.Text {
	return doc.Say(quantity.Bounds(i, func(x float64) string { return quantity.Tabular.Format(x, unit) }))
}

// atPhase names a phase after a metric.
func atPhase(phase string) doc.Text {
	if phase == result.AllPhases {
		return doc.Say(" over all phases")
	}
	return doc.Say(" at ").Name(phase)
}

func image(figure chart.Figure) doc.Block {
	return doc.Image{Path: chartPath(figure, "svg"), Description: figure.Title}
}

// rerun is a command without its result folder, since it would refuse to write there a second time.
func rerun(args []string) doc.Command {
	var kept []string
	for i := 0; i < len(args); i++ {
		if args[i] == "--out" {
			i++
		} else if !strings.HasPrefix(args[i], "--out=") {
			kept = append(kept, args[i])
		}
	}
	return doc.Command(wording.ShellCommand(kept))
}
