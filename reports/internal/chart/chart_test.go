package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"
	"pgregory.net/rapid"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports/internal/proptest"
)

func TestChart(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "chart")
}

// label is a line of text, and the room that it takes.
type label struct {
	text string
	vg.Rectangle
}

// labelCanvas notes where text lands.
type labelCanvas struct {
	recorder.Canvas
	labels []label
}

func (c *labelCanvas) FillString(face font.Face, at vg.Point, text string) {
	size, width := face.Font.Size, page{}.measure(typeface{face: face}, text)
	c.labels = append(c.labels, label{text, rect(at.X, at.Y-0.21*size, at.X+width, at.Y+0.75*size)})
}

// magnitude draws up to ten billion of a unit, or about a day.
func magnitude(t *rapid.T, unit result.Unit) float64 {
	most := 7
	if unit == result.Seconds {
		most = 2
	}
	return float64(rapid.IntRange(0, 999).Draw(t, "digits")) * math.Pow10(rapid.IntRange(-5, most).Draw(t, "power"))
}

func unit(t *rapid.T) result.Unit {
	return rapid.SampledFrom([]result.Unit{result.Bytes, result.Seconds, "things"}).Draw(t, "unit")
}

func anyBars(t *rapid.T, sides int) Body {
	labels := rapid.SliceOfN(proptest.Name(), 1, 8).Draw(t, "groups")
	bars := make(Bars, rapid.IntRange(1, 2).Draw(t, "panels"))
	for i := range bars {
		bars[i] = Panel{Title: "Title", Axis: "Axis", Unit: unit(t)}
		for _, name := range labels {
			group := Group{Label: name, Values: make([]result.Value, sides)}
			for side := range group.Values {
				if rapid.Bool().Draw(t, "measured") {
					v := magnitude(t, bars[i].Unit)
					group.Values[side] = result.Value{Median: &v, Samples: []float64{v / 2, v}}
				}
			}
			bars[i].Groups = append(bars[i].Groups, group)
		}
	}
	return bars
}

func anyTimeline(t *rapid.T, sides int) Body {
	timeline := Timeline{Tracks: []Track{{Axis: "First", Unit: unit(t)}, {Axis: "Second", Unit: unit(t)}}}
	for phase, name := range rapid.SliceOfN(proptest.Name(), 1, 24).Draw(t, "phases") {
		seconds := rapid.Float64Range(0, 4000).Draw(t, "seconds")
		timeline.Phases = append(timeline.Phases, Phase{name, seconds})
		for i := range timeline.Tracks {
			timeline.Tracks[i].Lines = append(timeline.Tracks[i].Lines, Line{Phase: phase, Points: plotter.XYs{{}, {X: seconds, Y: magnitude(t, timeline.Tracks[i].Unit)}}})
		}
		for _, share := range rapid.SliceOfN(rapid.Float64Range(0, 1), 0, 4).Draw(t, "faults") {
			timeline.Faults = append(timeline.Faults, Fault{Side: sides - 1, Phase: phase, At: share * seconds, What: name})
		}
	}
	return timeline
}

func anyFigure(t *rapid.T, body func(*rapid.T, int) Body) Figure {
	f := Figure{Title: proptest.Name().Draw(t, "title"), Caption: proptest.Name().Draw(t, "caption")}
	for _, name := range rapid.SliceOfN(proptest.Name(), 1, 8).Draw(t, "sides") {
		f.Sides = append(f.Sides, Side{name, "6 trials"})
	}
	f.Body = body(t, len(f.Sides))
	return f
}

var _ = DescribeTableSubtree("A figure", func(body func(*rapid.T, int) Body) {
	It("clips no label, and sets none over another", func() {
		proptest.Check(func(t *rapid.T, _ Gomega) {
			f, viewerFonts := anyFigure(t, body), rapid.Bool().Draw(t, "viewerFonts")
			canvas, height := &labelCanvas{}, f.height(viewerFonts)
			f.draw(newPage(canvas, height, viewerFonts))
			for i, a := range canvas.labels {
				if a.Min.X < 0 || a.Min.Y < 0 || a.Max.X > pageWidth || a.Max.Y > height {
					t.Fatalf("%v is clipped", a)
				}
				for _, b := range canvas.labels[:i] {
					if a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y {
						t.Fatalf("%v overlaps %v", a, b)
					}
				}
			}
		})
	})

	It("keeps names as text in SVG", func() {
		proptest.Check(func(t *rapid.T, g Gomega) {
			svg, err := anyFigure(t, body).Render(SVG)
			g.Expect(err).NotTo(HaveOccurred())
			for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
				token, err := decoder.Token()
				if errors.Is(err, io.EOF) {
					break
				}
				if start, ok := token.(xml.StartElement); err != nil || ok && !slices.Contains([]string{"svg", "g", "path", "text"}, start.Name.Local) {
					t.Fatalf("found %v, %v", token, err)
				}
			}
		})
	})
},
	Entry("of bars", anyBars),
	Entry("of a timeline", anyTimeline),
	Entry("of graphs", anyGraphs),
)

var _ = Describe("A timeline", func() {
	It("gives every phase the same scale, and a short one room for its name", func() {
		s := Timeline{Phases: []Phase{{"idle", 0.1}, {"populate", 20}, {"churn", 40}}}.stretches()
		Expect(s.right[0] - s.left[0]).To(BeNumerically("~", 48))
		Expect(s.right[2] - s.left[2]).To(BeNumerically("~", 2*(s.right[1]-s.left[1]), 0.01))
		Expect(s.right[2]).To(BeNumerically("~", timelineRight, 0.01))
	})
})
