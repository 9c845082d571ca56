package assets

import (
	"context"
	"errors"
	"os"
	"os/exec"
)

// fetchWithConda leaves out conda-forge's etcd, which is too old for Kubernetes and missing on Apple silicon.
func fetchWithConda(ctx context.Context, v Version, dir string) error {
	return installWithConda(ctx, dir, "kubernetes-server="+string(v))
}

// installWithConda tries each conda-compatible installer on the PATH, the quickest first.
func installWithConda(ctx context.Context, dir, pkg string) error {
	var failures []error
	for _, tool := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(tool); err != nil {
			continue
		}
		err := runInstaller(ctx, nil, tool, "create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge", pkg)
		if err == nil {
			return nil
		}
		failures = append(failures, err)
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
	if len(failures) == 0 {
		return errors.New("none of micromamba, mamba and conda is on the PATH")
	}
	return errors.Join(failures...)
}
