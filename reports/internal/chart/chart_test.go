package chart

import (
	"bytes"
	"compress/zlib"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"gonum.org/v1/plot/font"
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

var _ = DescribeTableSubtree("A figure", func(body func(*rapid.T, int) Body) {
	It("clips no label, and sets none over another", func() {
		proptest.Check(func(t *rapid.T, _ Gomega) {
			f, viewerFonts := anyFigure(t, body), rapid.Bool().Draw(t, "viewerFonts")
			canvas, height := &labelCanvas{}, f.height(viewerFonts)
			f.draw(canvas, height, viewerFonts)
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

	It("lets no name become a formula in CSV", func() {
		proptest.Check(func(t *rapid.T, g Gomega) {
			data, err := anyFigure(t, body).Render("csv")
			g.Expect(err).NotTo(HaveOccurred())
			rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
			g.Expect(err).NotTo(HaveOccurred())
			for _, cell := range slices.Concat(rows...) {
				if _, err := strconv.ParseFloat(cell, 64); err != nil && strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
					t.Fatalf("%q is a formula", cell)
				}
			}
		})
	})

	It("keeps names as text in SVG", func() {
		proptest.Check(func(t *rapid.T, g Gomega) {
			svg, err := anyFigure(t, body).Render("svg")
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
	Entry("of a stack", anyStack),
	Entry("of a timeline", anyTimeline),
	Entry("of curves", anyCurves),
	Entry("of topologies", anyTopologies),
	Entry("of a forest", anyForest),
	Entry("of a waterfall", anyWaterfall),
	Entry("of a distribution", anyDistribution),
)

var _ = Describe("A timeline", func() {
	It("gives every phase the same scale, and a short one room for its name", func() {
		trial := result.Trial{Phases: []result.Phase{{Name: "idle", End: 0.1}, {Name: "populate", End: 20}, {Name: "churn", End: 40}}}
		x := Timeline{Phases: []string{"idle", "populate", "churn"}, Trials: []result.Trial{trial}}.axes()
		Expect(x[0].to - x[0].from).To(BeNumerically("~", 48))
		Expect(x[2].to - x[2].from).To(BeNumerically("~", 2*(x[1].to-x[1].from), 0.01))
		Expect(x[2].to).To(BeNumerically("~", plotRight, 0.01))
	})
})

var _ = DescribeTable("A CSV cell", func(cell, want string) { Expect(escapeFormula(cell)).To(Equal(want)) },
	Entry("keeps a negative number", "-12.5", "-12.5"),
	Entry("keeps a side with a knob", "rfc0004,workers=1", "rfc0004,workers=1"),
	Entry("disarms a sum", "-1+2", "'-1+2"),
	Entry("disarms a formula after white space", "\t=A1", "' =A1"),
	Entry("disarms a formula after a semicolon", "a;@SUM(1)", "a;'@SUM(1)"),
)

var _ = Describe("A PDF", func() {
	It("holds no time, and keeps names outside ASCII", func() {
		f := Figure{Sides: []Side{{Name: "Żółć-база"}}, Body: Bars{{Groups: []Group{{Values: []result.Value{{}}}}}}}
		pdf, err := f.Render("pdf")
		Expect(err).NotTo(HaveOccurred())
		Expect(regexp.MustCompile(`Date \(D:\d+`).FindAllString(string(pdf), -1)).To(HaveEach("Date (D:19700101000000"))

		_, stream, _ := bytes.Cut(pdf, []byte("stream\n"))
		content, err := zlib.NewReader(bytes.NewReader(stream))
		Expect(err).NotTo(HaveOccurred())
		name, err := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(f.Sides[0].Name)
		Expect(err).NotTo(HaveOccurred())
		Expect(io.ReadAll(content)).To(ContainSubstring(name))
	})
})
