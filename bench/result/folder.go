package result

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/parallel"
)

const (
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
	// Palette, if set, names the sides of the pack that the run is in, in the order of their colours.
	Palette []string
}

// Open reads the record in dir, and judges each trial's history. A trial that cannot be read is set aside.
func Open(dir string) (*Folder, error) {
	run, err := RunManifest.Read(dir)
	if err != nil {
		return nil, err
	}
	if len(run.Sides) == 0 {
		return nil, fmt.Errorf("%s names no side", filepath.Join(dir, RunManifest.File))
	}
	f := &Folder{Dir: dir, Run: *run}
	entries, err := os.ReadDir(filepath.Join(dir, trialsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("listing trials: %w", err)
	}
	// A name with a leading dot is a trial that never finished.
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !entry.IsDir() || strings.HasPrefix(entry.Name(), ".") })
	errs := make([]error, len(entries))
	trials, _ := parallel.Map(entries, func(i int, entry fs.DirEntry) (t Trial, _ error) {
		t, errs[i] = f.loadTrial(path.Join(trialsDir, entry.Name()))
		return t, nil // Each trial has its own error.
	})
	f.admit(trials, errs)
	for i, side := range f.Run.Sides { // Older releases did not mark the model. Of this module's programs, it alone serves its wiring.
		if valid := f.Valid(side.Name); !side.Model && side.Module == "github.com/reconbench/reconbench" && len(valid) > 0 {
			_, err := f.ReadCapture(valid[0], "wiring.json")
			f.Run.Sides[i].Model = err == nil
		}
	}
	return f, nil
}

// OpenIfBegun is [Open] for one run of several. It returns nil if that has not begun.
func OpenIfBegun(dir string) (*Folder, error) {
	if !RunManifest.In(dir) {
		return nil, nil
	}
	return Open(dir)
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
	return lists.Filter(f.Trials, func(t Trial) bool { return t.Side == side && t.Invalid == "" && !t.Attribution })
}

// Timed returns those of a side's valid trials whose timings count.
func (f *Folder) Timed(side string) []Trial {
	return slices.DeleteFunc(f.Valid(side), func(t Trial) bool { return t.Untimed })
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
