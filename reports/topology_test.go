package reports_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

// registered is a topology in which each controller watches Widgets.
func registered(workers int, controllers ...string) result.Topology {
	t := result.Topology{Source: result.Registered, Informers: []result.Informer{{Kind: "Widget", Owner: "manager", Namespaces: []string{"default"}}}}
	for _, name := range controllers {
		t.Controllers = append(t.Controllers, result.Controller{Name: name, Queue: "priority", Workers: &workers, Reconciles: new(1200.0)})
		t.Informers[0].Handlers = append(t.Informers[0].Handlers, result.Handler{Name: "self", Predicate: "edits", Controller: name})
	}
	return t
}

var _ = Describe("The topology map", func() {
	draw := func(topologies ...result.Topology) (svg, csv string) {
		sides := []string{"before", "after", "last"}
		e := emptyExample(1, []string{"churn"}, sides[:len(topologies)])
		for i := range topologies {
			topologies[i].Side = sides[i]
		}
		e.summary.Topologies = topologies
		files := e.files()
		return files["charts/topology.svg"], files["charts/topology.csv"]
	}

	It("marks what is added, removed and changed", func() {
		svg, csv := draw(registered(1, "kept", "old"), registered(10, "kept", "new"))
		for _, text := range []string{
			"+ new", "− old", "~ kept", "Widget", "1,200 reconciles", "− Removed controllers: old.",
			"~ kept, before: priority queue, 1 worker.",
		} {
			Expect(svg).To(ContainSubstring(">" + text + "<"))
		}
		Expect(csv).To(ContainSubstring("after,registered,,handler,Widget to new,\"self, edits\",,edits\n"))
		Expect(csv).To(ContainSubstring("after,registered,,controller,new,\"priority queue, 10 workers\",1200,"))
	})

	It("shows what a cache keeps of its objects, and each process", func() {
		apart := result.Topology{Source: result.Registered}
		for _, name := range []string{"timer", "canary"} {
			t := registered(1, name)
			t.Informers[0].Process, t.Controllers[0].Process = name+"-process", name+"-process"
			apart.Informers, apart.Controllers = append(apart.Informers, t.Informers...), append(apart.Controllers, t.Controllers...)
		}
		merged := registered(1, "timer", "canary")
		merged.Informers[0].MetadataOnly, merged.Informers[0].Transform = true, "strip"
		svg, csv := draw(apart, merged)
		Expect(strings.Join(svgText(svg), " ")).To(MatchRegexp(
			`Process timer-process.*Process canary-process.*~ Widget \(metadata only, transform strip\).*~ Processes: 1, before: 2.*before: whole objects`))
		Expect(csv).To(And(ContainSubstring(`,timer-process,informer,Widget,"whole objects,`), ContainSubstring(`"metadata only, transform strip,`)))
	})

	It("sets each of three sides against the one before it", func() {
		svg, _ := draw(registered(1, "old"), registered(1, "new"), registered(1, "new"))
		Expect(svg).To(ContainSubstring("The same parts as after."))
	})

	It("says so when nothing differs", func() {
		svg, _ := draw(registered(1, "kept"), registered(1, "kept"))
		Expect(svg).To(ContainSubstring("The same parts as before."))
		Expect(svg).NotTo(MatchRegexp(">[+−~] (kept|self|Widget)"))
	})

	It("names each source, and does not compare one with the other", func() {
		svg, csv := draw(registered(1, "old"), result.Topology{Source: result.Observed, Controllers: []result.Controller{{Name: "new"}}})
		for _, text := range []string{"From the wiring", "From its metrics and the tap", "Not compared", ">old<", ">new<", ">not measured<", ">workers unknown<"} {
			Expect(svg).To(ContainSubstring(text))
		}
		Expect(csv).To(HaveSuffix("after,observed,,controller,new,workers unknown,,workers unknown\n"))
	})

	It("keeps the busiest of many queues, and counts the rest", func() {
		t := result.Topology{Source: result.Observed}
		for i := range 40 {
			t.Queues = append(t.Queues, result.Queue{Name: fmt.Sprint("q", i), Handled: new(float64(i))})
		}
		svg, csv := draw(t)
		Expect(svg).To(And(ContainSubstring(">q16<"), ContainSubstring("Not drawn: 16 less busy parts"), Not(ContainSubstring(">q15<"))))
		Expect(csv).To(ContainSubstring(",q15,"))
	})
})
