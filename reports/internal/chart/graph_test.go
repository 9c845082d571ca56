package chart

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/reconbench/reconbench/reports/internal/proptest"
)

func anyGraphs(t *rapid.T, sides int) Body {
	name, mark := proptest.Name(), rapid.SampledFrom([]Mark{"", Added, Removed, Changed})
	nodes := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Node {
		return Node{
			Name: name.Draw(t, "name"), Details: rapid.SliceOfN(name, 0, 2).Draw(t, "details"), Mark: mark.Draw(t, "mark"),
			Queue: rapid.Bool().Draw(t, "queue"), Workers: rapid.IntRange(0, 30).Draw(t, "workers"), Count: "12 reconciles",
		}
	}), 1, 4)
	g := Graph{
		Notes: []string{name.Draw(t, "side"), "Note"}, Footnotes: []string{name.Draw(t, "footnote")}, Columns: [3]string{"From", "By", "To"},
		Sources: nodes.Draw(t, "sources"), Sinks: nodes.Draw(t, "sinks"),
	}
	for range rapid.IntRange(0, 6).Draw(t, "edges") {
		g.Edges = append(g.Edges, Edge{
			From: rapid.IntRange(0, len(g.Sources)-1).Draw(t, "from"), To: rapid.IntRange(NoSink, len(g.Sinks)-1).Draw(t, "to"),
			Label: name.Draw(t, "label"), Note: name.Draw(t, "note"), Mark: mark.Draw(t, "mark"),
		})
	}
	graphs := Graphs{Data: [][]string{{"name"}, {g.Sources[0].Name}}}
	for range min(sides, 3) {
		graphs.Sides = append(graphs.Sides, g)
	}
	return graphs
}

var _ = Describe("A graph", func() {
	It("orders a shared source so that no edges cross", func() {
		g := Graph{Edges: []Edge{{From: 0, To: 0}, {From: 1, To: 0}, {From: 2, To: 2}, {From: 0, To: 1}}}
		Expect(g.clusters()).To(Equal([]cluster{
			{sources: []int{1, 0}, sinks: []int{0, 1}, edges: []Edge{{From: 1, To: 0}, {From: 0, To: 0}, {From: 0, To: 1}}},
			{sources: []int{2}, sinks: []int{2}, edges: []Edge{{From: 2, To: 2}}},
		}))
	})
})
