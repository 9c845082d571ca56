package doc_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/reconbench/reconbench/reports/internal/doc"
	"github.com/reconbench/reconbench/reports/internal/plain"
	"github.com/reconbench/reconbench/reports/internal/proptest"
)

// parsed reads a page as a browser would, and returns the names of its elements and attributes, and its text.
func parsed(g Gomega, name string) (shape []string, text string) {
	blocks := append(everywhere(name), doc.Heading{Level: 1, Text: doc.Say(name)}, doc.Filter{doc.Details{Name: name + ".", Blocks: []doc.Block{doc.Anchor(name)}}})
	page, err := html.Parse(strings.NewReader(doc.HTML(blocks, nil)))
	g.Expect(err).NotTo(HaveOccurred())
	for node := range page.Descendants() {
		if node.Type != html.TextNode {
			shape = append(shape, node.Data)
		} else if parent := node.Parent.Data; parent != "style" && parent != "script" {
			text += node.Data
		}
		for _, attribute := range node.Attr {
			shape = append(shape, attribute.Key)
		}
	}
	return shape, squeezed(text)
}

var _ = Describe("HTML", func() {
	It("shows any name as the same text, and lets it add no element or attribute", func() {
		want, _ := parsed(Default, "x")
		proptest.Check(func(t *rapid.T, g Gomega) {
			name := proptest.Name().Draw(t, "name")
			shape, text := parsed(g, name)
			g.Expect(shape).To(Equal(want))
			g.Expect(text).To(Equal(strings.Repeat(squeezed(plain.Clean(name)), 14)))
		})
	})
})
