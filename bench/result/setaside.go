package result

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// setAsideDir takes a folder whose place a new trial needs.
const setAsideDir = "set-aside"

// SetAside is a folder under trials/ that counts for nothing: a damaged trial, a copy of one, or no trial at all.
type SetAside struct {
	// Dir is relative to the result folder, with forward slashes.
	Dir string
	Why string
}

// loadTrial reads a trial, checks that its captures are whole, and judges its history.
func (f *Folder) loadTrial(dir string) (Trial, error) {
	t := Trial{Dir: dir}
	switch err := readJSON(filepath.Join(f.Dir, dir, trialFile), &t); {
	case errors.Is(err, fs.ErrNotExist):
		return t, errors.New("it has no " + trialFile)
	case err != nil:
		return t, err
	case f.sideIndex(t.Side) < 0:
		return t, fmt.Errorf("the run has no side %q", t.Side)
	}
	if err := readJSON(filepath.Join(f.Dir, dir, timelineFile), &t.Timeline); err != nil {
		return t, err
	}
	if err := f.checkCaptures(t); err != nil {
		return t, err
	}
	err := f.judge(&t)
	return t, err
}

func (f *Folder) checkCaptures(t Trial) error {
	whole := map[string]func([]byte) error{}
	for _, p := range slices.Concat(t.ByProcess()...) {
		for _, name := range []string{p.Goroutines, p.Heap, p.CPU, p.Block, p.Mutex} {
			whole[name] = wholeGzip
		}
		for _, span := range p.Spans {
			whole[span.First], whole[span.Last], whole[span.Since] = wholeGzip, wholeGzip, wholeGzip
		}
		whole[p.MemStats] = func(data []byte) error { _, err := HeapAlloc(data); return err }
	}
	if _, err := os.Stat(filepath.Join(f.Dir, t.Dir, SendersFile)); err == nil {
		whole[SendersFile] = wholeGzip
	}
	delete(whole, "")
	for _, name := range slices.Sorted(maps.Keys(whole)) {
		data, err := f.ReadCapture(t, name)
		if err != nil {
			return err
		}
		if err := whole[name](data); err != nil {
			return fmt.Errorf("%s is damaged: %w", name, err)
		}
	}
	return nil
}

// wholeGzip holds a file to its checksum. A program that uses this package may also store captures that are not gzipped.
func wholeGzip(data []byte) error {
	if len(data) > 1 && data[0] != 0x1f && data[0] != 0 {
		return nil
	}
	z, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		_, err = io.Copy(io.Discard, z)
	}
	return err
}

var heapAlloc = regexp.MustCompile(`(?m)^# HeapAlloc = (\d+)\s`)

// HeapAlloc reads the bytes in use from a phase's MemStats.
func HeapAlloc(trailer []byte) (float64, error) {
	m := heapAlloc.FindSubmatch(trailer)
	if m == nil {
		return 0, errors.New("it has no whole line for HeapAlloc")
	}
	return strconv.ParseFloat(string(m[1]), 64)
}

// admit adds the trials that loaded, and sets the others aside. Of two that fill one place in the run, the one in the
// folder that the harness named counts.
func (f *Folder) admit(trials []Trial, errs []error) {
	type place struct {
		side           string
		round, attempt int
		attribution    bool
	}
	holders := map[place]string{}
	for _, wellNamed := range []bool{true, false} {
		for i, t := range trials {
			if (path.Base(t.Dir) == trialName(t, f.sideIndex(t.Side))) != wellNamed {
				continue
			}
			at := place{side: t.Side, round: t.Round, attribution: t.Attribution}
			if t.Invalid != "" {
				at.attempt = max(t.Attempt, 1) // Only invalid ones come several to a round.
			}
			switch holder, taken := holders[at]; {
			case errs[i] != nil:
				// The reason must not change when the result folder moves.
				why := strings.ReplaceAll(errs[i].Error(), filepath.Join(f.Dir, t.Dir)+string(filepath.Separator), "")
				f.SetAside = append(f.SetAside, SetAside{t.Dir, why})
			case taken:
				f.SetAside = append(f.SetAside, SetAside{t.Dir, "it has the same side and round as " + holder})
			default:
				holders[at], f.Trials = t.Dir, append(f.Trials, t)
			}
		}
	}
	slices.SortFunc(f.Trials, plannedOrder)
}

// makeRoom moves a folder that was set aside out of the way of the trial that replaces it. Nothing is deleted.
func (f *Folder) makeRoom(dir string) error {
	i := slices.IndexFunc(f.SetAside, func(s SetAside) bool { return s.Dir == dir })
	if i < 0 {
		return nil
	}
	if err := os.MkdirAll(filepath.Join(f.Dir, setAsideDir), 0o755); err != nil {
		return err
	}
	kept, err := os.MkdirTemp(filepath.Join(f.Dir, setAsideDir), "")
	if err != nil {
		return err
	}
	f.SetAside = slices.Delete(f.SetAside, i, i+1)
	return os.Rename(filepath.Join(f.Dir, dir), filepath.Join(kept, path.Base(dir)))
}

func (f *Folder) sideIndex(name string) int {
	return slices.IndexFunc(f.Run.Sides, func(s Side) bool { return s.Name == name })
}
