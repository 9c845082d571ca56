package assets

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/reconbench/reconbench/internal/process"
)

// runInstaller runs a program with more variables than the user's. Its error has the end of the program's output.
func runInstaller(ctx context.Context, env []string, command ...string) error {
	var log process.Log
	if err := process.Run(ctx, process.Options{Command: command, Env: append(os.Environ(), env...), Output: &log}); err != nil {
		return fmt.Errorf("%s: %w: %s", filepath.Base(command[0]), err, process.End(log.Bytes()))
	}
	return nil
}

// fetchWithConda takes the quickest installer on the PATH. It leaves out conda-forge's etcd, which is too old for
// Kubernetes and missing on Apple silicon.
func fetchWithConda(ctx context.Context, v Version, dir string) error {
	for _, tool := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(tool); err == nil {
			return runInstaller(ctx, nil, tool, "create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge", "kubernetes-server="+v.String())
		}
	}
	return errors.New("none of micromamba, mamba and conda is on the PATH")
}
