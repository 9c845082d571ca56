package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// holder is the harness's end of the process that holds a sandbox. That process ends when its channel closes.
type holder struct {
	cmd      *exec.Cmd
	weakness string
	// calls is the seccomp filter's listener, or nil.
	calls    *os.File
	answered sync.WaitGroup

	mu      sync.Mutex
	channel *channel
}

func startHolder(o Options, n *network) (*holder, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(pair[1]), "holder")
	h := &holder{cmd: holderCommand(o.Kind, theirs)}
	var stderr bytes.Buffer
	h.cmd.Stderr = &stderr
	if h.channel, err = newChannel(os.NewFile(uintptr(pair[0]), "holder")); err == nil {
		err = h.cmd.Start()
	}
	_ = theirs.Close() // The holder has its own copy.
	var r reply
	if err == nil {
		r, h.calls, err = h.ask(request{Setup: &setup{Kind: o.Kind, Scratch: o.Scratch, Reads: o.Reads, Hostname: o.Hostname, Namespace: o.Namespace}}, nil)
	}
	if err != nil {
		h.close()
		return nil, fmt.Errorf("%w %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	if h.weakness = r.Weakness; h.calls != nil {
		h.answered.Go(func() { answerCalls(h.calls, n) })
	}
	return h, nil
}

// holderCommand runs this program again, which then takes the turn in init.
func holderCommand(kind Kind, channel *os.File) *exec.Cmd {
	// In a group of its own, it outlasts a Ctrl-C until the harness has stopped the subject.
	attributes := &syscall.SysProcAttr{Setpgid: true}
	if kind == Namespaces {
		attributes.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
		attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}
	}
	return &exec.Cmd{Path: "/proc/self/exe", Args: []string{holderName}, Env: []string{}, ExtraFiles: []*os.File{channel}, SysProcAttr: attributes}
}

func (h *holder) ask(q request, file *os.File) (r reply, got *os.File, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err = h.channel.send(q, file); err == nil {
		got, err = h.channel.receive(&r)
	}
	switch {
	case err != nil:
		return r, nil, fmt.Errorf("the process that holds the sandbox has ended: %w", err)
	case r.Error != "":
		return r, nil, errors.New(r.Error)
	}
	return r, got, nil
}

func (h *holder) start(cmd *exec.Cmd) error {
	r, _, err := h.ask(request{Launch: &launch{Path: cmd.Path, Args: cmd.Args, Env: cmd.Env, Dir: cmd.Dir, Group: cmd.SysProcAttr.Pgid}}, cmd.Stdout.(*os.File))
	if err == nil {
		cmd.Process, err = os.FindProcess(r.PID)
	}
	return err
}

// socket has the holder make one. It stays in the holder's network, whichever process uses it.
func socket[T any](h *holder, network string, at netip.AddrPort, open func(*os.File) (T, error)) (none T, _ error) {
	_, file, err := h.ask(request{Socket: network, At: at}, nil)
	if err != nil {
		return none, err
	}
	defer file.Close()
	return open(file)
}

func (h *holder) dial(to netip.AddrPort) (net.Conn, error) {
	return socket(h, dialTCP, to, net.FileConn)
}

func (h *holder) listen(at netip.AddrPort) (net.Listener, error) {
	return socket(h, listenTCP, at, net.FileListener)
}

func (h *holder) listenPacket(at netip.AddrPort) (net.PacketConn, error) {
	return socket(h, listenUDP, at, net.FilePacketConn)
}

func (h *holder) close() {
	if h.channel != nil {
		_ = h.channel.conn.Close()
	}
	_ = h.cmd.Wait() // It has nothing to tell once its channel is closed.
	_ = h.calls.Close()
	h.answered.Wait()
}
