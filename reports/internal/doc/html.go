package doc

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // For the page's style and script.
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"slices"
	"strings"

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
	p := page{files: files, styles: []string{pageStyle}, scripts: []string{pageScript}}
	firstSection := slices.IndexFunc(blocks, func(b Block) bool { h, ok := b.(Heading); return ok && h.Level == 2 })
	if firstSection < 0 {
		firstSection = len(blocks)
	}
	p.blocks(blocks[:firstSection])
	opening := p.out.Len()
	p.blocks(blocks[firstSection:])
	body, style, script := p.out.String(), strings.Join(p.styles, "\n"), strings.Join(p.scripts, "\n")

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
`, digest(style), digest(script), p.title, style, body[:opening], p.contents(), body[opening:], script)
}

func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// page gathers the body, and what the rest of the file needs to know of it. Its title and sections are escaped.
type page struct {
	out             strings.Builder
	files           map[string][]byte
	title           string
	sections        []string
	styles, scripts []string
	// filtered is set within a [Filter].
	filtered bool
}

func (p *page) write(parts ...string) {
	for _, part := range parts {
		p.out.WriteString(part)
	}
}

func (p *page) blocks(blocks []Block) {
	for _, b := range blocks {
		p.block(b)
	}
}

func (p *page) block(block Block) {
	switch b := block.(type) {
	case Heading:
		p.heading(b)
	case Paragraph:
		p.write("<p>", markup(Text(b)), "</p>\n")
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
		p.write("<pre><code>")
		for _, line := range b {
			p.write(escapeHTML(line), "\n")
		}
		p.write("</code></pre>\n")
	case Image:
		p.image(b)
	case Details:
		p.write("<details", attribute("data-name", b.Name), "><summary>", escapeHTML(b.Summary), "</summary>\n")
		p.blocks(b.Blocks)
		p.write("</details>\n")
	case Table:
		p.table(b)
	case Filter:
		p.write(`<div class="filter" data-label="`, escapeHTML(b.Label), `"`, attribute("data-choice", b.Choice), ">\n")
		p.filtered = true
		p.blocks(b.Blocks)
		p.filtered = false
		p.write("</div>\n")
	case Widget:
		p.widget(b)
	}
}

func (p *page) heading(h Heading) {
	words, id := escapeHTML(h.Text.words()), ""
	switch h.Level {
	case 1:
		p.title = words
	case 2:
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

func (p *page) widget(w Widget) {
	if !slices.Contains(p.scripts, w.Script) {
		p.styles, p.scripts = append(p.styles, w.Style), append(p.scripts, w.Script)
	}
	var data bytes.Buffer
	json.HTMLEscape(&data, w.Data)
	p.write(`<div class="`, escapeHTML(w.Class), `"><script type="application/json">`, data.String(),
		"</script><noscript><p>", markup(w.Fallback), "</p></noscript></div>\n")
}

func markup(t Text) string {
	var out strings.Builder
	for _, s := range t {
		switch text := escapeHTML(s.text); s.style {
		case lineBreak:
			out.WriteString("<br>")
		case link:
			out.WriteString(` <a href="#` + escapeHTML(string(s.target)) + `">` + text + "</a>")
		case Code:
			out.WriteString("<code>" + text + "</code>")
		case Strong:
			out.WriteString("<strong>" + text + "</strong>")
		case Faint:
			out.WriteString("<small>" + text + "</small>")
		case Good:
			out.WriteString(`<strong class="good">` + text + "</strong>")
		case Bad:
			out.WriteString(`<strong class="bad">` + text + "</strong>")
		default:
			out.WriteString(text)
		}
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
