package scaffold

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/reconbench/reconbench/bench/scaffold/internal/workload"
	"github.com/reconbench/reconbench/internal/lists"
)

// File belongs in the project's folder [Dir].
type File = workload.Output

type notes = workload.Notes

// noteGuess says what was taken, what else could have been, and the flag that chooses.
func (p *Project) noteGuess(what, taken string, others []string, flag string) {
	if len(others) > 0 {
		p.notes.Add("Took %s for %s. Other candidates: %s. Choose with %s.", taken, what, list(others), flag)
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
	data, err := yaml.MarshalWithOptions(&root, &yaml.EncoderOptions{SeqIndent: yaml.WideSequenceStyle})
	return File{Data: append(out.Bytes(), data...), Notes: notes}, err
}

// noteErrors tells the first few of some errors that name their files.
func (p *Project) noteErrors(prefix string, errs []error) {
	const most = 5
	for _, err := range lists.First(errs, most) {
		p.notes.Add("%s %s.", prefix, p.repo.shorten(err))
	}
	if len(errs) > most {
		p.notes.Add("There are %d more like these.", len(errs)-most)
	}
}
