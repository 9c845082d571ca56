// Package assets finds the control plane's binaries, and installs them when they are missing.
package assets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/reconbench/reconbench/internal/cachedir"
)

const (
	apiServer         = "kube-apiserver"
	etcd              = "etcd"
	controllerManager = "kube-controller-manager"
)

// Request says which binaries are wanted and where they may come from.
type Request struct {
	Version           Version
	VersionIsDefault  bool // nobody asked for Version, so the environment may override it
	ControllerManager bool
	Download, Conda   bool // the sources allowed
	Log               io.Writer
}

// Paths are absolute paths of programs; empty where one is missing or was not asked for.
type Paths struct{ APIServer, Etcd, ControllerManager string }

// search is one attempt to meet a Request.
type search struct {
	Request
	cache string // holds installs as SOURCE/RELEASE-OS-ARCH
	tried []string
}

// programs returns what find gives for each program that is asked for.
func (r Request) programs(find func(program string) string) Paths {
	found := Paths{APIServer: find(apiServer), Etcd: find(etcd)}
	if r.ControllerManager {
		found.ControllerManager = find(controllerManager)
	}
	return found
}

// metBy leaves out etcd, which can be built.
func (r Request) metBy(p Paths) bool {
	return p.APIServer != "" && (p.ControllerManager != "" || !r.ControllerManager)
}

// Find takes each binary from the environment if it is there, and the rest from a cache or a source. Where those
// have no etcd, it builds one.
func Find(ctx context.Context, r Request) (found Paths, err error) {
	s := &search{Request: r}
	if found = s.fromEnvironment(ctx); r.metBy(found) && found.Etcd != "" {
		return found, nil
	}
	if s.cache, err = cachedir.Path("k8s"); err != nil {
		return Paths{}, err
	}
	if !r.metBy(found) || r.Download {
		s.ControllerManager = r.ControllerManager && found.ControllerManager == ""
		rest, err := s.fromCacheOrSource(ctx)
		if err != nil {
			return Paths{}, cmp.Or(context.Cause(ctx), s.failure(err))
		}
		found = Paths{cmp.Or(found.APIServer, rest.APIServer), cmp.Or(found.Etcd, rest.Etcd), cmp.Or(found.ControllerManager, rest.ControllerManager)}
	}
	if found.Etcd == "" {
		if found.Etcd, err = s.builtEtcd(ctx); err != nil {
			return Paths{}, fmt.Errorf("cannot build etcd %s: %w\nPut Go on the PATH, with a way to its module proxy, or set TEST_ASSET_ETCD to etcd 3.6 or later", etcdVersion(), err)
		}
	}
	return found, nil
}

// skip records why a place had no usable binaries, and tells the user.
func (s *search) skip(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	s.tried = append(s.tried, line)
	fmt.Fprintln(s.Log, "not using", line)
}

func (s *search) failure(cause error) error {
	programs := "kube-apiserver and etcd"
	if s.ControllerManager {
		programs = "kube-apiserver, etcd and kube-controller-manager"
	}
	return fmt.Errorf("cannot get %s for Kubernetes %s: %w. Tried:\n  - %s\n"+
		"Set KUBEBUILDER_ASSETS to a folder that holds them, or put micromamba, mamba or conda on the PATH with RECONBENCH_BINARY_SOURCE=auto",
		programs, s.Version, cause, strings.Join(s.tried, "\n  - "))
}

func (s *search) fromEnvironment(ctx context.Context) Paths {
	found := s.programs(s.named)
	if found == (Paths{}) && len(s.tried) == 0 {
		s.tried = append(s.tried, "KUBEBUILDER_ASSETS and TEST_ASSET_*: not set")
	}
	if s.VersionIsDefault && s.metBy(found) {
		return found
	}
	for _, program := range []string{found.APIServer, found.ControllerManager} {
		if program == "" {
			continue
		}
		release, err := versionOf(ctx, program)
		switch {
		case err != nil:
			s.skip("the environment's binaries: %v", err)
			return Paths{}
		case s.VersionIsDefault:
			s.Version.Minor = release.Minor // what is missing has to fit what is there
		case !s.Version.Matches(release):
			s.skip("the environment's binaries: %s is %s, not %s", program, release, s.Version)
			return Paths{}
		}
	}
	return found
}

// named returns the program that the environment names, by the rules of controller-runtime's envtest.
func (s *search) named(program string) string {
	variable := "TEST_ASSET_" + strings.ToUpper(strings.ReplaceAll(program, "-", "_"))
	path := os.Getenv(variable)
	if path == "" {
		variable = "KUBEBUILDER_ASSETS"
		if os.Getenv(variable) == "" {
			return ""
		}
		path = filepath.Join(os.Getenv(variable), program)
	}
	found := executable(path)
	if found == "" {
		s.skip("%s: %s is missing or not executable", variable, path)
	}
	return found
}

func (s *search) fromCacheOrSource(ctx context.Context) (found Paths, err error) {
	cached := func() bool {
		found = s.lookUp()
		return s.metBy(found)
	}
	s.tried = append(s.tried, fmt.Sprintf("the caches %s: not there", strings.Join(s.searchDirs(), ", "))) // told only on a failure
	err = s.provide(ctx, cached, func(staging string) error {
		for _, from := range s.sources() {
			fmt.Fprintf(s.Log, "installing Kubernetes %s from %s into %s\n", s.Version, from.name, s.cache)
			err := s.install(ctx, from, filepath.Join(staging, from.subdir))
			if ctx.Err() != nil || cached() {
				return ctx.Err()
			}
			s.skip("%s: %v", from.name, cmp.Or(err, errors.New("it gave another version, or lacks one of the programs")))
		}
		return errors.New("no source has them")
	})
	return found, err
}

// source is somewhere to install from.
type source struct {
	name, subdir string
	// fetch creates dir, with the programs in dir/bin.
	fetch func(ctx context.Context, v Version, dir string) error
}

func (s *search) sources() (sources []source) {
	switch {
	case s.Download && s.ControllerManager:
		s.tried = append(s.tried, "the official release: it has no kube-controller-manager")
	case s.Download:
		sources = append(sources, source{"the official release", releaseSubdir, fetchRelease})
	}
	if s.Conda {
		sources = append(sources, source{"conda-forge", condaSubdir, fetchWithConda})
	}
	return sources
}

// executable returns path made absolute, or "" if it is no program.
func executable(path string) string {
	absolute, _ := filepath.Abs(path) // Both give "" on an error.
	found, _ := exec.LookPath(absolute)
	return found
}
