package doc

import (
	_ "embed" // For the graph's style and script.
	"encoding/json"
	"math"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/reports/internal/plain"
)

var (
	//go:embed flame.css
	flameStyle string
	//go:embed calltree.js
	treeScript string
	//go:embed flame.js
	flameScript string
)

// Flames shows one call tree at a time, for one side against the first. Only a page has it, and at most once. It is the
// JSON that flame.js reads.
type Flames []byte

// FlameGraph is a call tree, and what the reader picks it by.
type FlameGraph struct {
	Title string
	// First marks the phase that is shown until the reader picks another.
	First bool
	result.Flame
}

// NewFlames writes a tree as a list, with each caller before its callees. A frame is its depth, its place among the
// functions, and each side's amount. The functions of the table and the search have the same form.
func NewFlames(sides []string, graphs []FlameGraph) (Flames, error) {
	var functions []string
	places := map[string]int{}
	var flatten func(rows [][]float64, frames []result.Frame, depth, grain float64) [][]float64
	flatten = func(rows [][]float64, frames []result.Frame, depth, grain float64) [][]float64 {
		for _, f := range frames {
			if _, known := places[f.Function]; !known {
				places[f.Function], functions = len(functions), append(functions, plain.Clean(f.Function))
			}
			amounts := lists.Map(f.Values, func(v float64) float64 { return math.Round(v*grain) / grain })
			rows = flatten(append(rows, append([]float64{depth, float64(places[f.Function])}, amounts...)), f.Children, depth+1, grain)
		}
		return rows
	}
	encoded := lists.Map(graphs, func(g FlameGraph) map[string]any {
		grain := 1000.0
		if g.Unit == result.Bytes {
			grain = 1
		}
		return map[string]any{
			"title": g.Title, "phase": plain.Clean(g.Phase), "first": g.First, "unit": g.Unit, "trials": g.Trials,
			"own": flatten([][]float64{}, g.Own, 0, grain), "frames": flatten(nil, []result.Frame{g.Root}, 0, grain),
		}
	})
	return json.Marshal(map[string]any{"sides": lists.Map(sides, plain.Clean), "functions": functions, "graphs": encoded})
}
