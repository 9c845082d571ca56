// Package process runs a subject, a build or an installer so that nothing of it outlives the harness, and reads what it costs.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/net"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/reconbench/reconbench/internal/lists"
)

// Options says what to run.
type Options struct {
	Command []string
	// Env is the whole environment: nothing is inherited.
	Env []string
	Dir string
	// Scratch is a folder to remove if the harness dies while the process runs.
	Scratch string
	// Output gets both streams, unless Errors is set.
	Output, Errors io.Writer
	// Start, if set, takes the place of the command's own, and gets a file for both streams.
	Start func(*exec.Cmd) error
}

// Process is a running subject.
type Process struct {
	cmd     *exec.Cmd
	guard   *guard
	exited  chan struct{}
	stopped bool
	// measured is the ID of the program that does the work, which a wrapper may have started.
	measured atomic.Int32
	// clients are the programs that were connected at the last look.
	clients []int32
}

// Run runs a build to its end, or that of ctx. It also ends any daemon that the build has started.
func Run(ctx context.Context, o Options) error {
	p, err := Start(o)
	if err != nil {
		return err
	}
	defer p.Stop(0)
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-p.exited:
	}
	if !p.Succeeded() {
		return errors.New(p.Status())
	}
	return nil
}

// Start launches the command in a process group of its own. The caller must call [Process.Stop].
func Start(o Options) (*Process, error) {
	// The pipe is not left to exec, which makes none for a process of another's starting.
	from, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer to.Close()
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		defer from.Close()
		_, _ = io.Copy(o.Output, from) // It ends with the writers, or at the deadline.
	}()
	guard, err := startGuard(o.Scratch)
	if err != nil {
		return nil, fmt.Errorf("starting a guard: %w", err)
	}
	cmd := exec.Command(o.Command[0], o.Command[1:]...)
	cmd.Env, cmd.Dir = append(slices.Clip(o.Env), guard.mark), o.Dir
	cmd.Stdout, cmd.Stderr = to, cmp.Or[io.Writer](o.Errors, to)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.cmd.Process.Pid}
	// A forked child can hold the output open after the subject has gone.
	cmd.WaitDelay = time.Second
	if o.Start == nil {
		o.Start = (*exec.Cmd).Start
	}
	if err := o.Start(cmd); err != nil {
		guard.kill()
		return nil, err
	}
	p := &Process{cmd: cmd, guard: guard, exited: make(chan struct{})}
	p.measured.Store(int32(cmd.Process.Pid))
	go func() {
		defer close(p.exited)
		_ = cmd.Wait()                                          // Status reports the outcome.
		_ = from.SetReadDeadline(time.Now().Add(cmd.WaitDelay)) // It may be closed already.
		<-copied
	}()
	return p, nil
}

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Status says how the process ended. It is valid once Exited is closed.
func (p *Process) Status() string { return p.cmd.ProcessState.String() }

// Succeeded reports whether a subject that has exited did so with the status 0.
func (p *Process) Succeeded() bool { return p.cmd.ProcessState.Success() }

// Stop sends SIGTERM, and after the grace period kills the subject and all that it started.
// With no grace it kills at once.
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
	p.guard.kill()
	<-p.exited
}

// Usage is what a process has cost since it started.
type Usage struct {
	CPU time.Duration
	// PeakRSS is in bytes, or 0 where the system does not keep it. Files is the part that now holds files, such as its program.
	PeakRSS, Files uint64
	// Program is the path of its executable, or empty if that is unknown.
	Program string
}

// Usage reads the process's cost so far.
func (p *Process) Usage() (Usage, error) {
	usage, err := readUsage(int(p.measured.Load()))
	if err != nil {
		return Usage{}, fmt.Errorf("reading the subject's CPU time and memory: %w", err)
	}
	usage.Program, _ = (&process.Process{Pid: p.measured.Load()}).Exe()
	return usage, nil
}

// Ports returns the TCP ports on which the process listens, as far as the system tells.
func (p *Process) Ports(ctx context.Context) []int {
	sockets, _ := net.ConnectionsPidWithoutUidsWithContext(ctx, "tcp", p.measured.Load())
	listening := lists.Filter(sockets, func(socket net.ConnectionStat) bool { return socket.Status == "LISTEN" })
	ports := lists.Map(listening, func(socket net.ConnectionStat) int { return int(socket.Laddr.Port) })
	slices.Sort(ports)
	return slices.Compact(ports)
}

// FindProgram looks for the programs of a wrapper, which are connected to a port. If there is one, Usage and Ports read
// it from then on. It returns how many were there at the last look too, as a tool that runs for a moment is not.
func (p *Process) FindProgram(ctx context.Context, port int) (lasting int) {
	all, _ := process.PidsWithContext(ctx) // With none, the process itself is measured.
	leader, before := p.guard.cmd.Process.Pid, p.clients
	group := lists.Filter(all, func(pid int32) bool { own, _ := syscall.Getpgid(int(pid)); return own == leader && int(pid) != leader })
	if len(group) == 1 {
		return 0
	}
	p.clients = lists.Filter(group, func(pid int32) bool {
		sockets, _ := net.ConnectionsPidWithoutUidsWithContext(ctx, "tcp", pid)
		return slices.ContainsFunc(sockets, func(socket net.ConnectionStat) bool { return int(socket.Raddr.Port) == port })
	})
	if len(p.clients) == 1 && len(before) != 1 {
		p.measured.Store(p.clients[0])
	}
	return len(p.clients) - len(lists.Without(p.clients, before))
}
