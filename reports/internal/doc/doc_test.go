package doc_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/reconbench/reconbench/reports/internal/doc"
	"github.com/reconbench/reconbench/reports/internal/plain"
	"github.com/reconbench/reconbench/reports/internal/proptest"
)

func TestDoc(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "doc")
}

// rendered passes Markdown through a real parser, and returns its elements other than code, and its text.
func rendered(g Gomega, blocks ...doc.Block) (elements []string, text string) {
	var page bytes.Buffer
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe(), html.WithXHTML()))
	g.Expect(parser.Convert([]byte(doc.Markdown(blocks)), &page)).To(Succeed())
	for decoder := xml.NewDecoder(&page); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return elements, squeezed(text)
		}
		g.Expect(err).NotTo(HaveOccurred())
		switch t := token.(type) {
		case xml.StartElement:
			if t.Name.Local != "code" {
				elements = append(elements, t.Name.Local)
			}
		case xml.CharData:
			text += string(t)
		}
	}
}

func squeezed(s string) string { return strings.Join(strings.Fields(s), "") }

func everywhere(name string) []doc.Block {
	say, code := doc.Say(name), doc.Name(name)
	return []doc.Block{
		doc.Heading{Level: 2, Text: say}, say, doc.List{say, code}, doc.Command(name),
		doc.Details{Summary: name, Blocks: []doc.Block{doc.Table{
			Columns: []doc.Column{{Title: code}, {Title: say, Numeric: true}},
			Rows:    [][]doc.Text{{say.Below(code), code.Then(code)}},
		}}},
		doc.Image{Path: "a.svg", Description: name},
	}
}

var _ = Describe("Markdown", func() {
	It("shows any name as the same text, and lets it add or close no element", func() {
		want, _ := rendered(Default, everywhere("x")...)
		proptest.Check(func(t *rapid.T, g Gomega) {
			name := proptest.Name().Filter(func(s string) bool { return squeezed(s) != "" }).Draw(t, "name")
			elements, text := rendered(g, everywhere(name)...)
			g.Expect(elements).To(Equal(want))
			g.Expect(text).To(Equal(strings.Repeat(squeezed(plain.Clean(name)), 12)))
		})
	})

	It("keeps GitHub from making mentions, references and emoji", func() {
		Expect(doc.Markdown([]doc.Block{doc.Say("ask @all of a#2 :tada: at 10:20:30")})).
			To(Equal("ask `@all` of `a#2` `:tada:` at 10:20:30\n"))
	})
})

var _ = Describe("Terminal", func() {
	It("spells out what would steer the terminal", func() {
		Expect(doc.Terminal([]doc.Block{doc.Say("a\x1b[2J\u202e\xff\nb")}, true)).To(Equal(`a\x1b[2J\u202e\xff b` + "\n"))
	})

	It("aligns columns that hold wide characters, and drops empty ones", func() {
		Expect(doc.Terminal([]doc.Block{doc.Table{
			Columns: []doc.Column{{Title: doc.Say("a")}, {Title: doc.Say("unused")}, {Title: doc.Say("b"), Numeric: true}},
			Rows:    [][]doc.Text{{doc.Name("控制"), nil, doc.Say("1")}, {doc.Name("x"), nil, doc.Say("22")}},
		}}, false)).To(Equal("a      b\n----  --\n控制   1\nx     22\n"))
	})

	It("loses nothing when it wraps", func() {
		proptest.Check(func(t *rapid.T, g Gomega) {
			name := proptest.Name().Draw(t, "name")
			g.Expect(squeezed(doc.Terminal([]doc.Block{doc.Name(name)}, false))).To(Equal(squeezed(plain.Clean(name))))
		})
	})

	It("writes a command so that a shell reads the same arguments", func() {
		argument := rapid.OneOf(
			rapid.StringMatching(`[a-z/=.-]{1,20}`), rapid.StringMatching(`[a-z/]{90,130}`),
			rapid.StringMatching(`'[a-z "\\|]{60,130}'`), rapid.StringMatching(`"([a-z ']|\\"){60,130}"`),
		)
		proptest.Check(func(t *rapid.T, g Gomega) {
			command := `printf '<%s>' ` + strings.Join(rapid.SliceOfN(argument, 1, 6).Draw(t, "arguments"), " ")
			written := doc.Terminal([]doc.Block{doc.Command(command)}, false)
			g.Expect(strings.Count(written, "\n")).To(Equal(1))
			want, err := exec.Command("sh", "-c", command).Output()
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(exec.Command("sh", "-c", written).Output()).To(Equal(want))
		})
	})
})
