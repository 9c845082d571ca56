package result

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
)

// Manifest is the JSON file that says what a kind of folder holds. T is a struct with the field Format.
type Manifest[T any] struct {
	File string
	// Kind is what errors call such a folder.
	Kind string
}

// The manifests of a run, a sweep, a hunt and an exploration. A bisection goes by the run of its two ends.
var (
	RunManifest         = Manifest[Run]{"run.json", "a result folder"}
	SweepManifest       = Manifest[SweepPlan]{"points.json", "a sweep's folder"}
	HuntManifest        = Manifest[Hunt]{"hunt.json", "a hunt's folder"}
	ExplorationManifest = Manifest[Exploration]{"explore.json", "an explored run's folder"}
	BisectionManifest   = Manifest[Run]{BisectEnds + "/run.json", "a bisection's folder"}
)

// In reports whether dir has the manifest. If dir is unreadable it does, so that [Manifest.Read] says why.
func (m Manifest[T]) In(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, m.File))
	return err == nil || errors.Is(err, fs.ErrPermission)
}

// Read reads the manifest in dir, and refuses a format that is too new.
func (m Manifest[T]) Read(dir string) (*T, error) {
	record := new(T)
	// A newer format may give other fields other types, which does not keep its version from being read.
	err := readJSON(filepath.Join(dir, m.File), record)
	switch format := formatOf(record).Int(); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is not %s: it has no %s", dir, m.Kind, m.File)
	case format > Format:
		return nil, fmt.Errorf("%s is in format %d, and this reconbench reads up to format %d: use a newer reconbench", dir, format, Format)
	case err != nil:
		return nil, err
	case format < 1:
		return nil, fmt.Errorf("%s is not %s: its %s has no format version", dir, m.Kind, m.File)
	}
	return record, nil
}

// Write sets the record's format, and replaces the manifest in dir with it.
func (m Manifest[T]) Write(dir string, record *T) error {
	formatOf(record).SetInt(Format)
	return WriteJSON(dir, m.File, record)
}

func formatOf(record any) reflect.Value { return reflect.ValueOf(record).Elem().FieldByName("Format") }

func readJSON(file string, into any) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("reading the result folder: %w", err)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s is damaged: %w", file, err)
	}
	return nil
}

// WriteJSON is [WriteFile] for a value.
func WriteJSON(dir, name string, value any) error {
	data, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		return fmt.Errorf("encoding the result: %w", err)
	}
	return WriteFile(dir, name, append(data, '\n'))
}

// WriteFile replaces a file in dir in one step, so that a failed write leaves the old one.
func WriteFile(dir, name string, data []byte) error {
	file := filepath.Join(dir, name)
	err := os.MkdirAll(filepath.Dir(file), 0o755)
	if err == nil {
		err = os.WriteFile(partial(file), data, 0o644)
	}
	if err == nil {
		err = os.Rename(partial(file), file)
	}
	if err != nil {
		_ = os.Remove(partial(file))
		return fmt.Errorf("writing the result: %w", err)
	}
	return nil
}

// partial is where a file or a trial's folder stays until it is whole.
func partial(path string) string { return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)) }
