package workload

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"
)

type notes []string

func (n *notes) add(format string, args ...any) {
	*n = append(*n, oneLine(fmt.Sprintf(format, args...)))
}

// oneLine keeps a project's text inside the comment that quotes it.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func render(text string, data any, notes notes) ([]byte, error) {
	var out bytes.Buffer
	fmt.Fprintln(&out, "# yaml-language-server: $schema=schemas/workload.schema.json")
	for _, note := range notes {
		fmt.Fprintf(&out, "# Note: %s\n", note)
	}
	t, err := template.New("workload").Funcs(template.FuncMap{"yaml": indented, "line": oneLine}).Parse(text)
	if err == nil {
		err = t.Execute(&out, data)
	}
	return out.Bytes(), err
}

// indented returns a value as a YAML block that starts on a new line.
func indented(spaces int, value any) (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(value), encoder.Close())
	return strings.ReplaceAll("\n"+strings.TrimSuffix(out.String(), "\n"), "\n", "\n"+strings.Repeat(" ", spaces)), err
}
