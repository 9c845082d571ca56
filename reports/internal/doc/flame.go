package doc

import (
	_ "embed" // For the graph's style and script.
	"encoding/json"
	"fmt"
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

// Flames shows one call tree at a time, for one side against the first. Only a page has it, and at most once.
type Flames struct {
	// data is JSON, which the script finds in the element.
	data     []byte
	fallback Text
}

// FlameGraph is a call tree, and what the reader picks it by.
type FlameGraph struct {
	Title string
	// First marks the phase that is shown until the reader picks another.
	First bool
	result.Flame
}

// flameData is what flame.js reads.
type flameData struct {
	Sides     []string `json:"sides"`
	Functions []string `json:"functions"`
	Graphs    []graph  `json:"graphs"`

	index map[string]int
}

type graph struct {
	Title  string      `json:"title"`
	Phase  string      `json:"phase"`
	First  bool        `json:"first"`
	Unit   result.Unit `json:"unit"`
	Trials []int       `json:"trials"`
	// Frames has each caller before its callees. A frame is its depth, its place in Functions, and each side's amount.
	Frames [][]float64 `json:"frames"`
	// Own has the functions of the table and the search, in the same form.
	Own [][]float64 `json:"own"`
}

// NewFlames shows fallback where scripts do not run.
func NewFlames(sides []string, graphs []FlameGraph, fallback Text) (Flames, error) {
	d := flameData{Sides: lists.Map(sides, plain.Clean), index: map[string]int{}}
	for _, g := range graphs {
		if len(g.Trials) != len(sides) || len(g.Root.Values) != len(sides) {
			return Flames{}, fmt.Errorf("the call tree of %q at %q does not have %d sides", g.Metric, g.Phase, len(sides))
		}
		own := [][]float64{}
		for _, f := range g.Own {
			own = d.flatten(own, f, 0, g.Unit)
		}
		d.Graphs = append(d.Graphs, graph{g.Title, plain.Clean(g.Phase), g.First, g.Unit, g.Trials, d.flatten(nil, g.Root, 0, g.Unit), own})
	}
	encoded, err := json.Marshal(d)
	if err != nil {
		return Flames{}, fmt.Errorf("encoding the flame graphs: %w", err)
	}
	return Flames{encoded, fallback}, nil
}

func (d *flameData) flatten(frames [][]float64, f result.Frame, depth int, unit result.Unit) [][]float64 {
	if _, known := d.index[f.Function]; !known {
		d.index[f.Function] = len(d.Functions)
		d.Functions = append(d.Functions, plain.Clean(f.Function))
	}
	grain := 1000.0
	if unit == result.Bytes {
		grain = 1
	}
	frame := []float64{float64(depth), float64(d.index[f.Function])}
	for _, v := range f.Values {
		frame = append(frame, math.Round(v*grain)/grain)
	}
	frames = append(frames, frame)
	for _, child := range f.Children {
		frames = d.flatten(frames, child, depth+1, unit)
	}
	return frames
}
