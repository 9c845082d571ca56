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

	It("tells better from worse by a mark's shape, and by the colour behind it", func() {
		triangle := regexp.MustCompile(`<path d="M[\d.]+,([\d.]+)L[\d.]+,[\d.]+L[\d.]+,([\d.]+)Z" style="fill:#CC6677`)
		draw := func(after float64) (svg string, rise float64) {
			e := emptyExample(6, []string{"populate"}, []string{"a", "b"})
			e.add("api/requests", "all", "requests", 100, after, 0).Headline = true
			svg = e.files()["charts/forest.svg"]
			heights := triangle.FindStringSubmatch(svg)
			Expect(heights).NotTo(BeNil())
			var base, tip float64
			Expect(fmt.Sscan(heights[1]+" "+heights[2], &base, &tip)).To(Equal(2))
			return svg, tip - base
		}
		const orange, blue = "fill:#FDE6CF", "fill:#E0EEFB"
		worse, up := draw(150)
		better, down := draw(50)
		Expect([]float64{up, down}).To(HaveExactElements(BeNumerically(">", 0), BeNumerically("<", 0)))
		Expect(worse).To(And(ContainSubstring(orange), Not(ContainSubstring(blue))))
		Expect(better).To(And(ContainSubstring(blue), Not(ContainSubstring(orange))))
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
