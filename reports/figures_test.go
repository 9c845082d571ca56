package reports_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

// chart returns the text that a chart shows, and the lines of its data.
func (e example) chart(name string) (labels, data []string) {
	GinkgoHelper()
	files := e.files()
	if *keep != "" {
		write(filepath.Join(*keep, name+".png"), files["charts/"+name+".png"])
	}
	return svgText(files["charts/"+name+".svg"]), strings.Split(strings.TrimSpace(files["charts/"+name+".csv"]), "\n")
}

var _ = Describe("The waterfall", func() {
	It("calls a step a finding only on its own verdict, and never on the verdict against the reference", func() {
		e := emptyExample(2, []string{"populate"}, strings.Fields("a b c d e f g"))
		m := result.Metric{Name: "api/requests", Phase: "all", Unit: "requests", Headline: true, MinSize: 0.02}
		add := func(step result.Verdict, low, high float64) {
			m.Values = append(m.Values, result.Value{
				Median: new((low + high) / 2), Samples: []float64{low, high}, Verdict: result.Better, Step: &result.Step{Verdict: step},
			})
		}
		add("", 1000, 1000)
		add(result.Better, 500, 500)
		add(result.Unsure, 501, 501)
		add(result.Unsure, 400, 700)
		add(result.Unsure, 300, 300)
		add(result.Worse, 400, 400)
		add(result.Same, 401, 401)
		e.summary.Metrics = []result.Metric{m}

		labels, data := e.chart("waterfall")
		Expect(labels).To(ContainElements("-500", "-250?", "+100", "-599", "-59.9%", "2 trials"))
		Expect(data).To(Equal([]string{
			"quantity,phase,side,against,median,step,unit,standing",
			"API requests,all,a,,1000,,requests,",
			"API requests,all,b,a,500,-500,requests,better",
			"API requests,all,c,b,501,1,requests,noise",
			"API requests,all,d,c,550,49,requests,noise",
			"API requests,all,e,d,300,-250,requests,unproven",
			"API requests,all,f,e,400,100,requests,worse",
			"API requests,all,g,f,401,1,requests,noise",
			"API requests,all,g,a,401,-599,requests,better",
		}))
	})
})

var _ = Describe("The forest", func() {
	It("gives a change from zero as an amount, a huge one in full, and a missing one as such", func() {
		e := emptyExample(6, []string{"populate"}, []string{"a", "b"})
		e.add("api/writes", "all", "requests", 0, 40, 0).Headline = true
		e.add("api/requests", "all", "requests", 10, 510, 0).Headline = true
		e.add("reconciles/total", "all", "reconciles", 0, 0, 0).Headline = true
		lost := e.add("cpu/seconds", "all", result.Seconds, 1, 1, 0)
		lost.Headline = true
		e.lose(1, lost)

		labels, data := e.chart("forest")
		Expect(labels).To(ContainElements("+40", "the reference is 0", "+5,000%", "+200", "not measured", "worse", "same"))
		Expect(data).To(ContainElements("api/writes,all,b,0,40,40,40,40,requests,,0.959,worse", "cpu/seconds,all,b,1,,,,,seconds,,,unsure"))
	})

	It("comes first, with the medians of every headline row", func() {
		e := newExample(6, "a", "b", "c")
		Expect(regexp.MustCompile(`charts/(.*)\.svg`).FindStringSubmatch(e.files()["report.md"])).To(HaveExactElements(Not(BeEmpty()), "forest"))
		labels, data := e.chart("forest")
		Expect(labels).To(ContainElements("258 → 231", "300 → 100", "-66.7%"))
		Expect(data).To(HaveLen(1 + 6*2))
	})

	It("tells better from worse in words, and by the colour behind it", func() {
		draw := func(after float64) string {
			e := emptyExample(6, []string{"populate"}, []string{"a", "b"})
			e.add("api/requests", "all", "requests", 100, after, 0).Headline = true
			return e.files()["charts/forest.svg"]
		}
		const orange, blue = "fill:#FDE6CF", "fill:#E0EEFB"
		Expect(draw(150)).To(And(ContainSubstring(">worse<"), ContainSubstring(orange), Not(ContainSubstring(blue))))
		Expect(draw(50)).To(And(ContainSubstring(">better<"), ContainSubstring(blue), Not(ContainSubstring(orange))))
	})
})

var _ = Describe("The latency distribution", func() {
	It("counts time-outs, and leaves out invalid trials and operations with no effect", func() {
		e := emptyExample(1, []string{"churn"}, []string{"a", "b"})
		operation := func(outcome result.Outcome, latency float64) result.Operation {
			return result.Operation{Phase: "churn", Kind: "update", Outcome: outcome, Latency: latency}
		}
		e.folder.Trials = []result.Trial{
			{Side: "a", Round: 1, Operations: []result.Operation{operation(result.Converged, 0.25), operation(result.NoEffect, 0), operation(result.TimedOut, 30)}},
			{Side: "b", Round: 1, Invalid: "lagged", Operations: []result.Operation{operation(result.Converged, 1)}},
		}
		labels, data := e.chart("latency-distribution")
		Expect(labels).To(ContainElements("a (1 trial, 1 of 2 timed out)", "b (1 trial, not measured)"))
		Expect(data[1:]).To(Equal([]string{"a,1,churn,update,converged,0.25,seconds", "a,1,churn,update,timed-out,30,seconds"}))
	})
})

var _ = Describe("The API chart", func() {
	It("has a bar for each verb and resource, and none for the rows that sum them", func() {
		e := emptyExample(1, []string{"churn"}, []string{"a", "b"})
		e.add("api/requests", "all", "requests", 30, 30, 0)
		e.add("api/writes", "all", "requests", 20, 0, 0)
		e.add("api/update/functions/status", "all", "requests", 20, 0, 0)
		e.add("api/get/secrets", "all", "requests", 10, 30, 0)
		labels, _ := e.chart("api")
		Expect(labels).To(And(ContainElements("get/secrets", "update/functions/status", "a (30 in all, 1 trial)"), Not(ContainElement("writes"))))
	})
})

var _ = DescribeTable("Every chart says what was measured", func(sides []result.Side, want string) {
	e := newExample(1, "a", "b")
	e.folder.Run.Sides, e.summary.Objects = sides, 32
	for name, data := range e.files() {
		if strings.HasSuffix(name, ".svg") {
			Expect(strings.Join(svgText(data), " ")).To(ContainSubstring(want+" Workload “mixed”, with 32 objects."), name)
		}
	}
},
	Entry("for the model", []result.Side{{Name: "a", Model: true}, {Name: "b", Model: true}}, "A model, not a real program, in reconbench v1.0.0."),
	Entry("for two commits", []result.Side{{Name: "a", Revision: strings.Repeat("1", 40)}, {Name: "b", Revision: strings.Repeat("2", 40) + "+edits"}},
		"Real program: a at 1111111111 and b at 2222222222+edits."),
	Entry("for one of each", []result.Side{{Name: "a", Model: true}, {Name: "b"}}, "A model, in reconbench v1.0.0: a. Real program: b."),
)

var _ = Describe("A chart of parts", func() {
	It("stacks the reconciles, and names a part that is too narrow below its bar", func() {
		e := newExample(1, "a", "b")
		e.add("reconciles/rare", "all", "reconciles", 1, 0, 0)
		labels, _ := e.chart("reconciles")
		Expect(labels).To(ContainElements("300 in all, 1 trial", "newdeploy-function", "200", "Unlabelled, from the left: rare 1"))
		Expect(labels).NotTo(ContainElement("rare"))
	})

	It("names each of many sides, beside the parts that differ most", func() {
		labels, _ := newExample(6, ladder()...).chart("goroutines")
		Expect(labels).To(And(ContainElements("env-merged", "queue", "informer", "-15"), Not(ContainElement("runtime")), Not(ContainElement("B"))))
	})

	It("puts the package that differs before a larger one that does not", func() {
		e := newExample(1, "a", "b")
		e.summary.Breakdowns[0].Parts = []result.Part{
			{Name: "large", Values: []*float64{new(9e6), new(9e6)}}, {Name: "grown", Values: []*float64{new(1e6), new(3e6)}},
		}
		labels, data := e.chart("heap-packages")
		Expect(labels).To(ContainElement("differs by 2.00 MB"))
		Expect(data[1]).To(ContainSubstring("grown"))
	})
})

var _ = Describe("A search of shapes", func() {
	It("shows each by its values, in a table that fits a terminal and in the first chart", func() {
		front := &result.Front{
			Keys:   []string{"caches.Secret.metadataOnly", "controllers.executor-function.workers", "queue"},
			Rows:   []result.Row{{Metric: "goroutines/total"}, {Metric: "heap/live"}, {Metric: "api/writes"}, {Metric: "converge/p99"}},
			Shapes: []result.FrontShape{{Side: "rfc0004", Standing: result.Beaten}},
		}
		sides := []string{"rfc0004"}
		for i := range 24 {
			values := []string{fmt.Sprint(i >= 12), fmt.Sprint(1 + i/2%6), []string{"classic", "priority"}[i%2]}
			sides = append(sides, fmt.Sprintf("rfc0004,%s=%s,%s=%s,queue=%s", front.Keys[0], values[0], front.Keys[1], values[1], values[2]))
			front.Shapes = append(front.Shapes, result.FrontShape{Side: sides[i+1], Values: values, Standing: result.Beaten})
		}
		for i := range front.Shapes {
			front.Shapes[i].BeatenBy = sides[24:]
		}
		front.Shapes[1].Standing, front.Shapes[24].Standing, front.Shapes[24].BetterInAll = result.WrongShape, result.OnFront, true
		e := emptyExample(6, []string{"populate"}, sides)
		e.summary.Front = front
		e.add("goroutines/total", "populate", "goroutines", 200, 176, 0).Headline = true
		e.add("heap/live", "populate", result.Bytes, 17e6, 6e6, 0.01).Headline = true
		e.add("api/writes", "all", "requests", 340, 300, 0.02).Headline = true
		e.add("converge/p99", "all", result.Seconds, 2.5, 1.5, 0.2).Headline = true

		expectGolden("search/terminal.txt", e.terminal())
		labels, _ := e.chart("front")
		Expect(labels).To(ContainElements("A: rfc0004", "wrong", "beaten by Y", "on the front", ContainSubstring("Y: metadataOnly=true")))
	})
})
