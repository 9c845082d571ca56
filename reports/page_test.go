package reports_test

import (
	"bytes"
	"context"
	"fmt"
	"image/color"
	"image/png"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

const hostile = `</script><!--<script>"'><img src=x onerror=console.error(1)>`

// withFlames gives three sides call trees. The last side has no goroutine profile, and none has one of allocations.
func (e example) withFlames(leaf string) example {
	frame := func(function string, a, b, c float64, children ...result.Frame) result.Frame {
		return result.Frame{Function: function, Values: []float64{a, b, c}, Children: children}
	}
	e.summary.Flames = []result.Flame{
		{Metric: "heap/live", Phase: "idle", Unit: result.Bytes, Trials: []int{1, 1, 1}, Root: frame("", 500, 500, 500)},
		{Metric: "heap/live", Phase: "populate", Unit: result.Bytes, Trials: []int{1, 1, 1}, Root: frame("", 4e6, 6e6, 3e6,
			frame("example.com/cache.fill", 3e6, 6e6, 1e6, frame(leaf, 0, 3e6, 0)), frame("main.gone", 1e6, 0, 2e6)),
			Own: []result.Frame{frame("example.com/cache.fill", 3e6, 3e6, 1e6), frame("main.gone", 1e6, 0, 2e6), frame(leaf, 0, 3e6, 0)}},
		{Metric: "goroutines/total", Phase: "populate", Unit: "goroutines", Trials: []int{6, 6, 0}, Root: frame("", 9, 15, 0, frame("main.work", 9, 15, 0))},
	}
	return e
}

var _ = Describe("report.html", Ordered, ContinueOnFailure, func() {
	var (
		browser context.Context
		files   map[string]string
		t       *tab
	)
	BeforeAll(func() {
		browser = startBrowser()
		files = newExample(6, "a", "b", "c").troubled().withFlames("main.decode").files()
	})
	BeforeEach(func() { t = openTab(browser, files[reports.PageFile]) })
	emulate := func(media emulation.SetEmulatedMediaParams) {
		GinkgoHelper()
		Expect(chromedp.Call(t.ctx, emulation.SetEmulatedMedia, media)).Error().NotTo(HaveOccurred())
	}

	It("leads with the verdict, and holds every chart", func() {
		Expect(t.texts("h1 + p + ul li")[:2]).To(HaveExactElements(HavePrefix("Wrong: c: "), HavePrefix("Worse: b: ")))
		Expect(t.texts("h2")[:4]).To(Equal([]string{"Headlines", "Violations", "Findings", "Warnings"}))
		Expect(t.texts("nav a")).To(Equal(t.texts("h2")))
		Expect(t.texts("pre")).To(ContainElement("reconbench run a b c"))
		Expect(evaluate[[]string](t, "[...document.images].filter(i => i.checkVisibility()).map(i => i.alt)")).
			To(Equal([]string{"Headline changes against the reference", "What each step bought or cost"}))
		widths := evaluate[[]int](t, "[...document.images].map(i => i.naturalWidth)")
		Expect(widths).To(And(HaveLen(strings.Count(files["report.md"], ".svg)")), HaveEach(BeNumerically(">", 600))))
	})

	It("unfolds a phase, and sorts it by value and not by text", func() {
		const fold, median = ".filter details:nth-of-type(4) ", "th:nth-child(3) button"
		Expect(t.texts(fold + "td")).To(BeEmpty())
		t.click(fold + "summary")
		names := func() []string { return t.texts(fold + "tr:first-child td:first-child") }
		written := names()
		Expect(written).NotTo(ContainElement(""))
		together := slices.Repeat([]string{"a", "b", "c"}, len(written))

		t.click(fold + median)
		Expect(names()[:4]).To(Equal([]string{"reconciles/poolmgr-function", "reconciles/newdeploy-function", "reconciles/function", "converge/p50, median convergence"}))
		Expect(t.texts(fold + "td:nth-child(2)")).To(Equal(together))
		t.click(fold + median)
		Expect(names()[:2]).To(Equal([]string{"api/requests, API requests (headline)", "reconciles/total, reconciles (headline)"}))
		Expect(t.texts(fold + "td:nth-child(2)")).To(Equal(together))
		Expect(t.texts(fold + "th button")).NotTo(ContainElement("Side"))
		t.press(fold+median, kb.Enter)
		Expect(names()).To(Equal(written))
		t.click(fold + "th:first-child button")
		Expect(names()).To(Equal(slices.Sorted(slices.Values(written))))
	})

	It("filters the metrics of every phase at once", func() {
		t.press(".filter input", "HEAP/")
		Expect(t.texts(".filter tr:first-child td:first-child")).To(And(HaveLen(3), HaveEach(HavePrefix("heap/live"))))
		t.press(".filter input", " churn")
		Expect(t.texts(".filter td:first-child")).To(HaveLen(3))
		Expect(t.texts(".filter output")).To(ConsistOf(HavePrefix("1 of ")))
		t.press(".filter input", strings.Repeat(kb.Backspace, 11))
		Expect(t.texts(".filter summary")).To(HaveLen(4))
	})

	It("finds a metric by the words of the opening", func() {
		e := newExample(6, "a", "b")
		e.add("errors/total", "all", "errors", 8, 0, 0)
		t = openTab(browser, e.files()[reports.PageFile])
		t.press(".filter input", "reconcile errors")
		Expect(t.texts(".filter td:first-child code")).To(ConsistOf("errors/total"))
	})

	It("shows one phase, and keeps every side of a metric that matches on one", func() {
		t.press(".filter select", kb.End)
		Expect(t.texts(".filter summary")).To(ConsistOf(HavePrefix("all: ")))
		t.press(".filter input", "api worse")
		Expect(t.texts(".filter td:first-child")).To(Equal([]string{"api/requests, API requests (headline)", "", ""}))
		Expect(t.texts(".filter td:nth-child(2)")).To(Equal([]string{"a", "b", "c"}))
	})

	It("saves a chart as SVG, PNG and CSV", func() {
		saved := t.downloads()
		for _, format := range []string{"svg", "png", "csv"} {
			t.click("[data-name=forest] [name=" + format + "]")
		}
		Eventually(saved).WithArguments("forest.svg").Should(BeEquivalentTo(files["charts/forest.svg"]))
		Eventually(saved).WithArguments("forest.csv").Should(BeEquivalentTo(files["charts/forest.csv"]))
		Eventually(func(g Gomega) {
			data, err := saved("forest.png")
			g.Expect(err).NotTo(HaveOccurred())
			picture, err := png.Decode(bytes.NewReader(data))
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(picture.Bounds().Dx()).To(BeNumerically("~", 1360, 1))
			g.Expect(color.NRGBAModel.Convert(picture.At(5, 5))).To(Equal(color.NRGBA{R: 0xff, G: 0xff, B: 0xff, A: 0xff}))
		}).Should(Succeed())
	})

	It("leads from a headline to its cause", func() {
		t = openTab(browser, newExample(6, "a", "b").files()[reports.PageFile])
		Expect(t.texts("pre")).NotTo(ContainElement(HavePrefix("go tool pprof")))
		t.click(`a[href^="#cause-"]`)
		Expect(t.texts("pre")).To(ContainElement(HavePrefix("go tool pprof")))
	})

	It("leads to the cause of the side that was asked about, and back", func() {
		e := newExample(6, "a", "b", "c")
		for side := 1; side < 3; side++ {
			e.metric("api/requests").Values[side].Cause = &result.Cause{Contributors: []result.Contributor{{By: "request", Name: "get/pods", Change: 9}}}
		}
		t = openTab(browser, e.files()[reports.PageFile])
		scrolled := func() float64 { return evaluate[float64](t, "scrollY") }
		for i, side := range []string{"c", "b"} {
			t.click(fmt.Sprintf("h1 + p + ul li:nth-child(%d) a", i+1))
			Expect(t.texts(":target + p")).To(ConsistOf(HavePrefix("api/requests over all phases on " + side)))
			Expect(scrolled()).To(BeNumerically(">", 900))
			evaluate[bool](t, "history.back(), true")
			Eventually(scrolled).Should(BeZero())
		}
	})

	It("keeps a metric's name in view while a laptop scrolls through many sides", func() {
		t = openTab(browser, newExample(6, slices.Concat(ladder(), strings.Fields("i j k l m n o p"))...).files()[reports.PageFile])
		t.do(chromedp.EmulateViewport(1280, 800))
		Expect(evaluate[float64](t, `document.querySelector(".scroll").scrollLeft = 500, document.querySelector(".scroll").scrollLeft`)).To(BeNumerically(">", 100))
		Expect(evaluate[float64](t, `document.querySelector(".scroll td").getBoundingClientRect().left`)).To(BeNumerically(">", 0))
	})

	It("opens the folds that a link leads into, each time", func() {
		const anchor = doc.Anchor("cause of heap/live, é")
		t = openTab(browser, doc.HTML([]doc.Block{
			doc.Say("Worse.").Link("Why", anchor),
			doc.Details{Summary: "outer", Blocks: []doc.Block{anchor, doc.Details{Summary: "inner", Blocks: []doc.Block{doc.List{doc.Say("the cause")}}}}},
		}, nil))
		for range 2 {
			Expect(t.texts("li")).To(BeEmpty())
			t.click("p a")
			Expect(t.texts("li")).To(ConsistOf("the cause"))
			t.click("summary")
		}
	})

	DescribeTable("needs no sideways scrolling for a phone's verdicts, or a laptop's samples", func(sides []string) {
		t = openTab(browser, newExample(10, sides...).files()[reports.PageFile])
		t.unfoldAll()
		t.do(chromedp.EmulateViewport(1280, 800))
		Expect(t.cutOff(".filter td:last-child")).To(BeEmpty())
		t.do(chromedp.EmulateViewport(375, 700))
		Expect(t.cutOff(":not(.filter > details) > .scroll td")).To(BeEmpty())
	},
		Entry("with one side", ladder()[:1]),
		Entry("with two", ladder()[:2]),
		Entry("with eight", ladder()),
	)

	It("is written for a sweep too, and fits a phone", func() {
		t = openTab(browser, sweepFiles(sizedSweep())[reports.PageFile])
		t.do(chromedp.EmulateViewport(375, 700))
		Expect(t.texts("h2")).To(ContainElements("Slopes", "Sizing"))
		Expect(t.texts("[data-label=Basis]")).To(ContainElement("extrapolated"))
		Expect(t.cutOff("td")).To(BeEmpty())
		Expect(t.texts("figure button")).To(Equal([]string{"SVG", "PNG", "CSV"}))
	})

	Describe("the flame graph", func() {
		const frames, reading, fill = ".frames button", ".reading", `.frames [title="example.com/cache.fill"]`
		whole := []string{"total +2 MB", "cache.fill +3 MB", "main.decode +3 MB", "gone -1 MB"}
		share := func() float64 {
			return evaluate[float64](t, "(e => e.offsetWidth / e.parentNode.offsetWidth)(document.querySelector(%q))", fill)
		}
		BeforeEach(func() { t.click("details:has(.flame) summary") })

		It("zooms and resets", func() {
			Expect(t.texts(frames)).To(Equal(whole))
			Expect(share()).To(BeNumerically("~", 0.9, 0.01))
			t.click(fill)
			Expect(t.texts(frames)).To(Equal(whole[:3]))
			Expect(share()).To(BeNumerically("~", 1, 0.01))
			Expect(t.texts(reading)).To(ConsistOf("example.com/cache.filla: 3 MB → b: 6 MB, a change of +3 MB (+100%)"))
			t.click("[name=reset]")
			Expect(t.texts(frames)).To(Equal(whole))
		})

		It("labels a generic function and a numbered init by their names", func() {
			for function, label := range map[string]string{"example.com/ring.New[...]": "ring.New", "encoding/xml.init.0": "xml.init"} {
				t = openTab(browser, newExample(1, "a", "b", "c").withFlames(function).files()[reports.PageFile])
				t.unfoldAll()
				Expect(t.texts(frames)).To(ContainElement(label + " +3 MB"))
			}
		})

		It("sums what a search matches as the table does, so that nothing counts twice", func() {
			t.press("[name=search]", "MAIN.")
			Expect(t.texts(".found")).To(ConsistOf("2 functions, without callees. a: 1 MB → b: 3 MB, a change of +2 MB (+200%)"))
			Expect(t.texts(".match")).To(Equal(whole[2:]))
			t.press("[name=search]", strings.Repeat(kb.Backspace, 5)+"c")
			Expect(t.texts(".match")).To(Equal(whole[1:3]))
			Expect(t.texts(".found")).To(ConsistOf("2 functions, without callees. a: 3 MB → b: 6 MB, a change of +3 MB (+100%)"))
			t.press("[name=search]", "z")
			Expect(t.texts(".found")).To(ConsistOf(HavePrefix("No function that matches")))
		})

		It("lists the chosen side's functions by their own change, and finds one", func() {
			Expect(t.texts(".own td")).To(Equal([]string{"main.decode", "+3 MB", "0 B", "3 MB", "main.gone", "-1 MB", "1 MB", "0 B"}))
			t.click(".own button")
			Expect(t.texts(".match")).To(ConsistOf(whole[2]))
			t.press("[name=side]", kb.ArrowDown)
			Expect(t.texts(".own button")).To(Equal([]string{"example.com/cache.fill", "main.gone"}))
		})

		It("gives no colour to what only moved between callers", func() {
			e := newExample(1, "a", "b", "c").withFlames("main.gone")
			e.summary.Flames[1].Root.Children[1].Values = []float64{3e6, 0, 0}
			t = openTab(browser, e.files()[reports.PageFile])
			t.unfoldAll()
			Expect(evaluate[[]string](t, `[...document.querySelectorAll(".frames [title*='.']")].map(f => f.style.getPropertyValue("--strength"))`)).
				To(Equal([]string{"50%", "0%", "0%"}))
			t.click(`.frames [title="main.gone"]`)
			Expect(t.texts(reading)).To(ConsistOf(HaveSuffix("a change of +3 MB. With its callees, under all the callers drawn: 0 B")))
		})

		It("works from the keyboard", func() {
			t.press("[name=search]", kb.Tab+kb.ArrowDown+kb.ArrowRight+kb.Enter)
			Expect(t.texts(frames)).To(Equal([]string{whole[0], "main.gone -1 MB"}))
			t.do(chromedp.KeyEvent(kb.Escape))
			Expect(t.texts(frames)).To(Equal(whole))
		})

		It("switches side, phase and profile, and says what was not captured", func() {
			t.press("[name=side]", kb.ArrowDown)
			Expect(t.texts(frames)).To(Equal([]string{"total -1 MB", "cache.fill -2 MB", "main.gone +1 MB"}))
			t.press("[name=phase]", kb.ArrowUp)
			Expect(t.texts(reading)).To(ConsistOf(ContainSubstring("a: 500 B → c: 500 B")))
			t.press("[name=profile]", kb.ArrowDown)
			Expect(t.texts(frames)).To(BeEmpty())
			Expect(t.texts(reading)).To(ConsistOf("No such profile was captured for c."))
			t.press("[name=side]", kb.ArrowUp)
			Expect(t.texts(frames)).To(Equal([]string{"total +6", "main.work +6"}))
			Expect(t.texts("p")).To(ContainElement("Allocations: no profile was captured."))
		})
	})

	It("follows the dark mode, and prints in light with every fold open", func() {
		paper := func() string { return evaluate[string](t, "getComputedStyle(document.body).backgroundColor") }
		dark := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}
		emulate(emulation.SetEmulatedMediaParams{Features: dark})
		Expect(paper()).To(Equal("rgb(20, 23, 27)"))
		emulate(emulation.SetEmulatedMediaParams{Media: "print", Features: dark})
		Expect(paper()).To(Equal("rgb(255, 255, 255)"))
		Expect(t.texts("table:not(.own) td")).To(HaveLen(strings.Count(files[reports.PageFile], "<td")))
	})

	It("unfolds without JavaScript", func() {
		Expect(chromedp.Call(t.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})).Error().NotTo(HaveOccurred())
		t.do(chromedp.Reload())
		t.click(".filter summary")
		t.click("details:has(.flame) summary")
		Expect(t.texts(".filter td")).To(ContainElement("goroutines/worker"))
		Expect(t.texts("noscript p")).To(ConsistOf(ContainSubstring("need JavaScript")))
		Expect(t.texts("input, button")).To(BeEmpty())
	})

	It("keeps names as text, and fits a phone however long they are", func() {
		e := newExample(6, hostile, hostile+strings.Repeat("W", 80), "c").troubled().withFlames(hostile)
		e.folder.Run.Workload.Name, e.summary.Warnings, e.summary.Flames[0].Phase = hostile, []string{hostile}, hostile
		e.add("reconciles/"+hostile, hostile, "reconciles", 1, 2, 0)
		t = openTab(browser, e.files()[reports.PageFile])
		t.do(chromedp.EmulateViewport(375, 700))
		t.unfoldAll()
		Expect(evaluate[string](t, "document.title")).To(HaveSuffix(hostile))
		for _, selector := range []string{"li", "th", "td", "summary", "pre", ".key", ".frames button", ".own button"} {
			Expect(t.texts(selector)).To(ContainElement(ContainSubstring("onerror=console.error(1)>")), selector)
		}
		Expect(evaluate[int](t, `document.querySelectorAll("[onerror]").length`)).To(BeZero())
		Expect(evaluate[int](t, "document.documentElement.scrollWidth")).To(BeNumerically("<=", 375))
	})

	It("runs no script but its own", func() {
		t = openTab(browser, strings.Replace(files[reports.PageFile], "<main>", `<main><script>document.title = "ran"</script>`, 1))
		Expect(evaluate[string](t, "document.title")).To(Equal("2 sides against a"))
		Eventually(t.takeProblems).Should(ConsistOf(ContainSubstring("Content Security Policy")))
	})
})

var _ = DescribeTable("The command that reproduces a run names no used folder", func(out ...string) {
	e := emptyExample(1, []string{"churn"}, []string{"a"})
	e.folder.Run.Command = slices.Concat([]string{"reconbench", "run"}, out, []string{"a", "--seed", "7"})
	Expect(e.files()[reports.PageFile]).To(ContainSubstring("<code>reconbench run a --seed 7</code>"))
},
	Entry("given as two words", "--out", "results/first"),
	Entry("given as one", "--out=results/first"),
)
