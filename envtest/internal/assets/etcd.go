package assets

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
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
	final := filepath.Join(s.cache, etcdSubdir, etcdVersion()+"-"+platform.OS+"-"+platform.Arch, etcd)
	return final, s.provide(ctx, func() bool { return executable(final) != "" }, func(dir string) error {
		fmt.Fprintf(s.Log, "building etcd %s into %s, which takes a minute or two\n", etcdVersion(), s.cache)
		if err := errors.Join(os.WriteFile(filepath.Join(dir, "go.mod"), etcdMod, 0o644), os.WriteFile(filepath.Join(dir, "go.sum"), etcdSum, 0o644)); err != nil {
			return err
		}
		// The user's settings for their own code, such as a workspace, a vendor folder or another platform, do not apply.
		env := []string{"GOWORK=off", "GOFLAGS=-mod=readonly", "GOOS=" + platform.OS, "GOARCH=" + platform.Arch}
		if err := runInstaller(ctx, env, "go", "build", "-C", dir, "-buildvcs=false", "-ldflags=-s -w", "-o", etcd, etcdPackage); err != nil {
			return err
		}
		return move(filepath.Join(dir, etcd), final)
	})
}
