// Package tempdir makes temporary folders that a later run removes if their owner is killed.
//
// A folder is locked for as long as its owner lives, and the kernel frees the lock however that ends.
package tempdir

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
)

// ourName is strict, so that a folder that a user named reconbench-build-2 is not taken for one of these.
var ourName = regexp.MustCompile(`^reconbench-[a-z]+-[0-9a-f]{16}$`)

// Dir is a temporary folder.
type Dir struct {
	// Path is absolute.
	Path string
	lock *os.File
}

// New sweeps parent, and makes an empty folder in it. The purpose, a lower-case word, is part of its name.
// The caller must call [Dir.Remove].
func New(parent, purpose string) (*Dir, error) {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return nil, err
	}
	Sweep(parent)
	for {
		path := filepath.Join(parent, fmt.Sprintf("reconbench-%s-%016x", purpose, rand.Uint64()))
		if err := os.Mkdir(path, 0o700); err != nil {
			if temp, _ := filepath.Abs(os.TempDir()); temp == parent {
				return nil, fmt.Errorf("cannot make a temporary folder, so check TMPDIR: %w", err)
			}
			return nil, fmt.Errorf("cannot make a temporary folder: %w", err)
		}
		switch lock, err := lockDir(path); {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.EWOULDBLOCK):
			// Another process swept it away before it was locked.
		default:
			// On a file system without locks, no sweep gets one either, so the folder is safe.
			return &Dir{Path: path, lock: lock}, nil
		}
	}
}

func lockDir(path string) (*os.File, error) {
	lock, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		lock.Close()
		return nil, err
	}
	return lock, nil
}

// Remove removes the folder with all that it holds. It does nothing to a nil Dir.
func (d *Dir) Remove() error {
	if d == nil {
		return nil
	}
	defer d.lock.Close()
	if os.RemoveAll(d.Path) == nil {
		return nil
	}
	// A subject or a build may have made read-only folders, as Go's module cache does.
	_ = filepath.WalkDir(d.Path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(d.Path)
}

// Sweep removes the folders in parent that [New] made for a process of this user that has ended. What it
// cannot remove is no obstacle.
func Sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !ourName.MatchString(entry.Name()) {
			continue
		}
		info, err := entry.Info()
		if err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		if lock, err := lockDir(path); err == nil {
			_ = (&Dir{Path: path, lock: lock}).Remove()
		}
	}
}
