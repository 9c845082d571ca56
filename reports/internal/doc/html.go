package doc

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed" // For the page's style and script.
	"encoding/base64"
	"fmt"
	"html"
	"path"
	"strings"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/reports/internal/plain"
)

var (
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// HTML writes blocks as a page that needs no other file. Its title is the heading of level 1. files holds the SVG of
// each [Image] by its path, and its data under the same name with .csv.
func HTML(blocks []Block, files map[string][]byte) string {
	p := page{files: files, style: pageStyle, script: pageScript}
	p.blocks(blocks)
	body := p.out.String()

	// The policy admits this style and this script alone, so that even a name that got past the escaping could do nothing.
	return fmt.Sprintf(`<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src '%s'; script-src '%s'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>%s</title>
<style>%s</style>
</head>
<body>
<main>
%s%s%s</main>
<script type="module">%s</script>
</body>
</html>
`, digest(p.style), digest(p.script), p.title, p.style, body[:p.opening], p.contents(), body[p.opening:], p.script)
}

func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// page gathers the body, and what the rest of the file needs to know of it. Its title and sections are escaped.
type page struct {
	out           strings.Builder
	files         map[string][]byte
	title         string
	sections      []string
	style, script string
	// opening is the length of the body before its first section.
	opening int
	// filtered is set within a [Filter].
	filtered bool
}

func (p *page) write(parts ...string) {
	for _, part := range parts {
		p.out.WriteString(part)
	}
}

func (p *page) blocks(blocks []Block) {
	for _, b := range Group(blocks...) {
		p.block(b)
	}
}

func (p *page) block(block Block) {
	switch b := block.(type) {
	case Heading:
		p.heading(b)
	case Text:
		p.write("<p>", markup(b), "</p>\n")
	case List:
		p.write("<ul>\n")
		for _, item := range b {
			p.write("<li>", markup(item), "</li>\n")
		}
		p.write("</ul>\n")
	case Anchor:
		p.write(`<a id="`, escapeHTML(string(b)), "\"></a>\n")
	case Command:
		p.write("<pre><code>", escapeHTML(string(b)), "</code></pre>\n")
	case YAML:
		p.write("<pre><code>", strings.Join(lists.Map(b, escapeHTML), "\n"), "\n</code></pre>\n")
	case Image:
		p.image(b)
	case Details:
		p.write("<details", attribute("data-name", b.Name), "><summary>", escapeHTML(b.Summary), "</summary>\n")
		p.blocks(b.Blocks)
		p.write("</details>\n")
	case Table:
		p.table(b)
	case Filter:
		p.write(`<div class="filter">`, "\n")
		p.filtered = true
		p.blocks(b)
		p.filtered = false
		p.write("</div>\n")
	case Flames: // JSON has its angle brackets escaped already.
		p.style, p.script = pageStyle+flameStyle, pageScript+treeScript+flameScript
		p.write(`<div class="flame"><script type="application/json">`, string(b), "</script><noscript><p>The flame graphs need JavaScript.</p></noscript></div>\n")
	}
}

func (p *page) heading(h Heading) {
	words, id := escapeHTML(h.Text.Words()), ""
	switch h.Level {
	case 1:
		p.title = words
	case 2:
		if p.sections == nil {
			p.opening = p.out.Len()
		}
		p.sections = append(p.sections, words)
		id = fmt.Sprintf(` id="section-%d"`, len(p.sections))
	}
	p.write(fmt.Sprintf("<h%d%s>%s</h%[1]d>\n", h.Level, id, markup(h.Text)))
}

func (p *page) contents() string {
	const fewest = 4
	if len(p.sections) < fewest {
		return ""
	}
	var links strings.Builder
	for i, title := range p.sections {
		fmt.Fprintf(&links, "<a href=\"#section-%d\">%s</a>\n", i+1, title)
	}
	return "<nav aria-label=\"Sections\">\n" + links.String() + "</nav>\n"
}

// image holds a chart and its data, for the page's script to offer as files. The script draws the PNG from the SVG,
// since the PNGs would triple the page's size.
func (p *page) image(i Image) {
	stem := strings.TrimSuffix(i.Path, path.Ext(i.Path))
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	_, _ = w.Write(p.files[stem+".csv"]) // A buffer takes any write.
	_ = w.Close()
	p.write("<figure", attribute("data-name", path.Base(stem)), attribute("data-csv", base64.StdEncoding.EncodeToString(data.Bytes())), ">")
	// As an image, an SVG shares no id or style with the page, and runs nothing.
	p.write(`<div class="scroll"><img alt="`, escapeHTML(i.Description), `" src="data:image/svg+xml;base64,`,
		base64.StdEncoding.EncodeToString(p.files[i.Path]), "\"></div></figure>\n")
}

// tags open and close the text of a style.
var tags = map[Style][2]string{
	Code:      {"<code>", "</code>"},
	Strong:    {"<strong>", "</strong>"},
	Faint:     {"<small>", "</small>"},
	Good:      {`<strong class="good">`, "</strong>"},
	Bad:       {`<strong class="bad">`, "</strong>"},
	lineBreak: {"<br>", ""},
}

func markup(t Text) string {
	var out strings.Builder
	for _, s := range t {
		tag := tags[s.style]
		if s.style == link {
			tag = [2]string{` <a href="#` + escapeHTML(string(s.target)) + `">`, "</a>"}
		}
		out.WriteString(tag[0] + escapeHTML(s.text) + tag[1])
	}
	return out.String()
}

// attribute leaves out one with no value.
func attribute(name, value string) string {
	if value == "" {
		return ""
	}
	return " " + name + `="` + escapeHTML(value) + `"`
}

func escapeHTML(s string) string { return html.EscapeString(plain.Clean(s)) }
