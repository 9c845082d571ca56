package assets

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// fetchWithConda tries each conda-compatible installer on the PATH, the quickest first.
func fetchWithConda(ctx context.Context, v Version, dir string) error {
	var failures []error
	for _, tool := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(tool); err != nil {
			continue
		}
		cmd := exec.CommandContext(ctx, tool, "create", "--yes", "--quiet", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", "kubernetes-server="+string(v), "etcd")
		cmd.WaitDelay = time.Second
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
