package result

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"syscall"

	"github.com/gofrs/flock"
)

var (
	// ErrOccupied is returned when a new result would overwrite something.
	ErrOccupied = errors.New("it already holds something, and results never overwrite anything: choose another folder with --out")
	// ErrNotResumable is wrapped by the error for a folder that holds other work than what is to be completed.
	ErrNotResumable = errors.New("cannot be resumed")
)

// CheckVacant reports whether a result folder could be started in dir, which must be absent or empty.
func CheckVacant(dir string) error {
	switch entries, err := os.ReadDir(dir); {
	case len(entries) > 0, errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("%s: %w", dir, ErrOccupied)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("cannot write results there: %w", err)
	}
	return nil
}

// Lock creates dir, and keeps other runs out of it until release is called.
func Lock(dir string, resume bool) (release func(), err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, cmp.Or(CheckVacant(dir), fmt.Errorf("creating the result folder: %w", err))
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	// Some network file systems have no locks. A run goes on there, unguarded.
	if held, err := lock.TryLock(); held || err != nil {
		return func() { _ = lock.Close() }, nil //nolint:nilerr // as above
	}
	if resume {
		return nil, fmt.Errorf("%s %w: another reconbench is still writing to it", dir, ErrNotResumable)
	}
	return nil, fmt.Errorf("%s: %w", dir, ErrOccupied)
}

// Begin starts or resumes the work in dir, whose [Lock] the caller should hold. If dir is vacant, it writes wanted and
// returns that. With resume it also accepts the same work, returns the stored record, and changes nothing. difference
// says why two records are not the same work, or is empty.
func (m Manifest[T]) Begin(dir string, wanted *T, resume bool, difference func(stored, wanted *T) string) (*T, error) {
	entries, _ := os.ReadDir(dir) // CheckVacant tells of an error.
	killedAtStart := len(entries) == 1 && entries[0].Name() == partial(m.File)
	switch err := CheckVacant(dir); {
	case err == nil, resume && killedAtStart:
		return wanted, m.Write(dir, wanted)
	case !resume:
		return nil, err
	}
	stored, err := m.Read(dir)
	if err != nil {
		return nil, fmt.Errorf("%s %w: %w", dir, ErrNotResumable, err)
	}
	return stored, RefuseResume(dir, difference(stored, wanted))
}

// RefuseResume returns the error for a folder that differs from the command that was to complete it, or nil if why is empty.
func RefuseResume(dir, why string) error {
	if why == "" {
		return nil
	}
	return fmt.Errorf("%s %w, because it and this command are not the same: %s. Repeat its command, or choose another folder with --out",
		dir, ErrNotResumable, why)
}

// Differ says that two records differ in some settings, or is empty if a and b are equal. Join several with [cmp.Or].
func Differ[T any](settings string, a, b T) string {
	if reflect.DeepEqual(a, b) {
		return ""
	}
	return fmt.Sprintf("their %s differ (%+v and %+v)", settings, a, b)
}

// RecordedCommand returns the command that began the run, sweep, bisection or hunt in dir.
func RecordedCommand(dir string) ([]string, error) {
	type header struct {
		Format  int      `json:"format"`
		Command []string `json:"command"`
	}
	manifest := Manifest[header](RunManifest)
	for _, other := range []Manifest[header]{Manifest[header](SweepManifest), Manifest[header](HuntManifest), Manifest[header](BisectionManifest)} {
		if other.In(dir) {
			manifest = other
		}
	}
	stored, err := manifest.Read(dir)
	if err != nil {
		return nil, err
	}
	return stored.Command, nil
}
