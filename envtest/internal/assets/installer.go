package assets

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// killOnExitScript runs its arguments, and kills their process group when its input closes: once the installer has been
// waited for, or when this process dies.
const killOnExitScript = `exec 3<&0; { read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 & exec "$@" </dev/null 3<&-`

// runInstaller runs a program that must not outlive this process. Its error has the end of the program's output.
func runInstaller(ctx context.Context, env []string, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", killOnExitScript, "reconbench-install", program}, args...)...)
	cmd.Env, cmd.SysProcAttr, cmd.WaitDelay = append(os.Environ(), env...), &syscall.SysProcAttr{Setpgid: true}, time.Second
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		const shown = 1000
		return fmt.Errorf("%s: %w: %s", filepath.Base(program), err, strings.TrimSpace(string(out[max(0, len(out)-shown):])))
	}
	return nil
}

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
