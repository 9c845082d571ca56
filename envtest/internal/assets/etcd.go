package assets

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
)

const (
	etcdSubdir  = "etcd"
	etcdPackage = "go.etcd.io/etcd/server/v3"
)

// These pin etcd and its libraries. It is a program of its own, so that nothing of it is linked into a subject, and
// its libraries' versions are independent of ours. `go install` refuses its module, which has replace lines.
var (
	//go:embed etcd.mod
	etcdMod []byte
	//go:embed etcd.sum
	etcdSum []byte
)

func etcdVersion() string {
	return string(regexp.MustCompile(etcdPackage + ` v(\S+)`).FindSubmatch(etcdMod)[1])
}

// builtEtcd returns the etcd in the cache, and builds it first if there is none.
func (s *search) builtEtcd(ctx context.Context) (string, error) {
	final := filepath.Join(s.cache, etcdSubdir, etcdVersion()+"-"+platform, etcd)
	cached := func() bool { return s.cache != "" && executable(final) != "" }
	return final, s.provide(ctx, cached, func(staging string) error {
		fmt.Fprintf(s.Log, "building etcd %s into %s, which takes a minute or two\n", etcdVersion(), s.cache)
		if err := s.buildEtcd(ctx, staging); err != nil {
			return err
		}
		return move(filepath.Join(staging, etcd), final)
	})
}

func (s *search) buildEtcd(ctx context.Context, dir string) error {
	compiler, err := exec.LookPath("go")
	if err != nil && s.Conda {
		compiler = filepath.Join(dir, "compiler", "bin", "go")
		err = installWithConda(ctx, filepath.Join(dir, "compiler"), "go-nocgo")
	}
	if err != nil {
		return fmt.Errorf("there is no Go to build it with: %w", err)
	}
	err = errors.Join(os.WriteFile(filepath.Join(dir, "go.mod"), etcdMod, 0o644), os.WriteFile(filepath.Join(dir, "go.sum"), etcdSum, 0o644))
	if err != nil {
		return err
	}
	// The user's settings for their own code, such as a workspace, a vendor folder or another platform, do not apply.
	env := []string{"GOWORK=off", "GOFLAGS=-mod=readonly", "GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH}
	return runInstaller(ctx, env, compiler, "build", "-C", dir, "-buildvcs=false", "-ldflags=-s -w", "-o", etcd, etcdPackage)
}
