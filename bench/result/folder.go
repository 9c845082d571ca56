package result

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

const (
	runFile        = "run.json"
	trialsDir      = "trials"
	trialFile      = "trial.json"
	timelineFile   = "timeline.json"
	operationsFile = "operations.json"
)

// Folder is an open result folder.
type Folder struct {
	Dir string
	Run Run
	// Trials is every finished trial, invalid ones included: round by round, and then the attribution trials.
	Trials []Trial
	// SetAside is what else was found among them. A resumed run repeats the trials that it then lacks.
	SetAside []SetAside
}

// Begun reports whether a run got as far as to describe itself in dir.
func Begun(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, runFile))
	return !errors.Is(err, fs.ErrNotExist)
}

// Open reads the record in dir, and judges each trial's history. A trial that cannot be read is set aside.
func Open(dir string) (*Folder, error) {
	f := &Folder{Dir: dir}
	if err := f.readRun(); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(filepath.Join(dir, trialsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("listing trials: %w", err)
	}
	// A name with a leading dot is a trial that never finished.
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !entry.IsDir() || strings.HasPrefix(entry.Name(), ".") })
	trials, errs := make([]Trial, len(entries)), make([]error, len(entries))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, entry := range entries {
		group.Go(func() error {
			trials[i], errs[i] = f.loadTrial(path.Join(trialsDir, entry.Name()))
			return nil
		})
	}
	_ = group.Wait() // Each trial has its own error.
	f.admit(trials, errs)
	return f, nil
}

// plannedOrder holds for a folder that is being written too, so that a run and a later report give the same bytes.
func plannedOrder(a, b Trial) int {
	turn := func(t Trial) int {
		if t.Attribution {
			return math.MaxInt
		}
		return t.Round
	}
	return cmp.Or(cmp.Compare(turn(a), turn(b)), cmp.Compare(a.Position, b.Position), cmp.Compare(a.Attempt, b.Attempt), cmp.Compare(a.Dir, b.Dir))
}

// Valid returns the trials of a side that count in the statistics.
func (f *Folder) Valid(side string) []Trial {
	var trials []Trial
	for _, t := range f.Trials {
		if t.Side == side && t.Invalid == "" && !t.Attribution {
			trials = append(trials, t)
		}
	}
	return trials
}

// ReadCapture returns a file that a trial names.
func (f *Folder) ReadCapture(t Trial, name string) ([]byte, error) {
	if !filepath.IsLocal(name) {
		return nil, fmt.Errorf("%s names the capture %q, which is outside the trial", t.Dir, name)
	}
	data, err := os.ReadFile(filepath.Join(f.Dir, t.Dir, name))
	if err != nil {
		return nil, fmt.Errorf("reading a capture: %w", err)
	}
	return data, nil
}

// ReadCaptures returns every file that [Folder.AddTrial] stored beside a trial's record.
func (f *Folder) ReadCaptures(t Trial) (map[string][]byte, error) {
	captures := map[string][]byte{}
	return captures, fs.WalkDir(os.DirFS(filepath.Join(f.Dir, t.Dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !slices.Contains([]string{trialFile, timelineFile, operationsFile}, name) {
			captures[name], err = f.ReadCapture(t, name)
		}
		return err
	})
}

func (f *Folder) readRun() error {
	file := filepath.Join(f.Dir, runFile)
	// The version is read alone first, because a newer format may give other fields other types.
	var header struct {
		Format int `json:"format"`
	}
	switch err := readJSON(file, &header); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s is not a result folder: it has no %s", f.Dir, runFile)
	case err != nil:
		return err
	case header.Format > Format:
		return errNewerFormat(f.Dir, header.Format)
	case header.Format < 1:
		return fmt.Errorf("%s is not a result folder: its %s has no format version", f.Dir, runFile)
	}
	if err := readJSON(file, &f.Run); err != nil {
		return err
	}
	if len(f.Run.Sides) == 0 {
		return fmt.Errorf("%s names no side", file)
	}
	return nil
}

func errNewerFormat(dir string, format int) error {
	return fmt.Errorf("%s is in format %d, and this reconbench reads up to format %d: use a newer reconbench", dir, format, Format)
}

func readJSON[T any](file string, into *T) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("reading the result folder: %w", err)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s is damaged: %w", file, err)
	}
	return nil
}
