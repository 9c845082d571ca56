package sandbox

import (
	"bytes"
	"encoding/json"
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
		r, h.calls, err = h.ask(request{Setup: &o}, nil)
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

func (h *holder) socket(kind string, at netip.AddrPort) (*os.File, error) {
	_, file, err := h.ask(request{Socket: kind, At: at}, nil)
	return file, err
}

func (h *holder) close() {
	if h.channel != nil {
		_ = h.channel.conn.Close()
	}
	_ = h.cmd.Wait() // It has nothing to tell once its channel is closed.
	_ = h.calls.Close()
	h.answered.Wait()
}

// request is what the harness asks of the holder. It has one of Setup, Launch and Socket.
type request struct {
	Setup *Options
	// Launch comes with the file for the subject's output.
	Launch *launch
	Socket string
	At     netip.AddrPort
}

type launch struct {
	Path, Dir string
	Args, Env []string
	Group     int
}

// reply comes with the socket that was asked for, or after a setup with the seccomp filter's listener.
type reply struct {
	Error, Weakness string
	PID             int
}

// channel carries JSON messages between the two processes, each with one open file at most.
type channel struct {
	conn    *net.UnixConn
	decoder *json.Decoder
	file    *os.File
}

func newChannel(socket *os.File) (*channel, error) {
	defer socket.Close()
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	c := &channel{conn: conn.(*net.UnixConn)}
	c.decoder = json.NewDecoder(c)
	return c, nil
}

func (c *channel) send(message any, file *os.File) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	var rights []byte
	if file != nil {
		rights = unix.UnixRights(int(file.Fd()))
	}
	sent, _, err := c.conn.WriteMsgUnix(data, rights, nil)
	if err == nil && sent < len(data) {
		_, err = c.conn.Write(data[sent:])
	}
	return err
}

func (c *channel) receive(message any) (*os.File, error) {
	c.file = nil
	err := c.decoder.Decode(message)
	return c.file, err
}

// Read keeps a file that comes with the bytes.
func (c *channel) Read(p []byte) (int, error) {
	control := make([]byte, unix.CmsgSpace(4))
	size, controlSize, _, _, err := c.conn.ReadMsgUnix(p, control)
	if err != nil {
		return 0, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlSize])
	for _, message := range messages {
		if fds, _ := unix.ParseUnixRights(&message); len(fds) > 0 {
			c.file = os.NewFile(uintptr(fds[0]), "sandbox")
		}
	}
	return size, err
}
