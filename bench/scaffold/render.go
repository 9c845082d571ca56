package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reconbench/reconbench/bench/scaffold/internal/workload"
)

// File belongs in the project's folder [Dir].
type File = workload.Output

type notes []string

func (n *notes) add(format string, args ...any) {
	*n = append(*n, workload.OneLine(fmt.Sprintf(format, args...)))
}

// guessed says what was taken, what else could have been, and the flag that chooses.
func (n *notes) guessed(what, taken string, others []string, flag string) {
	if len(others) > 0 {
		n.add("Took %s for %s. Other candidates: %s. Choose with %s.", taken, what, list(others), flag)
	}
}

func list(items []string) string {
	const most = 6
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// render writes a struct as a file of some kind, with the comments above their keys.
func render(kind string, content any, comments map[string]string, notes notes) (File, error) {
	out := bytes.NewBufferString("# yaml-language-server: $schema=schemas/" + kind + ".schema.json\n")
	for _, note := range notes {
		fmt.Fprintf(out, "# Note: %s\n", note)
	}
	var root yaml.Node
	if err := root.Encode(content); err != nil {
		return File{}, err
	}
	for pair := range slices.Chunk(root.Content, 2) {
		pair[0].HeadComment = comments[pair[0].Value]
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&root), encoder.Close())
	return File{Data: out.Bytes(), Notes: notes}, err
}

// noteErrors tells the first few of some errors that name their files.
func (p *Project) noteErrors(prefix string, errs []error) {
	const most = 5
	for _, err := range errs[:min(most, len(errs))] {
		p.notes.add("%s %s.", prefix, p.repo.shorten(err))
	}
	if len(errs) > most {
		p.notes.add("There are %d more like these.", len(errs)-most)
	}
}
