package reports

import (
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports/internal/chart"
	"github.com/reconbench/reconbench/reports/internal/doc"
	"github.com/reconbench/reconbench/reports/internal/flame"
)

// PageFile is the report as one page that needs no other file.
const PageFile = "report.html"

// page has the sections of the full report, and the flame graphs. charts holds the figures, already rendered.
func (r report) page(figures []chart.Figure, charts []File) ([]byte, error) {
	flames, err := r.flameGraphs()
	if err != nil {
		return nil, err
	}
	var charted, topology []doc.Block
	for i, image := range images(figures) {
		switch figure := figures[i]; figure.Name {
		case "waterfall", "forest": // They sum the run up, and the others are detail.
			charted = append(charted, image)
		case "topology":
			topology = []doc.Block{image}
			if len(r.Sides) > 2 {
				topology = folded("The map of each side", topology)
			}
		default:
			charted = append(charted, folded(figure.Title, []doc.Block{image})...)
		}
	}
	return standalone(slices.Concat(
		r.conclusions(),
		section(doc.Say("Charts"), charted...),
		section(doc.Say("Topology"), topology...),
		section(doc.Say("Flame graphs"), flames...),
		section(doc.Say(causesTitle), folded("The largest contributors to each difference", r.fullCauses())...),
		r.appendix(),
	), charts), nil
}

// standalone writes blocks as a page that embeds, from files, the images that they show.
func standalone(blocks []doc.Block, files []File) []byte {
	byName := map[string][]byte{}
	for _, f := range files {
		byName[f.Name] = f.Data
	}
	return []byte(doc.HTML(blocks, byName))
}

func folded(summary string, blocks []doc.Block) []doc.Block {
	if len(blocks) == 0 {
		return nil
	}
	return []doc.Block{doc.Details{Summary: summary, Blocks: blocks}}
}

func (r report) flameGraphs() ([]doc.Block, error) {
	var graphs []flame.Graph
	var blocks []doc.Block
	for _, kind := range []struct{ metric, title string }{
		{"heap/live", "Live heap"}, {"heap/allocated", "Allocations"}, {"goroutines/total", "Goroutines"},
	} {
		before := len(graphs)
		for _, f := range r.Flames {
			if f.Metric == kind.metric {
				graphs = append(graphs, flame.Graph{Title: kind.title, First: r.explainsHeadline(f), Flame: f})
			}
		}
		if len(graphs) == before {
			blocks = append(blocks, note(kind.title+": no profile was captured."))
		}
	}
	if len(graphs) == 0 {
		return blocks, nil
	}
	widget, err := flame.Widget(r.Sides, graphs,
		doc.Say("The flame graphs need JavaScript. “Largest parts”, below, lists the largest functions of the same profiles."))
	if err != nil {
		return nil, err
	}
	reading := "A frame is a function, below its caller, and as wide as its amount."
	if len(r.Sides) > 1 {
		reading = "A frame is a function, below its caller. Its width is the two sides' amounts together, and its colour is the relative change, less what only moved between callers."
	}
	return append(blocks, doc.Details{Summary: "Where the memory and the goroutines are, by call stack", Blocks: []doc.Block{
		note(reading + " Click one to zoom, or use the arrow keys, Enter and Escape. Below a dotted edge there is more."),
		widget,
		note("Amounts are means over the profiled trials, and have no verdict. Heap profiles are samples, and coarse ones " +
			"without an attribution trial: their totals differ from the tables', and a change may be chance. The standard library, and frames too small to draw, count in their caller."),
	}}), nil
}

// explainsHeadline says whether a call tree is the one from which a headline row has its cause, or else that row's own.
func (r report) explainsHeadline(f result.Flame) bool {
	return slices.ContainsFunc(r.headlines(), func(m result.Metric) bool {
		arose := m.Values[min(1, len(m.Values)-1)].Phases
		return m.Name == f.Metric && (len(arose) == 0 && m.Phase == f.Phase || slices.Contains(arose, f.Phase))
	})
}
