// Package process runs a subject so that nothing of it outlives the harness, and reads what it costs.
package process

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"
)

// guardScript leads the subject's process group. Its input closes when the harness ends, even by SIGKILL,
// and it then kills the group: the subject, whatever that forked, and itself.
const guardScript = `trap '' TERM; read -r _; [ -z "$1" ] || rm -rf -- "$1"; kill -s KILL 0`

// Options says what to run.
type Options struct {
	Command []string
	// Env is the whole environment: nothing is inherited.
	Env []string
	Dir string
	// Scratch is a folder to remove if the harness dies while the process runs.
	Scratch string
	Output  io.Writer
}

// Process is a running subject.
type Process struct {
	cmd     *exec.Cmd
	guard   *exec.Cmd
	exited  chan struct{}
	stopped bool
}

// Start launches the command in a process group of its own. The caller must call [Process.Stop].
func Start(o Options) (*Process, error) {
	guard := exec.Command("/bin/sh", "-c", guardScript, "reconbench-guard", o.Scratch)
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// guard holds the pipe open until it is waited for.
	if _, err := guard.StdinPipe(); err != nil {
		return nil, fmt.Errorf("starting the subject's guard: %w", err)
	}
	if err := guard.Start(); err != nil {
		return nil, fmt.Errorf("starting the subject's guard: %w", err)
	}

	cmd := exec.Command(o.Command[0], o.Command[1:]...)
	cmd.Env, cmd.Dir = append([]string{}, o.Env...), o.Dir
	cmd.Stdout, cmd.Stderr = o.Output, o.Output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	// A forked child can hold the output open after the subject has gone.
	cmd.WaitDelay = time.Second
	p := &Process{cmd: cmd, guard: guard, exited: make(chan struct{})}
	if err := cmd.Start(); err != nil {
		p.killGroup()
		return nil, fmt.Errorf("starting the subject: %w", err)
	}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // Status reports the outcome.
	}()
	return p, nil
}

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Status says how the process ended. It is valid once Exited is closed.
func (p *Process) Status() string { return p.cmd.ProcessState.String() }

// Stop sends SIGTERM, and after the grace period kills the whole group. With no grace it kills at once.
func (p *Process) Stop(grace time.Duration) {
	if p.stopped {
		return
	}
	p.stopped = true
	if grace > 0 && p.cmd.Process.Signal(syscall.SIGTERM) == nil {
		select {
		case <-p.exited:
		case <-time.After(grace):
		}
	}
	_ = p.cmd.Process.Kill() // It may have left the group.
	p.killGroup()
	<-p.exited
}

// killGroup is safe from id reuse, because the guard keeps the group's id taken until it is waited for.
func (p *Process) killGroup() {
	if err := syscall.Kill(-p.guard.Process.Pid, syscall.SIGKILL); err != nil && !errors.Is(err, syscall.ESRCH) {
		_ = p.guard.Process.Kill()
	}
	_ = p.guard.Wait()
}

// Usage is what a process has cost since it started.
type Usage struct {
	CPU time.Duration
	// PeakRSS is in bytes, or 0 where the system does not keep it.
	PeakRSS uint64
}

// Usage reads the process's cost so far.
func (p *Process) Usage() (Usage, error) {
	usage, err := readUsage(p.cmd.Process.Pid)
	if err != nil {
		return Usage{}, fmt.Errorf("reading the subject's CPU time and memory: %w", err)
	}
	return usage, nil
}
