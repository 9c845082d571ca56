// Package flame puts differential flame graphs on a page.
package flame

import (
	_ "embed" // For the widget's style and script.
	"encoding/json"
	"fmt"
	"math"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports/internal/doc"
	"github.com/reconbench/reconbench/reports/internal/plain"
)

var (
	//go:embed flame.css
	style string
	//go:embed calltree.js
	treeScript string
	//go:embed flame.js
	script string
)

// Graph is a call tree, and what the reader picks it by.
type Graph struct {
	Title string
	// First marks the phase that is shown until the reader picks another.
	First bool
	result.Flame
}

// data is what flame.js reads.
type data struct {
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

// Widget shows one of the graphs at a time, for one side against the first.
func Widget(sides []string, graphs []Graph, fallback doc.Text) (doc.Widget, error) {
	d := data{index: map[string]int{}}
	for _, side := range sides {
		d.Sides = append(d.Sides, plain.Clean(side))
	}
	for _, g := range graphs {
		if len(g.Trials) != len(sides) || len(g.Root.Values) != len(sides) {
			return doc.Widget{}, fmt.Errorf("the call tree of %q at %q does not have %d sides", g.Metric, g.Phase, len(sides))
		}
		own := [][]float64{}
		for _, f := range g.Own {
			own = d.flatten(own, f, 0, g.Unit)
		}
		d.Graphs = append(d.Graphs, graph{g.Title, plain.Clean(g.Phase), g.First, g.Unit, g.Trials, d.flatten(nil, g.Root, 0, g.Unit), own})
	}
	encoded, err := json.Marshal(d)
	if err != nil {
		return doc.Widget{}, fmt.Errorf("encoding the flame graphs: %w", err)
	}
	return doc.Widget{Class: "flame", Style: style, Script: treeScript + script, Data: encoded, Fallback: fallback}, nil
}

func (d *data) flatten(frames [][]float64, f result.Frame, depth int, unit result.Unit) [][]float64 {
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
