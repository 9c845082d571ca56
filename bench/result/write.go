package result

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"
)

// ErrOccupied is returned when a new result would overwrite something.
var ErrOccupied = errors.New("it already holds something, and results never overwrite anything: choose another folder with --out")

// CheckVacant reports whether a result folder could be started in dir, which must be absent or empty.
func CheckVacant(dir string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s: %w", dir, ErrOccupied)
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write results there: %w", err)
	}
	if len(entries) > 0 {
		return fmt.Errorf("%s: %w", dir, ErrOccupied)
	}
	return nil
}

// Create starts a result folder in dir, which must be absent or empty.
func Create(dir string, run Run) (*Folder, error) {
	if err := claim(dir, trialsDir); err != nil {
		return nil, err
	}
	run.Format = Format
	f := &Folder{Dir: dir, Run: run}
	if err := f.SaveRun(); err != nil {
		ClearFalseStart(dir)
		return nil, err
	}
	return f, nil
}

// ClearFalseStart empties dir if it holds only what [Create] or [CreateSweep] leaves when it is cut short.
func ClearFalseStart(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, start := range [][]string{{trialsDir, "." + runFile}, {pointsDir, "." + sweepPlanFile}} {
		foreign := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !slices.Contains(start, e.Name()) })
		// Rmdir takes only an empty folder.
		if !foreign && syscall.Rmdir(filepath.Join(dir, start[0])) == nil {
			_ = os.Remove(filepath.Join(dir, start[1]))
		}
	}
}

// claim makes dir, which must be absent or empty, and a folder in it.
func claim(dir, child string) error {
	if err := CheckVacant(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("creating the result folder: %w", err)
	}
	// Making the child claims the folder, so only one of two runs that race for it goes on.
	if err := os.Mkdir(filepath.Join(dir, child), 0o755); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s: %w", dir, ErrOccupied)
	} else if err != nil {
		return fmt.Errorf("creating the result folder: %w", err)
	}
	return nil
}

// SaveRun writes run.json from f.Run.
func (f *Folder) SaveRun() error { return saveJSON(f.Dir, runFile, f.Run) }

// SaveSummary writes summary.json.
func (f *Folder) SaveSummary(s *Summary) error { return saveJSON(f.Dir, "summary.json", s) }

func saveJSON[T any](dir, name string, value T) error {
	data, err := marshal(value)
	if err != nil {
		return err
	}
	return replaceFile(filepath.Join(dir, name), data)
}

// WriteFile replaces a file of the folder in one step, so that a failed write leaves the old one.
func (f *Folder) WriteFile(name string, data []byte) error {
	return replaceFile(filepath.Join(f.Dir, name), data)
}

func replaceFile(file string, data []byte) error {
	partial := filepath.Join(filepath.Dir(file), "."+filepath.Base(file))
	if err := writeFile(partial, data); err != nil {
		_ = os.Remove(partial)
		return err
	}
	if err := os.Rename(partial, file); err != nil {
		return fmt.Errorf("writing the result: %w", err)
	}
	return nil
}

// AddTrial stores a trial with its captures, by file name. The trial appears whole or not at all.
func (f *Folder) AddTrial(t Trial, captures map[string][]byte) error {
	return f.AddTrialWithHistory(t, captures, "")
}

// AddTrialWithHistory is [Folder.AddTrial], and copies the trial's history from a file unless its path is empty.
func (f *Folder) AddTrialWithHistory(t Trial, captures map[string][]byte, history string) error {
	side := f.sideIndex(t.Side)
	if side < 0 {
		return fmt.Errorf("the run has no side %q", t.Side)
	}
	if history != "" {
		// A damaged history is stored all the same, and opening the folder tells of it.
		t.Obstacles, _ = readObstacles(history)
	}
	name := trialName(t, side)
	t.Dir = path.Join(trialsDir, name)
	partial := filepath.Join(f.Dir, trialsDir, "."+name)
	// A run that was killed here has left its half.
	_ = os.RemoveAll(partial)
	defer func() { _ = os.RemoveAll(partial) }()

	for file, data := range captures {
		if err := writeFile(filepath.Join(partial, file), data); err != nil {
			return err
		}
	}
	if err := cmp.Or(
		writeJSON(filepath.Join(partial, trialFile), t),
		writeJSON(filepath.Join(partial, timelineFile), t.Timeline),
		writeJSON(filepath.Join(partial, operationsFile), t.Operations),
	); err != nil {
		return err
	}
	if history != "" {
		if err := copyFile(history, filepath.Join(partial, HistoryFile)); err != nil {
			return fmt.Errorf("writing the result: %w", err)
		}
	}
	if err := f.makeRoom(t.Dir); err != nil {
		return fmt.Errorf("storing the trial: %w", err)
	}
	if err := os.Rename(partial, filepath.Join(f.Dir, t.Dir)); err != nil {
		return fmt.Errorf("storing the trial: %w", err)
	}
	f.Trials = append(f.Trials, t)
	slices.SortFunc(f.Trials, plannedOrder)
	return nil
}

// MarkDisturbed makes a stored trial invalid, because of the trials that ran beside it.
func (f *Folder) MarkDisturbed(t *Trial) error {
	t.Invalid, t.Disturbed = "it ran beside other trials, which disturbed it", true
	return saveJSON(filepath.Join(f.Dir, t.Dir), trialFile, t)
}

// trialName numbers the side, because its name is the user's text and these paths appear in commands.
func trialName(t Trial, side int) string {
	name := fmt.Sprintf("side%d-round%02d", side+1, t.Round)
	if t.Attribution {
		name = fmt.Sprintf("side%d-attribution", side+1)
	}
	if t.Attempt > 1 {
		name += fmt.Sprintf("-attempt%d", t.Attempt)
	}
	return name
}

func marshal[T any](value T) ([]byte, error) {
	data, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		return nil, fmt.Errorf("encoding the result: %w", err)
	}
	return append(data, '\n'), nil
}

func writeJSON[T any](file string, value T) error {
	data, err := marshal(value)
	if err != nil {
		return err
	}
	return writeFile(file, data)
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

func writeFile(file string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return fmt.Errorf("writing the result: %w", err)
	}
	if err := os.WriteFile(file, data, 0o644); err != nil {
		return fmt.Errorf("writing the result: %w", err)
	}
	return nil
}
