// Package reports turns a result into text and pictures.
//
// Its functions are pure: they read no file, clock or environment, and the same result always gives the
// same bytes. They compute no statistics. Every figure and verdict comes from the [result.Summary], and only
// the timeline, the single latencies and the description of the run come from the [result.Folder].
//
// Where a summary has a finding, warning or reason as a typed value only, they put it into words. A sentence that
// it already has is shown as it is.
package reports

import (
	"fmt"
	"io"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/parallel"
	"github.com/reconbench/reconbench/reports/internal/chart"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// TerminalOptions adjusts [Terminal].
type TerminalOptions struct {
	// Color adds ANSI colours.
	Color bool
}

// Terminal writes the short report, in lines of at most 100 columns. Only what is to be copied may be longer.
func Terminal(w io.Writer, f *result.Folder, s *result.Summary, o TerminalOptions) error {
	r, err := newReport(f, s)
	if err != nil {
		return err
	}
	return o.write(w, r.short())
}

func (o TerminalOptions) write(w io.Writer, blocks ...doc.Block) error {
	if _, err := io.WriteString(w, doc.Terminal(blocks, o.Color)); err != nil {
		return fmt.Errorf("printing the report: %w", err)
	}
	return nil
}

// Report is the files of a sweep, a bisection or an evidence pack, and their short form for a terminal.
type Report struct {
	// Files starts with the page to read.
	Files []File
	short doc.Blocks
}

// Print writes the short form, as [Terminal] does for a run.
func (r Report) Print(w io.Writer, o TerminalOptions) error { return o.write(w, r.short) }

// File is one output. Name is relative to the result folder, with forward slashes.
type File struct {
	Name string
	Data []byte
}

const (
	// PageFile is the report as one page that needs no other file.
	PageFile = "report.html"
	// CommentFile is the name, among [Files], of the short Markdown report for a pull request.
	CommentFile  = "comment.md"
	markdownName = "report.md"
)

// Files returns report.html, report.md, comment.md, bench.txt, and each chart that has data as SVG, PNG, PDF and CSV.
func Files(f *result.Folder, s *result.Summary) ([]File, error) {
	r, err := newReport(f, s)
	if err != nil {
		return nil, err
	}
	flames, err := r.flameGraphs()
	if err != nil {
		return nil, err
	}
	figures := r.figures()
	charts, err := renderAll(figures)
	return append([]File{
		pageFile(r.full(figures, flames), charts),
		markdownFile(markdownName, r.full(figures, nil)),
		{CommentFile, []byte(r.comment())},
		{"bench.txt", r.benchmarks()},
	}, charts...), err
}

func markdownFile(name string, blocks ...doc.Block) File {
	return File{name, []byte(doc.Markdown(blocks))}
}

// pageFile embeds, from charts, the images that blocks show.
func pageFile(blocks doc.Blocks, charts []File) File {
	byName := map[string][]byte{}
	for _, f := range charts {
		byName[f.Name] = f.Data
	}
	return File{PageFile, []byte(doc.HTML(blocks, byName))}
}

func renderAll(figures []chart.Figure) ([]File, error) {
	formats := chart.Extensions()
	return parallel.Map(make([]File, len(figures)*len(formats)), func(i int, _ File) (File, error) {
		figure, format := figures[i/len(formats)], formats[i%len(formats)]
		data, err := figure.Render(format)
		return File{chartPath(figure, format), data}, err
	})
}

func chartPath(figure chart.Figure, extension string) string {
	return "charts/" + figure.Name + "." + extension
}
