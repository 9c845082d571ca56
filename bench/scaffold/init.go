package scaffold

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/workloads"
)

// The files of a project that [Init] writes, in [Dir].
const (
	SubjectName  = "subject.yaml"
	WorkloadName = "workload.yaml"
)

// Host is what [Init] needs from the command.
type Host struct {
	// Out is told of each file, and Log of the trials.
	Out, Log io.Writer
	// Schemas has the JSON schemas for editors.
	Schemas fs.FS
	// Run is [bench.Run], with a display of its progress.
	Run func(bench.Options) (*result.Folder, error)
}

// InputError is a mistake in the project or the options, as opposed to an operator that does not start.
type InputError struct{ error }

func (e InputError) Unwrap() error { return e.error }

// projectFile is made only if it is needed.
type projectFile struct {
	name string
	make func() (File, error)
	// check, if set, gives a warning about a file that is kept.
	check func(path string) error
}

// Init writes the files that the project around the current folder lacks, and tries its operator if options.Tried is set.
func Init(ctx context.Context, options Options, host Host) error {
	project, err := Open(ctx, ".", options)
	if err != nil {
		return InputError{err}
	}
	dir := filepath.Join(project.Root(), Dir)
	s := &scout{
		Host: host, ctx: ctx, project: project, dir: dir, offline: !options.Tried,
		keepsSubject: exists(filepath.Join(dir, SubjectName)), keepsCopy: exists(filepath.Join(dir, CopyName)),
	}
	files := []projectFile{{name: SubjectName, make: project.Subject}}
	if project.NeedsCopy() {
		files = slices.Insert(files, 0, projectFile{name: CopyName, make: project.Copy, check: project.CheckCopy})
	}
	for _, name := range []string{"subject.schema.json", "workload.schema.json", "gate.schema.json"} {
		files = append(files, projectFile{name: filepath.Join("schemas", name), make: func() (File, error) {
			data, err := fs.ReadFile(host.Schemas, name)
			return File{Data: data}, err
		}})
	}
	for _, file := range files {
		if err := file.writeNew(dir, host.Out); err != nil {
			return InputError{err}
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
	_, err = fmt.Fprint(host.Out, `
Next:
  reconbench check                  see that it runs, and what is wrong with it
  reconbench compare --base HEAD    judge your uncommitted changes
`)
	return err
}

// initWorkload tries the subject even if the workload is kept, so that a second init vouches for an edit.
func initWorkload(s *scout) error {
	path := filepath.Join(s.dir, WorkloadName)
	kept := exists(path)
	if err := (projectFile{name: WorkloadName, make: s.workload}).writeNew(s.dir, s.Out); err != nil {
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
	return InputError{fmt.Errorf("%w\n%s does not load. Correct the mistake, or delete the file to have it made again, and run 'reconbench init' once more", err, path)}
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
