package result

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Create starts a result folder in dir, which must be absent or empty.
func Create(dir string, run Run) (*Folder, error) {
	release, err := Lock(dir, false)
	if err != nil {
		return nil, err
	}
	defer release()
	if _, err := RunManifest.Begin(dir, &run, false, nil); err != nil {
		return nil, err
	}
	return &Folder{Dir: dir, Run: run}, nil
}

// SaveRun writes run.json from f.Run.
func (f *Folder) SaveRun() error { return RunManifest.Write(f.Dir, &f.Run) }

// AddTrial stores a trial with its captures, by file name. The trial appears whole or not at all.
func (f *Folder) AddTrial(t Trial, captures map[string][]byte) error {
	side := f.sideIndex(t.Side)
	if side < 0 {
		return fmt.Errorf("the run has no side %q", t.Side)
	}
	t.Dir = path.Join(trialsDir, trialName(t, side))
	dir := partial(filepath.Join(f.Dir, t.Dir))
	// A run that was killed here has left its half.
	_ = os.RemoveAll(dir)
	defer func() { _ = os.RemoveAll(dir) }()

	for name, data := range captures {
		if err := WriteFile(dir, name, data); err != nil {
			return err
		}
	}
	if err := cmp.Or(WriteJSON(dir, trialFile, t), WriteJSON(dir, timelineFile, t.Timeline), WriteJSON(dir, operationsFile, t.Operations)); err != nil {
		return err
	}
	if err := f.makeRoom(t.Dir); err != nil {
		return fmt.Errorf("storing the trial: %w", err)
	}
	if err := os.Rename(dir, filepath.Join(f.Dir, t.Dir)); err != nil {
		return fmt.Errorf("storing the trial: %w", err)
	}
	f.Trials = append(f.Trials, t)
	slices.SortFunc(f.Trials, plannedOrder)
	return nil
}

// AddTrialWithHistory is [Folder.AddTrial], and copies the trial's history from a file.
func (f *Folder) AddTrialWithHistory(t Trial, captures map[string][]byte, historyFile string) error {
	history, err := os.ReadFile(historyFile)
	if err != nil {
		return fmt.Errorf("storing the trial: %w", err)
	}
	// A damaged history is stored all the same, and opening the folder tells of it.
	t.Obstacles, _ = readObstacles(history)
	all := map[string][]byte{HistoryFile: history}
	maps.Copy(all, captures)
	return f.AddTrial(t, all)
}

// MarkDisturbed makes a stored trial invalid, because of the trials that ran beside it.
func (f *Folder) MarkDisturbed(t *Trial) error {
	t.Invalid, t.Disturbed = "it ran beside other trials, which disturbed it", true
	return WriteJSON(filepath.Join(f.Dir, t.Dir), trialFile, t)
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
