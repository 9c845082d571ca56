package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold"
	"github.com/reconbench/reconbench/docs/schemas"
)

func newInitCommand() *cobra.Command {
	var offline bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a subject and a workload for a kubebuilder or operator-sdk project",
		Long: `init reads the project's main package, CRDs, samples and webhooks, and writes the files that run and
compare look for in ` + projectDir + `, with schemas for editors. It keeps every file that exists.`,
		Example: "  reconbench init\n  reconbench run --quick",
		Args:    arguments(0, 0, "no arguments"),
		RunE:    func(cmd *cobra.Command, _ []string) error { return initProject(scout{cmd, offline}, cmd.OutOrStdout()) },
	}
	cmd.Flags().BoolVar(&offline, "offline", false, "do not build and try the operator: make the workload from the schemas alone")
	return cmd
}

// projectFile is made only if it is needed, so that a file that is kept cannot fail the command.
type projectFile struct {
	name string
	make func() (scaffold.File, error)
}

func initProject(trial scout, out io.Writer) error {
	root, found := findUp(scaffold.CRDDir)
	if !found {
		return usageError{fmt.Errorf("found no %s in this folder or above it: run init in a kubebuilder or operator-sdk project, "+
			"after 'make manifests'", scaffold.CRDDir)}
	}
	project, err := scaffold.Open(root)
	if err != nil {
		return usageError{err}
	}
	workload := func() (scaffold.File, error) { return trial.workload(project.Input(), filepath.Join(root, projectDir)) }
	files := []projectFile{{subjectName, project.Subject}, {workloadName, workload}}
	for _, name := range []string{"subject.schema.json", "workload.schema.json", "gate.schema.json"} {
		files = append(files, projectFile{filepath.Join("schemas", name), func() (scaffold.File, error) {
			data, err := fs.ReadFile(schemas.Files(), name)
			return scaffold.File{Data: data}, err
		}})
	}
	for _, file := range files {
		if err := file.writeNew(filepath.Join(root, projectDir, file.name), out); err != nil {
			return usageError{err}
		}
	}
	_, err = fmt.Fprint(out, `
Next:
  reconbench run --quick            measure the working tree, to see that it runs
  reconbench compare --base HEAD    judge your uncommitted changes
`)
	return err
}

func (f projectFile) writeNew(path string, out io.Writer) error {
	if _, err := os.Lstat(path); err == nil {
		_, err = fmt.Fprintf(out, "kept  %s, which exists\n", path)
		return err
	}
	file, err := f.make()
	if err != nil {
		return err
	}
	if err := create(path, file.Data); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, "wrote %s\n", path)
	for _, note := range file.Notes {
		_, _ = fmt.Fprintf(out, "      %s\n", note)
	}
	return nil
}

// create never replaces a file, and leaves no half of one for the next init to keep.
func create(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
