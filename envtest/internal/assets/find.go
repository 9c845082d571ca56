// Package assets finds the control plane's binaries, and installs them when they are missing.
package assets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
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
	Download, Conda   bool   // the sources allowed
	CacheDir          string // empty for the default
	IndexURL          string
	Log               io.Writer
}

// Paths are absolute paths of programs; empty where one is missing or was not asked for.
type Paths struct{ APIServer, Etcd, ControllerManager string }

// complete leaves out etcd, which can be built.
func (p Paths) complete(withControllerManager bool) bool {
	return p.APIServer != "" && (p.ControllerManager != "" || !withControllerManager)
}

// search is one attempt to meet a Request.
type search struct {
	Request
	tried []string
}

// Find takes each binary from the environment if it is there, and the rest from a cache or a source. Where those
// have no etcd, it builds one.
func Find(ctx context.Context, r Request) (Paths, error) {
	s := &search{Request: r}
	found := s.fromEnvironment(ctx)
	if !found.complete(r.ControllerManager) || found.Etcd == "" && r.Download {
		s.ControllerManager = r.ControllerManager && found.ControllerManager == ""
		rest, err := s.fromCacheOrSource(ctx)
		if ctx.Err() != nil {
			return Paths{}, context.Cause(ctx)
		}
		if err != nil {
			return Paths{}, s.failure(err)
		}
		found = Paths{cmp.Or(found.APIServer, rest.APIServer), cmp.Or(found.Etcd, rest.Etcd), cmp.Or(found.ControllerManager, rest.ControllerManager)}
	}
	if found.Etcd == "" {
		var err error
		if found.Etcd, err = s.builtEtcd(ctx); ctx.Err() != nil {
			return Paths{}, context.Cause(ctx)
		} else if err != nil {
			return Paths{}, fmt.Errorf("cannot build etcd %s: %w\nPut Go on the PATH, with a way to its module proxy, or set TEST_ASSET_ETCD to etcd 3.6 or later", etcdVersion(), err)
		}
	}
	if !r.ControllerManager {
		found.ControllerManager = ""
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
	found := Paths{APIServer: s.named(apiServer), Etcd: s.named(etcd)}
	if s.ControllerManager {
		found.ControllerManager = s.named(controllerManager)
	}
	if found == (Paths{}) && len(s.tried) == 0 {
		s.tried = append(s.tried, "KUBEBUILDER_ASSETS and TEST_ASSET_*: not set")
	}
	if s.VersionIsDefault && found.complete(s.ControllerManager) {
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
			s.Version = release.minor() // what is missing has to fit what is there
		case !s.Version.matches(release):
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

func (s *search) fromCacheOrSource(ctx context.Context) (Paths, error) {
	cache, cacheErr := openCache(s.CacheDir)
	if found, ok := cache.lookUp(s.Version, s.ControllerManager); ok {
		return found, nil
	}
	s.tried = append(s.tried, fmt.Sprintf("the caches %s: not there", strings.Join(cache.searchDirs(), ", ")))
	if cacheErr != nil {
		return Paths{}, cacheErr
	}
	unlock, err := cache.lock(ctx, s.Log)
	if err != nil {
		return Paths{}, err
	}
	defer unlock()
	if found, ok := cache.lookUp(s.Version, s.ControllerManager); ok {
		return found, nil // another process installed them meanwhile
	}
	for _, from := range s.sources() {
		fmt.Fprintf(s.Log, "installing Kubernetes %s from %s into %s\n", s.Version, from.name, cache.dir)
		found, err := cache.install(ctx, from, s.Version, s.ControllerManager)
		if err == nil || ctx.Err() != nil {
			return found, err
		}
		s.skip("%s: %v", from.name, err)
	}
	return Paths{}, errors.New("no source has them")
}

func (s *search) sources() []source {
	var sources []source
	switch {
	case s.Download && s.ControllerManager:
		s.tried = append(s.tried, "the official release: it has no kube-controller-manager")
	case s.Download:
		sources = append(sources, officialRelease(s.IndexURL))
	}
	if s.Conda {
		sources = append(sources, source{name: "conda-forge", subdir: condaSubdir, fetch: fetchWithConda})
	}
	return sources
}

// executable returns path made absolute, or "" if it is no program.
func executable(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return ""
	}
	absolute, _ := filepath.Abs(path) // "" on an error
	return absolute
}
