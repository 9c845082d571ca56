package plane

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/shirou/gopsutil/v4/mem"

	"github.com/reconbench/reconbench/internal/process"
)

//go:embed launcher.sh
var launcher []byte

// program is one process of the control plane. It is started through the launcher, in a process
// group of its own, and is known to have ended when its output does.
type program struct {
	name     string
	launcher string
	pidFile  string
	output   *os.File // for the process; close it once that has started
	ended    chan struct{}
	log      process.Log
}

// add prepares a program for its launch.
func (p *Plane) add(name, binary string) (*program, error) {
	binary, err := exec.LookPath(binary)
	if err == nil {
		binary, err = filepath.Abs(binary)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot run %s: %w", name, err)
	}
	dir := p.work.Path
	added := &program{
		name:     name,
		launcher: filepath.Join(dir, "launch", name),
		pidFile:  filepath.Join(dir, name+".pid"),
		ended:    make(chan struct{}),
	}
	// With 100,000 objects, an apiserver's garbage would not fit in the machine.
	machine, err := mem.VirtualMemory()
	if err != nil {
		return nil, fmt.Errorf("reading the size of the memory: %w", err)
	}
	script := bytes.Replace(launcher, []byte("GOMEMLIMIT=off"), fmt.Appendf(nil, "GOMEMLIMIT=%d", machine.Total/2), 1)
	// A fork that caught the script open for writing would make it "text file busy".
	syscall.ForkLock.RLock()
	err = os.WriteFile(added.launcher, script, 0o700)
	syscall.ForkLock.RUnlock()
	if err := errors.Join(err, os.Symlink(binary, filepath.Join(dir, "bin", name))); err != nil {
		return nil, err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	added.output, p.programs = writer, append(p.programs, added)
	go func() {
		defer close(added.ended)
		defer reader.Close()
		_, _ = io.Copy(&added.log, reader)
	}()
	return added, nil
}

// explain names the program, what happened to it, and the end of its log.
func (p *program) explain(happened string) error {
	end := process.End(p.log.Bytes())
	if end == "" {
		return fmt.Errorf("%s %s, and logged nothing", p.name, happened)
	}
	return fmt.Errorf("%s %s; its log ends:\n%s", p.name, happened, end)
}
