package scaffold

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/disk"
	"github.com/reconbench/reconbench/workloads"
)

// The files of a project that [Init] writes, in [Dir].
const (
	SubjectName  = "subject.yaml"
	WorkloadName = "workload.yaml"
	GateName     = "gate.yaml"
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

// Init writes the files that the project around the current folder lacks, and tries its operator if options.Tried is set.
func Init(ctx context.Context, options Options, host Host) error {
	project, err := Open(ctx, ".", options)
	if err != nil {
		return InputError{err}
	}
	dir := filepath.Join(project.Root(), Dir)
	s := &scout{
		Host: host, ctx: ctx, project: project, dir: dir,
		keepsSubject: disk.Exists(filepath.Join(dir, SubjectName)), keepsCopy: disk.Exists(filepath.Join(dir, CopyName)),
	}
	if err := s.writeSubject(); err != nil {
		return InputError{err}
	}
	if !options.Tried { // Otherwise the trial loads it.
		if _, err := s.subject(); err != nil {
			return err
		}
	}
	path := filepath.Join(dir, WorkloadName)
	keepsWorkload := disk.Exists(path)
	if err := s.writeNew(WorkloadName, s.workload); err != nil {
		return err
	}
	if _, err := loadPlan(path); err != nil {
		return errDoesNotLoad(path, err)
	}
	if keepsWorkload && options.Tried { // A second init vouches for an edit.
		if _, err := s.try([]byte(idleWorkload)); err != nil {
			return err
		}
	}
	_, err = fmt.Fprint(host.Out, `
Next:
  reconbench check                  see that it runs, and what is wrong with it
  reconbench compare --base HEAD    judge your uncommitted changes
`)
	return err
}

// writeSubject also writes the copy that the subject file may need, and the schemas.
func (s *scout) writeSubject() error {
	if p := s.project; p.NeedsCopy() {
		if err := s.writeNew(CopyName, p.Copy); err != nil {
			return err
		}
		if flaw := p.checkCopy(filepath.Join(s.dir, CopyName)); flaw != nil {
			fmt.Fprintf(s.Out, "      Warning: %v\n", flaw)
		}
	}
	err := s.writeNew(SubjectName, s.project.Subject)
	for _, name := range []string{"subject.schema.json", "workload.schema.json", "gate.schema.json"} {
		if err == nil {
			err = s.writeNew(filepath.Join("schemas", name), func() (File, error) {
				data, err := fs.ReadFile(s.Schemas, name)
				return File{Data: data}, err
			})
		}
	}
	return err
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

// writeNew never replaces a file, and leaves no half of one for the next init to keep.
func (s *scout) writeNew(name string, content func() (File, error)) error {
	path := filepath.Join(s.dir, name)
	if _, err := os.Lstat(path); err == nil {
		fmt.Fprintf(s.Out, "kept  %s, which exists\n", path)
		return nil
	}
	file, err := content()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := disk.Create(path, file.Data); err != nil {
		return err
	}
	fmt.Fprintln(s.Out, strings.Join(append([]string{"wrote " + path}, file.Notes...), "\n      "))
	return nil
}
