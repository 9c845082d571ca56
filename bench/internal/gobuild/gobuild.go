// Package gobuild builds a subject, and gives a Go program a pprof endpoint without touching its source.
package gobuild

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// PprofVariable tells a program that was built with a pprof endpoint where to serve it.
const PprofVariable = "RECONBENCH_PPROF_ADDR"

//go:embed pprof.go.txt
var pprofSource []byte

// Package builds a main package, as named from dir, to bin.
func Package(ctx context.Context, dir, pkg, bin string, addPprof bool) error {
	// A checkout has no repository, but may lie inside somebody else's.
	args := []string{"go", "build", "-buildvcs=false", "-o", bin}
	listed, err := output(ctx, dir, "go", "list", "-buildvcs=false", "-find", "-f", "{{.Name}} {{.Dir}}", "--", pkg)
	if err != nil {
		return err
	}
	name, source, _ := strings.Cut(listed, " ")
	if name != "main" || strings.Contains(source, "\n") {
		return fmt.Errorf("%s must be one main package", pkg)
	}
	if addPprof {
		scratch, err := os.MkdirTemp(filepath.Dir(bin), "overlay-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		overlay, err := writeOverlay(scratch, source)
		if err != nil {
			return fmt.Errorf("adding the pprof endpoint: %w", err)
		}
		args = append(args, "-overlay", overlay)
	}
	return Command(ctx, dir, append(args, "--", pkg))
}

func writeOverlay(scratch, packageDir string) (string, error) {
	source, overlay := filepath.Join(scratch, "pprof.go"), filepath.Join(scratch, "overlay.json")
	index, err := json.Marshal(struct{ Replace map[string]string }{
		Replace: map[string]string{filepath.Join(packageDir, "zz_reconbench_pprof.go"): source},
	})
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(source, pprofSource, 0o644); err != nil {
		return "", err
	}
	return overlay, os.WriteFile(overlay, index, 0o644)
}

// Command runs a build in dir, with the user's own environment. Its error holds what the build printed.
func Command(ctx context.Context, dir string, command []string) error {
	_, err := output(ctx, dir, command...)
	return err
}

// Key identifies what a build of unchanged source would give: the toolchain and its settings, and the recipe.
func Key(ctx context.Context, dir string, recipe ...string) string {
	// A subject that is not Go builds without the go command, and then has the same key every time.
	toolchain, _ := output(ctx, dir, "go", "env", "GOVERSION", "GOOS", "GOARCH", "GOAMD64", "GOARM64", "GOFLAGS", "GOEXPERIMENT", "CGO_ENABLED")
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", toolchain, pprofSource, recipe)))
}

func output(ctx context.Context, dir string, command ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	// An interrupt has to reach the compilers too.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", command[0], err, strings.TrimSpace(stdout.String()+stderr.String()))
	}
	return strings.TrimSpace(stdout.String()), nil
}
