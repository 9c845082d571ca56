package assets

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
	crenvtest "sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/tools/setup-envtest/versions"
)

const (
	releaseSubdir = "release"
	condaSubdir   = "conda"
	stagingSubdir = "staging"
)

var platform = versions.Platform{OS: runtime.GOOS, Arch: runtime.GOARCH}

func (s *search) searchDirs() []string {
	dirs := []string{filepath.Join(s.cache, releaseSubdir), filepath.Join(s.cache, condaSubdir)}
	if dir, err := crenvtest.SetupEnvtestDefaultBinaryAssetsDirectory(); err == nil {
		dirs = append(dirs, dir)
	}
	return dirs
}

// lookUp returns the newest install in the first cache that has one, or none.
func (s *search) lookUp() (found Paths) {
	for _, dir := range s.searchDirs() {
		entries, _ := os.ReadDir(dir) // a folder that cannot be read holds nothing
		var newest versions.Concrete
		for _, entry := range entries {
			release, on := versions.ExtractWithPlatform(versions.VersionPlatformRE, entry.Name())
			own := s.programsIn(filepath.Join(dir, entry.Name()))
			if on == platform && s.Version.Matches(*release) && release.Compare(newest) > 0 && s.metBy(own) {
				newest, found = *release, own
			}
		}
		if s.metBy(found) {
			break
		}
	}
	return found
}

// programsIn reads one of our installs, which have a bin folder, or setup-envtest's, which do not.
func (s *search) programsIn(install string) Paths {
	found := s.programs(func(program string) string {
		return cmp.Or(executable(filepath.Join(install, "bin", program)), executable(filepath.Join(install, program)))
	})
	if filepath.Base(filepath.Dir(install)) == condaSubdir {
		found.Etcd = "" // conda-forge's is too old
	}
	return found
}

// provide installs something unless it is cached, and keeps other installers out meanwhile. install gets a folder to
// work in, from which it must rename its result into the cache, so that what is there is whole.
func (s *search) provide(ctx context.Context, cached func() bool, install func(staging string) error) error {
	if cached() {
		return nil
	}
	if err := os.MkdirAll(s.cache, 0o755); err != nil {
		return fmt.Errorf("cannot write the cache, so set RECONBENCH_CACHE_DIR: %w", err)
	}
	lock := flock.New(filepath.Join(s.cache, "lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		fmt.Fprintf(s.Log, "waiting for another install into %s\n", s.cache)
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return fmt.Errorf("locking the cache: %w", err)
	}
	defer lock.Close()
	if cached() { // by another process, meanwhile
		return nil
	}
	defer os.RemoveAll(filepath.Join(s.cache, stagingSubdir)) // with what an interrupted install left
	// A fresh name, because the installer of a killed process may still be writing to its own.
	staging := filepath.Join(s.cache, stagingSubdir, rand.Text())
	if err := os.MkdirAll(staging, 0o755); err != nil {
		return err
	}
	return install(staging)
}

// install fetches into dir, and moves that to the cache.
func (s *search) install(ctx context.Context, from source, dir string) error {
	if err := from.fetch(ctx, s.Version, dir); err != nil {
		return err
	}
	release, err := versionOf(ctx, filepath.Join(dir, "bin", apiServer))
	if err != nil {
		return err
	}
	return move(dir, filepath.Join(s.cache, from.subdir, platform.BaseName(release)))
}

// move replaces what is at its target, which can only be an install that has lost a program.
func move(from, to string) error {
	if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.RemoveAll(to)); err != nil {
		return err
	}
	return os.Rename(from, to)
}
