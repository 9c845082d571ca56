package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold"
	"github.com/reconbench/reconbench/docs/schemas"
	"github.com/reconbench/reconbench/workloads"
)

func newInitCommand() *cobra.Command {
	var options scaffold.Options
	var offline bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a subject and a workload for an operator's project",
		Long: `init reads the operator's main package, the manifests that deploy it, its CRDs and its samples, and writes
the files that run and compare look for in ` + projectDir + `, with schemas for editors. It keeps every file that exists.
Where it has to guess, it lists the candidates and the flag that chooses.

It then builds and tries the operator, and adds the CRDs of other projects that it needs. It exits 2 if a file
does not load or the build fails, and 3 if the operator does not start.`,
		Example: `  reconbench init
  helm template --include-crds charts/my-operator | reconbench init --manifests -
  reconbench check`,
		Args: arguments(0, 0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Stdin, options.Tried = cmd.InOrStdin(), !offline
			return initProject(cmd, options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Main, "main", "", "the `DIR` of the operator's main package")
	flags.StringArrayVar(&options.Manifests, "manifests", nil, "the `PATH` of what deploys it: a kustomization, rendered manifests, or - for stdin (repeatable)")
	flags.StringVar(&options.Manager, "manager", "", "the `DEPLOYMENT[/CONTAINER]` in the manifests that runs it")
	flags.StringArrayVar(&options.CRDs, "crds", nil, "the `PATH` of its CRDs, a file or a folder (repeatable)")
	flags.StringArrayVar(&options.Samples, "samples", nil, "the `PATH` of the samples to use, a file or a folder (repeatable)")
	flags.BoolVar(&offline, "offline", false, "do not build and try the operator: make the workload from the schemas alone")
	return cmd
}

// projectFile is made only if it is needed.
type projectFile struct {
	name string
	make func() (scaffold.File, error)
	// check, if set, gives a warning about a file that is kept.
	check func(path string) error
}

func initProject(cmd *cobra.Command, options scaffold.Options) error {
	project, err := scaffold.Open(cmd.Context(), ".", options)
	if err != nil {
		return usageError{err}
	}
	dir := filepath.Join(project.Root(), projectDir)
	s := &scout{
		cmd: cmd, project: project, dir: dir, offline: !options.Tried,
		keepsSubject: exists(filepath.Join(dir, subjectName)), keepsCopy: exists(filepath.Join(dir, scaffold.CopyName)),
	}
	files := []projectFile{{name: subjectName, make: project.Subject}}
	if project.NeedsCopy() {
		files = slices.Insert(files, 0, projectFile{name: scaffold.CopyName, make: project.Copy, check: project.CheckCopy})
	}
	for _, name := range []string{"subject.schema.json", "workload.schema.json", "gate.schema.json"} {
		files = append(files, projectFile{name: filepath.Join("schemas", name), make: func() (scaffold.File, error) {
			data, err := fs.ReadFile(schemas.Files(), name)
			return scaffold.File{Data: data}, err
		}})
	}
	for _, file := range files {
		if err := file.writeNew(dir, cmd.OutOrStdout()); err != nil {
			return usageError{err}
		}
	}
	if s.offline { // Otherwise the trial loads it.
		if _, err := s.subject(); err != nil {
			return err
		}
	}
	if err := initWorkload(s); err != nil {
		return err
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), `
Next:
  reconbench check                  see that it runs, and what is wrong with it
  reconbench compare --base HEAD    judge your uncommitted changes
`)
	return err
}

// initWorkload tries the subject even if the workload is kept, so that a second init vouches for an edit.
func initWorkload(s *scout) error {
	path := filepath.Join(s.dir, workloadName)
	kept := exists(path)
	if err := (projectFile{name: workloadName, make: s.workload}).writeNew(s.dir, s.cmd.OutOrStdout()); err != nil {
		return err
	}
	if _, err := loadPlan(path); err != nil {
		return errDoesNotLoad(path, err)
	}
	if kept && !s.offline {
		_, err := s.try([]byte(idleWorkload))
		return err
	}
	return nil
}

// idleWorkload only lets the subject start.
const idleWorkload = "{format: 1, timeout: 5s, linger: 0s, phases: [{name: start, steps: [{wait: 1s}]}]}"

func loadPlan(path string) (*workloads.Plan, error) {
	spec, err := workloads.Load(path, nil)
	if err != nil {
		return nil, err
	}
	return spec.Plan(spec.Seed())
}

func errDoesNotLoad(path string, err error) error {
	return usageError{fmt.Errorf("%w\n%s does not load. Correct the mistake, or delete the file to have it made again, and run 'reconbench init' once more", err, path)}
}

func (f projectFile) writeNew(dir string, out io.Writer) error {
	path := filepath.Join(dir, f.name)
	if _, err := os.Lstat(path); err == nil {
		_, err = fmt.Fprintf(out, "kept  %s, which exists\n", path)
		if f.check != nil {
			if flaw := f.check(path); flaw != nil {
				_, err = fmt.Fprintf(out, "      Warning: %v\n", flaw)
			}
		}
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
