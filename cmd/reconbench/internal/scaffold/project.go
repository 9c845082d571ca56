// Package scaffold derives a subject and a workload from a kubebuilder or operator-sdk project.
package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/workloads/yamlfile"
)

// CRDDir is the folder that marks a project's root.
const CRDDir = "config/crd/bases"

const (
	samplesDir = "config/samples"
	webhookDir = "config/webhook"
)

// Project is what was found in an operator's folder.
type Project struct {
	root    string
	program *program
	crds    []*apiextensionsv1.CustomResourceDefinition
}

// File belongs in a folder directly below the project's root.
type File struct {
	Data []byte
	// Notes say what was left out or guessed. Data has them too, as comments.
	Notes []string
}

// Open reads the project at root. Any error is something that it lacks, or a mistake in its files.
func Open(root string) (*Project, error) {
	crds, err := yamlfile.ReadCRDs(filepath.Join(root, CRDDir))
	if err != nil {
		return nil, fmt.Errorf("%w ('make manifests' generates the CRDs)", err)
	}
	program, err := findProgram(root)
	if err != nil {
		return nil, err
	}
	return &Project{root: root, program: program, crds: crds}, nil
}

// manifest is a file's objects. Its path starts at the project's root.
type manifest struct {
	path    string
	objects []*unstructured.Unstructured
}

// manifests reads the files in and below a folder, which need not exist. One that cannot be read, such as a
// template, costs a note.
func (p *Project) manifests(dir string, notes *notes) []manifest {
	var all []manifest
	_ = fs.WalkDir(os.DirFS(p.root), dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)) {
			m := manifest{path: name}
			if m.objects, err = yamlfile.ReadManifests(filepath.Join(p.root, name)); len(m.objects) > 0 {
				all = append(all, m)
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			notes.add("Left out a file that cannot be read: %v", err)
		}
		return nil
	})
	return all
}

type notes []string

func (n *notes) add(format string, args ...any) {
	*n = append(*n, oneLine(fmt.Sprintf(format, args...)))
}

// oneLine keeps a project's text inside the comment that quotes it.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// render fills a file's template, after the lines that all files start with.
func render(kind, text string, data any, notes notes) (File, error) {
	var out bytes.Buffer
	fmt.Fprintf(&out, "# yaml-language-server: $schema=schemas/%s.schema.json\n", kind)
	for _, note := range notes {
		fmt.Fprintf(&out, "# Note: %s\n", note)
	}
	t, err := template.New(kind).Funcs(template.FuncMap{"yaml": indented, "line": oneLine}).Parse(text)
	if err == nil {
		err = t.Execute(&out, data)
	}
	return File{Data: out.Bytes(), Notes: notes}, err
}

// indented returns a value as a YAML block that starts on a new line.
func indented(spaces int, value any) (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(value), encoder.Close())
	return strings.ReplaceAll("\n"+strings.TrimSuffix(out.String(), "\n"), "\n", "\n"+strings.Repeat(" ", spaces)), err
}
