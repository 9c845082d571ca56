package sandbox

import (
	"encoding/json"
	"net"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

// request is what the harness asks of the holder. It has one of Setup, Launch and Socket.
type request struct {
	Setup *setup
	// Launch comes with the file for the subject's output.
	Launch *launch
	Socket string
	At     netip.AddrPort
}

// The sockets that a request can ask for.
const (
	dialTCP   = "dial"
	listenTCP = "listen"
	listenUDP = "udp"
)

type setup struct {
	Kind                         Kind
	Scratch, Hostname, Namespace string
	Reads                        []string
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
