package assets

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// killOnExitScript runs its arguments, and kills their process group when its input closes: once the installer has been
// waited for, or when this process dies.
const killOnExitScript = `exec 3<&0; { read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 & exec "$@" </dev/null 3<&-`

// fetchWithConda tries each conda-compatible installer on the PATH, the quickest first.
func fetchWithConda(ctx context.Context, v Version, dir string) error {
	var failures []error
	for _, tool := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(tool); err != nil {
			continue
		}
		cmd := exec.CommandContext(ctx, "/bin/sh", "-c", killOnExitScript, "reconbench-install", tool, "create", "--yes", "--quiet", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", "kubernetes-server="+string(v), "etcd")
		cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
		if _, err := cmd.StdinPipe(); err != nil {
			return err
		}
		out, err := cmd.CombinedOutput()
		if err == nil {
			return nil
		}
		const shown = 1000
		failures = append(failures, fmt.Errorf("%s: %w: %s", tool, err, strings.TrimSpace(string(out[max(0, len(out)-shown):]))))
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
	if len(failures) == 0 {
		return errors.New("none of micromamba, mamba and conda is on the PATH")
	}
	return errors.Join(failures...)
}
