package assets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
	crenvtest "sigs.k8s.io/controller-runtime/pkg/envtest"
)

const (
	releaseSubdir = "release"
	condaSubdir   = "conda"
	stagingSubdir = "staging"
	platform      = runtime.GOOS + "-" + runtime.GOARCH
)

// source is somewhere to install from.
type source struct {
	name, subdir string
	// fetch creates dir, with the programs in dir/bin.
	fetch func(ctx context.Context, v Version, dir string) error
}

// cache holds installs as SOURCE/RELEASE-OS-ARCH. They get there by a rename, so each is whole.
type cache struct{ dir string }

// openCache also returns a cache with its error: one that can still look in setup-envtest's folder.
func openCache(dir string) (cache, error) {
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return cache{}, fmt.Errorf("no cache folder, so set RECONBENCH_CACHE_DIR: %w", err)
		}
		dir = filepath.Join(base, "reconbench")
	}
	dir, err := filepath.Abs(filepath.Join(dir, "k8s"))
	return cache{dir}, err
}

func (c cache) searchDirs() []string {
	var searchDirs []string
	if c.dir != "" {
		searchDirs = append(searchDirs, filepath.Join(c.dir, releaseSubdir), filepath.Join(c.dir, condaSubdir))
	}
	if dir, err := crenvtest.SetupEnvtestDefaultBinaryAssetsDirectory(); err == nil {
		searchDirs = append(searchDirs, dir)
	}
	return searchDirs
}

func (c cache) lookUp(v Version, withControllerManager bool) (Paths, bool) {
	for _, subdir := range c.searchDirs() {
		entries, _ := os.ReadDir(subdir) // a folder that cannot be read holds nothing
		var releases []string
		for _, entry := range entries {
			release, ours := strings.CutSuffix(entry.Name(), "-"+platform)
			if ours && programsIn(filepath.Join(subdir, entry.Name())).complete(withControllerManager) {
				releases = append(releases, release)
			}
		}
		if release, ok := v.newest(releases); ok {
			found := programsIn(filepath.Join(subdir, release+"-"+platform))
			if filepath.Base(subdir) == condaSubdir {
				found.Etcd = "" // an older reconbench installed conda-forge's
			}
			return found, true
		}
	}
	return Paths{}, false
}

// programsIn reads one of our installs, which have a bin folder, or setup-envtest's, which do not.
func programsIn(dir string) Paths {
	if _, err := os.Stat(filepath.Join(dir, "bin")); err == nil {
		dir = filepath.Join(dir, "bin")
	}
	return Paths{
		APIServer:         executable(filepath.Join(dir, apiServer)),
		Etcd:              executable(filepath.Join(dir, etcd)),
		ControllerManager: executable(filepath.Join(dir, controllerManager)),
	}
}

// lock keeps other installers out, and clears what an interrupted one left.
func (c cache) lock(ctx context.Context, log io.Writer) (unlock func(), err error) {
	if err := os.MkdirAll(c.dir, 0o755); err != nil {
		return nil, fmt.Errorf("cannot write the cache, so set RECONBENCH_CACHE_DIR: %w", err)
	}
	file := flock.New(filepath.Join(c.dir, "lock"))
	locked, err := file.TryLock()
	if err == nil && !locked {
		fmt.Fprintf(log, "waiting for another install into %s\n", c.dir)
		_, err = file.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("locking the cache: %w", err)
	}
	_ = os.RemoveAll(filepath.Join(c.dir, stagingSubdir)) // leftovers only take room
	return func() { _ = file.Unlock() }, nil
}

// stage returns a folder to work in. It needs the lock.
func (c cache) stage() (dir string, remove func(), err error) {
	staging := filepath.Join(c.dir, stagingSubdir)
	if err := os.MkdirAll(staging, 0o755); err != nil {
		return "", nil, err
	}
	// A fresh name, because the installer of a killed process may still be writing to its own.
	dir, err = os.MkdirTemp(staging, "")
	return dir, func() { _ = os.RemoveAll(staging) }, err // leftovers only take room
}

// install needs the lock.
func (c cache) install(ctx context.Context, from source, v Version, withControllerManager bool) (Paths, error) {
	subdir := filepath.Join(c.dir, from.subdir)
	if err := os.MkdirAll(subdir, 0o755); err != nil {
		return Paths{}, err
	}
	private, remove, err := c.stage()
	if err != nil {
		return Paths{}, err
	}
	defer remove()
	dir := filepath.Join(private, "install")
	if err := from.fetch(ctx, v, dir); err != nil {
		return Paths{}, err
	}
	fetched := programsIn(dir)
	if !fetched.complete(withControllerManager) {
		return Paths{}, errors.New("it lacks one of the programs")
	}
	release, err := versionOf(ctx, fetched.APIServer)
	if err != nil {
		return Paths{}, err
	}
	if !v.matches(release) {
		return Paths{}, fmt.Errorf("it gave Kubernetes %s", release)
	}
	final := filepath.Join(subdir, string(release)+"-"+platform)
	if err := os.RemoveAll(final); err != nil { // if it exists, it has lost a program
		return Paths{}, err
	}
	if err := os.Rename(dir, final); err != nil {
		return Paths{}, err
	}
	found, _ := c.lookUp(release, withControllerManager)
	return found, nil
}
