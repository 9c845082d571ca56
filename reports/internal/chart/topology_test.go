package chart

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports/internal/proptest"
)

func anyTopologies(t *rapid.T, sides int) Body {
	// The sides draw on the same names, so that parts are changed as well as added and removed.
	name := rapid.SampledFrom(rapid.SliceOfN(proptest.Name(), 1, 6).Draw(t, "names"))
	var m Topologies
	process := rapid.SampledFrom([]string{"", name.Draw(t, "process")})
	for range min(sides, 3) {
		topology := result.Topology{Side: name.Draw(t, "side"), Source: result.Registered}
		for _, controller := range rapid.SliceOfN(name, 1, 4).Draw(t, "controllers") {
			topology.Controllers = append(topology.Controllers, result.Controller{
				Name: controller, Process: process.Draw(t, "its process"), Queue: rapid.SampledFrom([]string{"", "priority"}).Draw(t, "queue"), Workers: new(rapid.IntRange(0, 30).Draw(t, "workers")), Reconciles: new(12.0),
			})
		}
		for _, kind := range rapid.SliceOfN(name, 1, 4).Draw(t, "informers") {
			informer := result.Informer{Kind: kind, Owner: name.Draw(t, "owner"), Selector: name.Draw(t, "selector"), Namespaces: []string{""}}
			informer.Process, informer.Transform = process.Draw(t, "its process"), name.Draw(t, "transform")
			for _, handler := range rapid.SliceOfN(name, 0, 3).Draw(t, "handlers") {
				informer.Handlers = append(informer.Handlers, result.Handler{Name: handler, Predicate: name.Draw(t, "predicate"), Controller: name.Draw(t, "controller")})
			}
			topology.Informers = append(topology.Informers, informer)
		}
		m.Sides = append(m.Sides, topology)
	}
	return m
}

var _ = Describe("A graph", func() {
	It("orders a shared source so that no edges cross", func() {
		g := newGraph(result.Topology{
			Controllers: []result.Controller{{Name: "x"}, {Name: "z"}, {Name: "y"}},
			Informers: []result.Informer{
				{Kind: "shared", Handlers: []result.Handler{{Controller: "x"}, {Controller: "y"}}},
				{Kind: "first", Handlers: []result.Handler{{Controller: "x"}}},
				{Kind: "apart", Handlers: []result.Handler{{Controller: "z"}}},
			},
		})
		Expect(titles(g.orderedEdges())).To(Equal("first to x, shared to x, shared to y, apart to z"))
	})
})
