package analysis

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/reconbench/reconbench/bench/internal/caches"
	"github.com/reconbench/reconbench/bench/internal/detect"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/parallel"
	"github.com/reconbench/reconbench/internal/state"
)

// reading is all that is taken from a trial's history, in one pass. It is zero if the trial has none.
type reading struct {
	states  *learn.Trial
	traffic *detect.Traffic
	caches  []caches.Contents // at each checkpoint
}

// readings holds those of a folder's trials, by their Dir.
type readings map[string]reading

// add reads the histories that it lacks.
func (r readings) add(f *result.Folder, trials []result.Trial) error {
	all, err := parallel.Map(trials, func(_ int, t result.Trial) (reading, error) {
		if known := r[t.Dir]; known.states != nil {
			return known, nil
		}
		return read(f, t)
	})
	for i, own := range all {
		r[trials[i].Dir] = own
	}
	return err
}

func read(f *result.Folder, t result.Trial) (r reading, err error) {
	traffic, tracker := &detect.Traffic{}, caches.NewTracker(t)
	data, err := f.ReadCapture(t, result.HistoryFile)
	if err == nil {
		r.states, err = learn.Read(bytes.NewReader(data), t, func(e history.Event, _ *state.State) {
			traffic.Apply(e)
			tracker.Apply(e)
		})
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return r, nil
	case err != nil:
		return r, fmt.Errorf("reading %s: %w", path.Join(f.Dir, t.Dir, result.HistoryFile), err)
	}
	traffic.End()
	return reading{r.states, traffic, tracker.Checkpoints}, nil
}
