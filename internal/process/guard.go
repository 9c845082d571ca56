package process

import (
	"context"
	"crypto/rand"
	"errors"
	"os/exec"
	"syscall"
	"time"
)

// markVariable is inherited by all that a subject or a build starts, so Linux can find a child that left the process group.
const markVariable = "RECONBENCH_MARK"

// killMarked kills the processes whose environment has the entry $1. It looks again, for those forked meanwhile.
const killMarked = `for _ in 1 2 3 4 5 6 7 8; do
	found=$(grep -lsF -e "$1" /proc/[0-9]*/environ)
	[ -n "$found" ] || break
	for file in $found; do file=${file#/proc/}; kill -s KILL "${file%/environ}"; done
done
`

// guardScript ignores what a subject may send to its group, and the SIGHUP that the kernel sends to an orphaned
// group with a stopped member. Its input closes when the harness ends, even by SIGKILL.
const guardScript = `trap '' HUP INT QUIT TERM; echo; read -r _
` + killMarked + `[ -z "$2" ] || rm -rf -- "$2"; kill -s KILL 0`

// guard leads a process group, and kills it when the harness ends.
type guard struct {
	cmd  *exec.Cmd
	mark string
}

func startGuard(scratch string) (*guard, error) {
	mark := markVariable + "=" + rand.Text()
	cmd := exec.Command("/bin/sh", "-c", guardScript, "reconbench-guard", mark, scratch)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// cmd holds the pipes open until it is waited for.
	_, inErr := cmd.StdinPipe()
	armed, outErr := cmd.StdoutPipe()
	err := errors.Join(inErr, outErr)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	g := &guard{cmd: cmd, mark: mark}
	if _, err := armed.Read(make([]byte, 1)); err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

// kill does not rely on the guard, which the subject may have killed. It is safe from id reuse, because the guard
// keeps the group's id taken until it is waited for.
func (g *guard) kill() {
	_ = syscall.Kill(-g.cmd.Process.Pid, syscall.SIGKILL) // The group may be empty.
	_ = g.cmd.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = exec.CommandContext(ctx, "/bin/sh", "-c", killMarked, "reconbench-guard", g.mark).Run()
}
