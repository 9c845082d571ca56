package sandbox

import (
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const holderName = "reconbench-sandbox"

// The holder is the harness's own program, whichever that is: also a test that uses the Go API has no main of ours.
func init() { //nolint:gochecknoinits // as above
	if len(os.Args) == 1 && os.Args[0] == holderName {
		hold()
		os.Exit(0)
	}
}

// hold serves the harness until it hangs up.
func hold() {
	c, err := newChannel(os.NewFile(3, "harness"))
	if err != nil {
		return
	}
	// Landlock, seccomp and capabilities belong to a thread, and pass to its children. So this thread is confined and
	// starts the subjects, and the others stay free to make sockets and to answer the harness.
	runtime.LockOSThread()
	for {
		var q request
		output, err := c.receive(&q)
		if err != nil {
			return
		}
		var r reply
		var file *os.File
		switch {
		case q.Setup != nil:
			file, r.Weakness, err = q.Setup.confine()
		case q.Launch != nil:
			r.PID, err = q.Launch.start(output)
		}
		go func() {
			if q.Socket != "" {
				file, err = q.open()
			}
			if err != nil {
				r.Error = err.Error()
			}
			_ = c.send(r, file) // If the harness has gone, the next receive says so.
			_, _ = output.Close(), file.Close()
		}()
	}
}

// confine restricts the calling thread, and returns the listener of its seccomp filter.
func (o *Options) confine() (calls *os.File, weakness string, err error) {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return nil, "", err
	}
	if o.Kind == Namespaces {
		if err := o.imitatePod(); err != nil {
			return nil, "", err
		}
	} else if err := o.landlock(); err != nil {
		weakness = fmt.Sprintf("this machine has neither namespaces nor Landlock (%v), so a subject has your files", err)
	}
	// With no new privileges, not even root gets its capabilities back in a program that it starts.
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &new([2]unix.CapUserData)[0]); err != nil {
		return nil, "", fmt.Errorf("dropping capabilities: %w", err)
	}
	if calls, err = installFilter(o.Kind); err != nil && o.Kind == Namespaces {
		return nil, fmt.Sprintf("%s (%v)", unrecorded, err), nil
	}
	return calls, weakness, err
}

// start makes the subject a child of the harness, which can then wait for it and read its cost like any other's.
func (l *launch) start(output *os.File) (int, error) {
	pid, err := syscall.ForkExec(l.Path, l.Args, &syscall.ProcAttr{
		Dir: l.Dir, Env: l.Env, Files: []uintptr{os.Stdin.Fd(), output.Fd(), output.Fd()},
		Sys: &syscall.SysProcAttr{Cloneflags: unix.CLONE_PARENT, Setpgid: true, Pgid: l.Group},
	})
	if err != nil {
		return 0, fmt.Errorf("%s: %w", l.Path, err)
	}
	return pid, nil
}

func (q request) open() (_ *os.File, err error) {
	var socket io.Closer
	switch q.Socket {
	case listenTCP:
		socket, err = net.Listen("tcp", q.At.String())
	case listenUDP:
		socket, err = net.ListenPacket("udp", q.At.String())
	default:
		socket, err = net.DialTimeout("tcp", q.At.String(), time.Second)
	}
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	return socket.(interface{ File() (*os.File, error) }).File()
}
